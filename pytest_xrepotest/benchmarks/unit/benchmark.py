"""The `unit` benchmark: write a unit test for one function."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

from pytest_xrepotest.benchmarks import replies
from pytest_xrepotest.benchmarks.averages import Verdicts, flaky_rate, mean, passed, rate
from pytest_xrepotest.benchmarks.base import KILLED, Benchmark, JudgingContext, has_code
from pytest_xrepotest.benchmarks.feedback import causes, lacks_gain, steady_log
from pytest_xrepotest.benchmarks.unit import TEMPLATES, evaluation, gain, metrics, own_tests
from pytest_xrepotest.benchmarks.unit.extraction import extract_test
from pytest_xrepotest.benchmarks.unit.options import UnitOptions
from pytest_xrepotest.benchmarks.unit.workspace import TestWorkspace
from pytest_xrepotest.prompts.rendering import render
from pytest_xrepotest.protocols import Language, Repositories, Sandbox, Workspace
from pytest_xrepotest.records import Advice, Answer, Gain, Outcome, Prompt, Task, Verdict
from pytest_xrepotest.settings import Gates, Judging
from pytest_xrepotest.tasks import LoadingContext, TaskSet, official, pinned, starter
from pytest_xrepotest.tasks.files import tasks_in_files

_MOST_MUTANTS = 10


class UnitBenchmark(Benchmark):
    ranked: ClassVar[tuple[str, ...]] = (
        "passed_rate",
        "compiled_rate",
        "test_pass_rate",
        "invocation_rate",
        "line_coverage",
        "mutation_score",
        *gain.METRICS,
    )
    columns: ClassVar[tuple[str, ...]] = (
        *("compiled_rate", "invocation_rate", "test_pass_rate", "line_coverage"),
        *("mutation_score", "mutation_score_at_pass", "brittle_rate", "flaky_rate"),
        *gain.METRICS,
    )
    switches: ClassVar[Mapping[str, str]] = dict.fromkeys(gain.METRICS, "gain")
    note = "passed_rate counts tests that pass and invoke the function."
    stages: ClassVar[tuple[str, ...]] = ("replied", "compiled", "passed its tests", "invoked the function", KILLED)
    has_failure_kinds = True
    tests_a_function = True
    takes_own_tests: ClassVar[bool] = True
    agent_template: ClassVar[Path | None] = TEMPLATES / "agent.md.jinja"

    def __init__(self, settings: Judging) -> None:
        super().__init__(settings)
        self._measures_gain = self.takes_own_tests and settings.options(UnitOptions).gain
        #: A fault is never cached, but one run need not meet it twice.
        self._unknown_gains: dict[object, Gain] = {}

    def tasks(self, context: LoadingContext) -> TaskSet:
        if context.settings.tasks == starter.NAME:
            return starter.starter_tasks(context)
        if context.settings.tasks == official.NAME:
            return official.official_tasks(context)
        if folder := pinned.folder_named(context.settings.tasks):
            return pinned.pinned_tasks(context, folder)
        return tasks_in_files(context, context.files("*.jsonl"))

    def prompt(self, task: Task, language: Language) -> Prompt:
        return Prompt(
            system=render(TEMPLATES / "system.md.jinja", language=language),
            user=render(TEMPLATES / "task.md.jinja", task=task, language=language, rules=language.rules(task).strip()),
        )

    def workspace(self, sandbox: Sandbox, language: Language, task: Task, repositories: Repositories) -> Workspace:
        return TestWorkspace(sandbox, language, task)

    def submission(self, task: Task, answer: Answer, language: Language) -> str | Verdict:
        return replies.too_long(answer) or extract_test(answer, task, language) or replies.nothing_in(answer, "test")

    def judge(self, task: Task, submission: str, language: Language, context: JudgingContext) -> Verdict:
        with context.environments.lend(language, task) as environment:
            judged = evaluation.Evaluation(self.settings, task, submission, language, environment)
            return judged.verdict(context.cache, context.scope)

    def judge_own_tests(
        self, task: Task, files: str, language: Language, context: JudgingContext, *, trusted: bool = False
    ) -> Verdict:
        verdicts: dict[str, Verdict] = {}
        killed: set[str] = set()
        for file, code in own_tests.files_in(files).items():
            with context.environments.lend(language, task) as environment:
                judged = evaluation.Evaluation(self.settings, task, code, language, environment, file)
                verdicts[file] = (judged.as_baseline if trusted else judged.verdict)(
                    context.cache, context.scope, killed
                )
            killed |= own_tests.kills_of(verdicts[file])
        return own_tests.united(verdicts) if verdicts else own_tests.NONE_REACHES

    @property
    def has_baselines(self) -> bool:
        return self._measures_gain

    def against_baseline(self, task: Task, verdict: Verdict, language: Language, context: JudgingContext) -> Verdict:
        def find() -> object:
            return gain.own_score(self.settings, task, language, context).model_dump(mode="json")

        key, limits = (context.scope, self.target(task)), self.settings.decisive() | {"reruns": 0}
        try:
            own = self._unknown_gains.get(key) or Gain(**self.baseline(task, context, find, "gain", limits))
        except gain.NotMeasured as error:
            own = self._unknown_gains[key] = Gain(fault=str(error))
        return verdict.model_copy(update={"gain": gain.added_by(verdict, own)})

    def control(self, task: Task, language: Language, context: JudgingContext) -> Verdict:
        with context.environments.lend(language, task) as environment:
            return evaluation.Evaluation(self.settings, task, "", language, environment).control()

    def has_mutants(self, task: Task, language: Language, context: JudgingContext) -> bool:
        def find() -> bool:
            with context.environments.lend(language, task) as environment:
                judged = evaluation.Evaluation(self.settings, task, "", language, environment)
                return bool(judged.viable(context.cache, context.scope))

        # An outside tool makes its mutants only for a test that passes.
        is_outside = self.settings.mutation_tool in language.mutation_tools
        return is_outside or bool(self.baseline(task, context, find, "mutants"))

    def advice(self, task: Task, language: Language, verdict: Verdict, gates: Gates) -> Advice | None:
        """Lines, branches and mutants are named only to a passing test, and only where a gate asks for more of them."""
        if verdict.outcome is Outcome.NO_OWN_TEST or not causes(verdict, gates):
            return None
        passes, source = passed(verdict), task.file_content.split("\n")
        lacks_lines = passes and verdict.line_coverage < gates.min_coverage
        lacks_branches = passes and verdict.branch_coverage < gates.min_branch_coverage
        lacks_kills = passes and verdict.mutation_score < gates.min_mutation and not verdict.lacks_mutants
        missed = verdict.coverage.missed if verdict.coverage and (lacks_lines or lacks_branches) else ()
        branches = (verdict.coverage.missed_branches or ()) if verdict.coverage and lacks_branches else ()
        mutants = verdict.mutation.mutants if verdict.mutation and lacks_kills else ()
        if aims_at_gain := bool(passes and verdict.gain and lacks_gain(verdict, gates)):
            assert verdict.gain
            missed = tuple(sorted({*missed, *verdict.gain.open_lines}))
            mutants = (*verdict.gain.open_mutants, *mutants)
        survivors = list({each.id: each.diff for each in mutants if not each.fate.is_kill}.values())[:_MOST_MUTANTS]
        if passes and not (missed or branches or survivors):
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
            aims_at_gain=aims_at_gain,
            note=verdict.mutation.note if verdict.mutation and (lacks_kills or aims_at_gain) else "",
        )
        return Advice(text=text, shows_mutants=bool(survivors))

    def rates(self, tasks: Verdicts) -> Mapping[str, float | None]:
        has_coverage = not any("line_coverage" in verdict.unmeasured for samples in tasks for verdict in samples)
        return {
            "compiled_rate": rate(tasks, lambda verdict: verdict.compiled),
            "line_coverage": mean(tasks, lambda verdict: verdict.line_coverage) if has_coverage else None,
            "test_pass_rate": rate(tasks, lambda verdict: verdict.tests_passed),
            "invocation_rate": rate(tasks, lambda verdict: verdict.invoked),
            "static_invocation_rate": rate(tasks, lambda verdict: verdict.statically_invoked),
            "passed_rate": rate(tasks, passed),
            **(metrics.mutation_rates(tasks) if self.settings.mutation else {}),
            **({"flaky_rate": flaky_rate(tasks)} if self.settings.reruns else {}),
            **(gain.rates(tasks) if self._has_gain(tasks) else {}),
        }

    def totals(self, verdicts: Verdicts) -> Mapping[str, object]:
        gained = gain.totals(verdicts) if self._has_gain(verdicts) else {}
        return {**metrics.branch_coverage(verdicts), **metrics.mutation_testing(verdicts), **gained}

    def weights(self, samples: Sequence[Verdict]) -> Mapping[str, float]:
        return {"mutation_score": not all(each.lacks_mutants for each in samples), **gain.weights(samples)}

    def remarks(self, summary: Mapping[str, Any]) -> Sequence[str]:
        return list(gain.remarks(summary["gain"])) if "gain" in summary else ()

    def measures(self, verdict: Verdict) -> Mapping[str, object]:
        return {
            "compiled": verdict.compiled,
            "tests_passed": verdict.tests_passed,
            "invoked": verdict.invoked,
            "line_coverage": None if "line_coverage" in verdict.unmeasured else round(verdict.line_coverage, 2),
            "mutation_score": round(verdict.mutation_score, 2)
            if verdict.mutation and not verdict.lacks_mutants
            else None,
            "flaky": verdict.flaky,
            **(gain.measures(verdict.gain) if verdict.gain else {}),
        }

    def reached(self, verdict: Verdict) -> Sequence[bool]:
        killed = bool(verdict.mutation and verdict.mutation.killed)
        return has_code(verdict), verdict.compiled, verdict.tests_passed, verdict.invoked, killed

    def _has_gain(self, verdicts: Verdicts) -> bool:
        """Stored verdicts are summed up without the options of their run."""
        return self._measures_gain or any(each.gain for samples in verdicts for each in samples)
