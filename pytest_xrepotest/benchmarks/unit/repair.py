"""What a model is told about a test that fell short."""

from pytest_xrepotest.benchmarks.feedback import causes, steady_log
from pytest_xrepotest.benchmarks.unit import TEMPLATES
from pytest_xrepotest.prompts.rendering import render
from pytest_xrepotest.protocols import Language
from pytest_xrepotest.records import Advice, Outcome, Task, Verdict
from pytest_xrepotest.settings import Gates

_MOST_MUTANTS = 10


def advice(task: Task, language: Language, verdict: Verdict, gates: Gates) -> Advice | None:
    """Lines, branches and mutants are named only to a passing test, and only where a gate asks for more of them."""
    if verdict.outcome is Outcome.NO_OWN_TEST or not causes(verdict, gates):
        return None
    passed, source = verdict.outcome is Outcome.PASSED, task.file_content.split("\n")
    lacks_lines = passed and verdict.line_coverage < gates.min_coverage
    lacks_branches = passed and verdict.branch_coverage < gates.min_branch_coverage
    lacks_kills = passed and verdict.mutation_score < gates.min_mutation
    missed = verdict.coverage.missed if verdict.coverage and (lacks_lines or lacks_branches) else ()
    branches = (verdict.coverage.missed_branches or ()) if verdict.coverage and lacks_branches else ()
    mutants = verdict.mutation.mutants if verdict.mutation and lacks_kills else ()
    survivors = [each.diff for each in mutants if not each.fate.is_kill][:_MOST_MUTANTS]
    if passed and not (missed or branches or survivors):
        return None

    def quoted(line: int) -> str:
        return f"{line}: {''.join(source[line - 1 : line]).strip()}" if line > 0 else "the function's end"

    text = render(
        TEMPLATES / "repair.md.jinja",
        task=task,
        language=language,
        verdict=verdict,
        log="" if verdict.tests_passed else steady_log(verdict),
        missed=list(map(quoted, missed)),
        branches=[f"{quoted(line)}  ->  {quoted(target)}" for line, target in branches],
        survivors=survivors,
        note=verdict.mutation.note if verdict.mutation and lacks_kills else "",
    )
    return Advice(text=text, shows_mutants=bool(survivors))
