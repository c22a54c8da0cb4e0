"""The `equivalence` benchmark: write a test that compares a function with its reference."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import replace

from pytest_xrepotest.benchmarks.averages import Verdicts, mean, only, passed, rate
from pytest_xrepotest.benchmarks.base import KILLED, JudgingContext, has_code
from pytest_xrepotest.benchmarks.equivalence import TEMPLATES
from pytest_xrepotest.benchmarks.equivalence.tasks import LANGUAGE, equivalence_tasks, shown_focal
from pytest_xrepotest.benchmarks.unit import evaluation, metrics
from pytest_xrepotest.benchmarks.unit.benchmark import UnitBenchmark
from pytest_xrepotest.benchmarks.unit.flags import flags_of
from pytest_xrepotest.environments.focal import focal_in
from pytest_xrepotest.languages.python.comparing import Call, Comparison, holder_of
from pytest_xrepotest.prompts.rendering import render
from pytest_xrepotest.protocols import Language, Sandbox
from pytest_xrepotest.records import Outcome, Prompt, Task, Verdict, printable
from pytest_xrepotest.store.jsonl import Record
from pytest_xrepotest.tasks import LoadingContext, TaskSet

_LEAST_REPEATS = 2
_MOST_EXAMPLES = 12


class EquivalenceBenchmark(UnitBenchmark):
    written = "harness"
    ranked = ("passed_rate", "line_coverage", "branch_coverage", "mutation_score")
    columns = (*ranked, "branch_coverage_at_pass", "mutation_score_at_pass", "brittle_rate")
    note = "passed_rate counts valid tests: they pass, call both sides, and repeat."
    stages = ("replied", "compiled", "passed its tests", "called both sides", "repeated", KILLED)
    has_failure_kinds = False
    takes_own_tests = False
    agent_template = None

    def tasks(self, context: LoadingContext) -> TaskSet:
        """A task's own test becomes its `reference_answer`, the only key that prompt modes and results never see."""
        return equivalence_tasks(context).changed(
            lambda task: {"reference_answer": (task.model_extra or {}).get("harness"), "harness": None}
        )

    def takes(self, task: Task) -> bool:
        return super().takes(task) and task.language == LANGUAGE

    def prompt(self, task: Task, language: Language) -> Prompt:
        return Prompt(
            system=render(TEMPLATES / "harness-system.md.jinja"),
            user=render(TEMPLATES / "harness.md.jinja", task=task, holder=holder_of(shown_focal(task).function)),
        )

    def judge(self, task: Task, submission: str, language: Language, context: JudgingContext) -> Verdict:
        settings = self.settings
        with context.environments.lend(language, task) as environment:
            focal = focal_in(environment.sandbox, language, task)
            comparison = Comparison(environment.sandbox, environment.runner, focal)
            evidence = comparison.runner().judge(focal, submission, settings.timeout)
            verdict = evaluation.verdict_of(evidence, submission)
            if verdict.outcome is not Outcome.PASSED:
                return verdict
            if "test" not in comparison.callers():
                reason = (
                    f"the tests pass, but never reach {task.function_name} in reference_{holder_of(focal.function)}"
                )
                return verdict.model_copy(update={"outcome": Outcome.NOT_COMPARED, "reason": reason, "log": ""})
            if unsteady := self._repeat(comparison, environment.sandbox, submission):
                return verdict.model_copy(update=unsteady)
            environment.sandbox.reset()
            comparison.runner(observes=True).judge(focal, submission, settings.timeout)
            further = {"flaky": False, "details": {"calls": _examples(comparison.calls())}}
            judged = evaluation.Evaluation(
                settings, task, submission, language, replace(environment, runner=comparison.runner())
            )
            mutation = judged.mutation(evidence, context.cache, context.scope) if settings.mutation else None
            flags = flags_of(language, focal, submission, evidence, mutation)
            return verdict.model_copy(update={**further, "mutation": mutation, "flags": flags})

    def _repeat(self, comparison: Comparison, sandbox: Sandbox, test: str) -> dict[str, object] | None:
        """Each run seeds `random` differently, so a test that sets no seed of its own meets other inputs."""
        for seed in range(1, 1 + max(self.settings.reruns, _LEAST_REPEATS)):
            sandbox.reset()
            again = comparison.runner(seed=seed).judge(comparison.original, test, self.settings.timeout)
            outcome, cause = evaluation.classify(again)
            if outcome is not Outcome.PASSED:
                reason = f"it passed once, but not on run {seed + 1}: {cause}"
                return {"outcome": Outcome.FLAKY, "reason": reason, "log": printable(again.log), "flaky": True}
        return None

    def rates(self, tasks: Verdicts) -> Mapping[str, float | None]:
        return {
            "passed_rate": rate(tasks, passed),
            "line_coverage": mean(tasks, lambda verdict: verdict.line_coverage),
            "branch_coverage": mean(tasks, lambda verdict: verdict.branch_coverage),
            "branch_coverage_at_pass": mean(only(tasks, passed), lambda verdict: verdict.branch_coverage),
            **(metrics.mutation_rates(tasks) if self.settings.mutation else {}),
        }

    def totals(self, verdicts: Verdicts) -> Mapping[str, object]:
        return metrics.mutation_testing(verdicts)

    def measures(self, verdict: Verdict) -> Mapping[str, object]:
        mutation = verdict.mutation
        return {
            "valid": passed(verdict),
            "line_coverage": round(verdict.line_coverage, 2),
            "branch_coverage": round(verdict.branch_coverage, 2),
            "mutation_score": mutation and round(mutation.percent, 2),
            "mutants_killed": mutation and mutation.killed,
            "mutants": mutation and len(mutation.mutants),
        }

    def reached(self, verdict: Verdict) -> Sequence[bool]:
        called_both = verdict.outcome in (Outcome.PASSED, Outcome.FLAKY)
        ran = called_both or verdict.outcome in (Outcome.NOT_INVOKED, Outcome.NOT_COMPARED)
        killed = bool(verdict.mutation and verdict.mutation.killed)
        return has_code(verdict), verdict.compiled, ran, called_both, passed(verdict), killed


def _examples(calls: Sequence[Call]) -> list[Record]:
    """Take one call of each kind in turn, so that a rare type or error is not lost among the usual ones."""
    kinds: dict[object, dict[str, Call]] = {}
    for call in calls:
        kind = (call.ending, call.result.type, *((name, value.type) for name, value in call.arguments.items()))
        kinds.setdefault(kind, {}).setdefault(call.result.text, call)
    in_turns = itertools.zip_longest(*(each.values() for each in kinds.values()))
    return [call.model_dump() for turn in in_turns for call in turn if call][:_MOST_EXAMPLES]
