"""The `suite` benchmark: write a tool's whole test suite from its specification."""

import secrets
from collections.abc import Mapping, Sequence
from functools import partial

from pytest_xrepotest.benchmarks import feedback
from pytest_xrepotest.benchmarks.averages import Verdicts, mean, only, passed, rate
from pytest_xrepotest.benchmarks.base import KILLED, JudgingContext, has_code
from pytest_xrepotest.benchmarks.suite import TEMPLATES, formats, runner, scoring
from pytest_xrepotest.benchmarks.suite.base import SpecificationBenchmark, key_of, reference_branches
from pytest_xrepotest.benchmarks.suite.building import switched_to
from pytest_xrepotest.benchmarks.suite.confirming import Kills, confirmed
from pytest_xrepotest.benchmarks.suite.runner import Run, SuiteRunner
from pytest_xrepotest.benchmarks.suite.schedule import Schedule, Subject
from pytest_xrepotest.benchmarks.suite.scoring import Validity
from pytest_xrepotest.benchmarks.suite.tasks import records
from pytest_xrepotest.benchmarks.suite.tasks.records import ToolMutant
from pytest_xrepotest.languages.other import Other
from pytest_xrepotest.protocols import Files
from pytest_xrepotest.records import Fate, Flag, MutantResult, MutationResult, Outcome, Task, Verdict
from pytest_xrepotest.settings import Gates
from pytest_xrepotest.store.archives import tree_digest
from pytest_xrepotest.store.digests import digest

_NAMES_SHOWN = 5


class SuiteBenchmark(SpecificationBenchmark):
    written = "suite"
    ranked = ("overall_mutation_score", "mutation_score", "validity_rate", "passed_rate")
    columns = ("validity_rate", "mutation_score", "overall_mutation_score", "flaky_rate", "passed_rate")
    note = "overall_mutation_score counts a task without a suite as 0; mutation_score, as published, leaves it out."
    stages = ("replied", "wrote a report", "had a valid test", KILLED)
    archive, script, reference = "tests.tar.gz", runner.RUN_SCRIPT, records.TESTS
    template = TEMPLATES / "tests.md.jinja"
    result_files = staticmethod(formats.suite_files)

    def toolchains(self, task: Task) -> Sequence[str]:
        return (Other.name,)

    def rank(self, verdict: Verdict, gates: Gates) -> tuple[float, ...]:
        return not feedback.causes(verdict, gates), verdict.mutation_score, _validity(verdict), has_code(verdict)

    def rates(self, tasks: Verdicts) -> Mapping[str, float | None]:
        scored = only(tasks, _is_scored)
        # A tool without mutants has no score, whatever the suite.
        scorable = only(tasks, lambda verdict: _is_scored(verdict) or not verdict.details)
        return {
            "validity_rate": mean(tasks, _validity),
            "mutation_score": mean(scored, lambda verdict: verdict.mutation_score),
            "overall_mutation_score": mean(scorable, lambda verdict: verdict.mutation_score),
            "flaky_rate": mean(only(tasks, lambda verdict: bool(verdict.details.get("tests"))), _flakiness),
            "passed_rate": rate(tasks, passed),
        }

    def measures(self, verdict: Verdict) -> Mapping[str, object]:
        details, result = verdict.details, verdict.mutation
        return {
            "validity_rate": round(_validity(verdict), 2),
            "mutation_score": round(verdict.mutation_score, 2) if _is_scored(verdict) else None,
            "tests": details.get("tests"),
            "valid_tests": details.get("valid_tests"),
            "flaky_tests": len(details["flaky_tests"]) if details else None,
            "mutants": result and len(result.mutants),
            "killed": result and result.killed,
        }

    def reached(self, verdict: Verdict) -> Sequence[bool]:
        return has_code(verdict), verdict.compiled, _validity(verdict) > 0, verdict.mutation_score > 0

    def _judge(self, task: Task, files: Files, context: JudgingContext) -> Verdict:
        settings, branches, key = self.settings, runner.branches_of(files), key_of(task, context)
        attached = partial(context.repositories.attachment, task)
        tool = attached(records.EXECUTABLE)
        mutants = key.mutants if settings.mutation else ()
        ids = [mutant.id for mutant in mutants]

        def program_of(subject: Subject) -> bytes:
            """The tool gets a switch that looks like a mutant's, and comes after the same wait for a mutant's file."""
            if isinstance(subject, str):
                return switched_to(attached(records.mutant_attachment(subject)), secrets.token_hex(5))
            if ids and subject >= 0:
                attached(records.mutant_attachment(secrets.choice(ids)))
            return switched_to(tool, secrets.token_hex(5))

        def run_on(suite_runner: SuiteRunner, subject: Subject) -> Run:
            run = suite_runner.run(program_of(subject), max(key.largest, len(tool)))
            counted = {test: run.statuses[test] for test in scoring.unskipped(run.statuses, key.skipped)}
            return run.model_copy(update={"statuses": counted, "log": run.log if isinstance(subject, int) else ""})

        name = digest(context.scope, self.target(task), tree_digest(files), settings.timeout, settings.memory)
        schedule = Schedule(
            partial(runner.open_runner, context, task, branches, settings.timeout), run_on, context.cache, name
        )
        workers = self._options.mutant_workers
        trials, runs = schedule.runs(self._options.trials, ids, workers)
        kills = confirmed(runs, scoring.validity_of(trials), partial(schedule.repeat, workers=workers), name)
        return verdict_of(trials, runs, mutants, kills)

    def _reference(self, task: Task, context: JudgingContext) -> Files:
        branches = reference_branches(task, context).items()
        return {f"{name}/{path}".lstrip("/"): member for name, files in branches for path, member in files.items()}


def verdict_of(trials: Sequence[Run], runs: Mapping[str, Run], mutants: Sequence[ToolMutant], kills: Kills) -> Verdict:
    validity = scoring.validity_of(trials)
    results = tuple(_result(mutant, runs[mutant.id], kills) for mutant in mutants)
    unconfirmed = [name for name, run in runs.items() if name not in kills.killers and scoring.killers(run, validity)]
    unreported = sum(bool(run.errors) for run in runs.values()) if validity.valid else 0
    counts = {
        "runs on a mutant that left no report, and so no kill": unreported,
        "kills that did not repeat, or whose tests failed on the tool too": len(unconfirmed),
    }
    note = "; ".join(f"{what}: {count}" for what, count in counts.items() if count)
    mutation = MutationResult(mutants=results, note=note)
    invoked = any(trial.invoked for trial in trials) or mutation.killed > 0
    outcome, reason = _outcome(trials, validity, invoked, kills.unsteady)
    never_fails = outcome is Outcome.PASSED and mutation.killed and not mutation.count(Fate.ASSERTION)
    return Verdict(
        outcome=outcome,
        reason=reason,
        log=max((trial.log for trial in trials), key=len),
        compiled=any(not trial.errors for trial in trials),
        invoked=invoked,
        mutation=mutation if mutants else None,
        is_of_tests=True,
        flaky=bool(kills.unsteady) or (bool(validity.flaky) if len(trials) > 1 and validity.tests else None),
        flags=(Flag.NO_ASSERTION,) if never_fails else (),
        details={
            "tests": len(validity.tests),
            "valid_tests": len(validity.valid),
            "flaky_tests": sorted(validity.flaky),
            "validity_rate": validity.percent,
            "unconfirmed": unconfirmed,
            "matrix": formats.matrix_of(trials, runs),
        },
    )


def _outcome(trials: Sequence[Run], validity: Validity, invoked: bool, unsteady: frozenset[str]) -> tuple[Outcome, str]:
    usable = list(filter(scoring.is_usable, trials))
    error = next((trial.error for trial in trials if trial.error), None)
    if error and not usable:
        return Outcome.TIMEOUT if error[0] == runner.TIMED_OUT else Outcome.BAD_REPORT, error[1]
    if not validity.ran:
        return Outcome.NO_TESTS, "every test was skipped" if usable else "the report lists no test"
    for outcome, tests, how in (
        (Outcome.FAILED, validity.ran - validity.valid - validity.flaky, "fail on the real tool"),
        (Outcome.FLAKY, validity.flaky, "pass in only some trials"),
        (Outcome.FLAKY, unsteady, "pass every trial, but not a later run on the real tool"),
    ):
        if tests:
            return outcome, f"{len(tests)} of {len(validity.tests)} tests {how}: {some_of(sorted(tests))}"
    if len(usable) < len(trials):
        cause = error[1] if error else "the report lists no test"
        return Outcome.FLAKY, f"in {len(trials) - len(usable)} of {len(trials)} trials, {cause}"
    return (Outcome.PASSED, "") if invoked else (Outcome.NOT_INVOKED, "the tests pass, but none ran the tool")


def some_of(names: Sequence[str]) -> str:
    shown = ", ".join(" ".join(name[:120].split()) for name in names[:_NAMES_SHOWN])
    return f"{shown}, ..." if len(names) > _NAMES_SHOWN else shown


def _result(mutant: ToolMutant, run: Run, kills: Kills) -> MutantResult:
    """A test that is only skipped or missing has asserted nothing."""
    fate = Fate.SURVIVED
    if tests := kills.killers.get(mutant.id):
        fate = Fate.ASSERTION if scoring.fails_any(run, tests) else Fate.CRASH
    change = "" if fate.is_kill else mutant.change
    return MutantResult(id=mutant.id, operator=mutant.operator, line=0, fate=fate, diff=change)


def _is_scored(verdict: Verdict) -> bool:
    return verdict.mutation is not None


def _validity(verdict: Verdict) -> float:
    return float(verdict.details.get("validity_rate", 0))


def _flakiness(verdict: Verdict) -> float:
    return 100 * len(verdict.details["flaky_tests"]) / int(verdict.details["tests"])
