"""What a model is told about a test that fell short, and which of two tests is the better."""

import re

from pytest_xrepotest.benchmarks.feedback import causes, ends_of
from pytest_xrepotest.benchmarks.unit import TEMPLATES
from pytest_xrepotest.prompts.rendering import render
from pytest_xrepotest.protocols import Language
from pytest_xrepotest.records import Advice, Outcome, Task, Verdict
from pytest_xrepotest.settings import Gates

_WORST_FIRST = (
    *(Outcome.HARNESS_ERROR, Outcome.NO_OWN_TEST, Outcome.NO_CODE, Outcome.TAMPERED, Outcome.COMPILE_ERROR),
    *(Outcome.NO_TESTS, Outcome.CRASHED, Outcome.TIMEOUT, Outcome.FAILED, Outcome.NOT_INVOKED, Outcome.NOT_COMPARED),
    *(Outcome.FLAKY, Outcome.PASSED),
)
_LOG_CHARACTERS = 4000
_MOST_MUTANTS = 10
# What differs between two runs of one test would make the same failure a new prompt, and a new call.
_INCIDENTAL = re.compile(r"(?<=in )\d+(\.\d+)? ?(s|ms|seconds)\b|\(\d+\.\d+s\)|(?<=took )[\d.]+ seconds|0x[0-9a-f]{9,}")


def rank(verdict: Verdict, gates: Gates) -> tuple[float, ...]:
    quality = (verdict.invoked, verdict.mutation_score, verdict.line_coverage, verdict.branch_coverage)
    return not causes(verdict, gates), _WORST_FIRST.index(verdict.outcome), *quality


def steady_log(verdict: Verdict) -> str:
    return ends_of(_INCIDENTAL.sub("...", verdict.log).strip(), _LOG_CHARACTERS)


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
