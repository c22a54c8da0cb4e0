"""The `reproduce` benchmark: write tests that fail before a real fix and pass after it."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from pytest_xrepotest.benchmarks import replies
from pytest_xrepotest.benchmarks.averages import Verdicts, passed
from pytest_xrepotest.benchmarks.base import JudgingContext, has_code
from pytest_xrepotest.benchmarks.feedback import steady_log
from pytest_xrepotest.benchmarks.patch.base import FixBenchmark, file_name
from pytest_xrepotest.benchmarks.reproduce import TEMPLATES, blind, metrics, swt_bench
from pytest_xrepotest.benchmarks.reproduce.extraction import submission_in
from pytest_xrepotest.benchmarks.reproduce.reproduction import AFTER_THE_FIX, Reproduction
from pytest_xrepotest.prompts.rendering import render
from pytest_xrepotest.protocols import Language, Model, PromptMode
from pytest_xrepotest.records import Advice, Answer, Outcome, Prompt, Task, Verdict
from pytest_xrepotest.settings import Gates, Prompting
from pytest_xrepotest.store.folders import shipped

STARTER = shipped("tasks") / "reproduce/fixes.toml"
#: What the run before the fix can show.
_WORST_FIRST = (None, "no_tests", "passed", "unbuilt", "failed")


class ReproduceBenchmark(FixBenchmark):
    ranked = ("passed_rate", "unbuilt_rate", "enshrined_rate", "fail_to_pass_rate", "fix_coverage", "coverage_delta")
    columns = (
        *ranked[:3],
        "applicable_rate",
        "fail_to_any_rate",
        "fail_to_pass_rate",
        "pass_to_pass_rate",
        *ranked[4:],
    )
    note = (
        "passed_rate counts the answers that find the bug: a new test fails before the fix and passes after it, and "
        "none fails after it. unbuilt_rate is the part that fails before only because it does not build or import."
    )
    stages = ("replied", "ran", "failed before the fix", "found the bug")
    agent_template = TEMPLATES / "agent.md.jinja"
    # A test that needs a name which the fix adds never builds before it, however much of it is mended.
    prefers_later_rounds = True
    shown_roles = ("code", "test")
    starter = STARTER
    reference = "test_patch"
    why_no_gates = "reproduce judges a test by a real bug, so it has no mutants and no gates on coverage"

    def prompt(self, task: Task, language: Language) -> Prompt:
        rules = language.file_runner.rules if language.file_runner else ""
        return Prompt(
            system=render(TEMPLATES / "system.md.jinja", rules=rules),
            user=render(TEMPLATES / "issue.md.jinja", task=task),
        )

    def prompt_mode(self, prompting: Prompting) -> PromptMode | None:
        return blind.blind if prompting.mode == blind.NAME else super().prompt_mode(prompting)

    def replay(self, path: Path) -> Model | None:
        return swt_bench.Predictions(path) if swt_bench.holds_predictions(path) else None

    def submission(self, task: Task, answer: Answer, language: Language) -> str | Verdict:
        if too_long := replies.too_long(answer):
            return too_long
        return replies.nothing_in(answer, "test") if submission_in(answer.text, language).is_empty else answer.text

    def judge(self, task: Task, submission: str, language: Language, context: JudgingContext) -> Verdict:
        return Reproduction(self, task, language, context).verdict(submission)

    def control(self, task: Task, language: Language, context: JudgingContext) -> Verdict:
        return self.against_baseline(task, Verdict(outcome=Outcome.PASSED), language, context)

    @property
    def has_baselines(self) -> bool:
        return True

    def against_baseline(self, task: Task, verdict: Verdict, language: Language, context: JudgingContext) -> Verdict:
        """Whether a task counts, and whether it has a coverage, must not depend on the answer."""
        counts = Reproduction(self, task, language, context).reference.counts
        listed = sum(len(side or ()) for side in counts)
        return verdict.model_copy(update={"details": {**verdict.details, "fix_lines": listed}})

    def advice(self, task: Task, language: Language, verdict: Verdict, gates: Gates) -> Advice | None:
        """Even whether there is another round must tell nothing of the run after the fix."""
        if (before := verdict.details.get("before")) == "failed":
            return None
        log = steady_log(verdict.model_copy(update={"log": verdict.log.partition(AFTER_THE_FIX)[0]}))
        shown = {"test": verdict.test, "before": before, "reason": "" if before else verdict.reason, "log": log}
        return Advice(text=render(TEMPLATES / "repair.md.jinja", **shown))

    def rank(self, verdict: Verdict, gates: Gates) -> tuple[float, ...]:
        """To choose among rounds by the run after the fix would be to use the fix."""
        return (_WORST_FIRST.index(verdict.details.get("before")),)

    def rates(self, tasks: Verdicts) -> Mapping[str, float | None]:
        return metrics.rates(tasks)

    def measures(self, verdict: Verdict) -> Mapping[str, object]:
        coverage = {"fix_coverage": metrics.fix_coverage(verdict), "coverage_delta": metrics.coverage_delta(verdict)}
        return {
            "applicable": metrics.is_applicable(verdict),
            "only_unbuilt": verdict.details.get("only_unbuilt"),
            **{name: None if value is None else round(value, 2) for name, value in coverage.items()},
        }

    def reached(self, verdict: Verdict) -> Sequence[bool]:
        before = verdict.details.get("before")
        has_failed = passed(verdict) or before in ("failed", "unbuilt")
        return (
            has_code(verdict),
            passed(verdict) or (before is not None and verdict.compiled),
            has_failed,
            passed(verdict),
        )

    def files(self, task: Task, sample: int, answer: Answer | None, verdict: Verdict) -> Mapping[str, bytes]:
        if not verdict.counts:
            return {}
        folder = f"swt-bench{f'+{sample + 1}' if sample else ''}/{file_name(task)}"
        diff = (
            {f"{folder}/model_patch.diff": verdict.test.encode(errors="replace")} if "before" in verdict.details else {}
        )
        return {f"{folder}/report.json": swt_bench.report(task, verdict), **diff}
