"""From what a build and a run showed to a verdict, the same way in every language."""

from collections.abc import Collection
from dataclasses import replace
from functools import partial

from pytest_xrepotest.benchmarks.unit.flags import flags_of
from pytest_xrepotest.environments.focal import focal_in
from pytest_xrepotest.environments.pool import Environment
from pytest_xrepotest.errors import HarnessError
from pytest_xrepotest.mutation.mutants import viable_mutants
from pytest_xrepotest.mutation.scoring import Scoring, versions_of
from pytest_xrepotest.protocols import Cache, Evidence, Language, Mutant
from pytest_xrepotest.records import Coverage, MutationResult, Outcome, Task, Verdict
from pytest_xrepotest.settings import Judging

_SIGNAL_OFFSET = 128
#: A limit that a user set low for the model's tests must not condemn a repository.
_CONTROL_SECONDS = 120


def classify(evidence: Evidence) -> tuple[Outcome, str]:
    run, tally = evidence.run, evidence.tally
    if not evidence.compiled:
        return Outcome.COMPILE_ERROR, "the test does not compile"
    if run is None:
        return Outcome.NO_TESTS, "the code defines no test"
    if run.tampered:
        return Outcome.TAMPERED, "the test changed the repository's files"
    if evidence.tampered:
        return Outcome.TAMPERED, evidence.tampered
    if run.timed_out:
        return Outcome.TIMEOUT, "the test ran over its time limit"
    if tally is None:
        return Outcome.CRASHED, f"the test process {_ending(run.status)} without a complete report"
    if tally.failed:
        return Outcome.FAILED, f"{tally.failed} of {tally.failed + tally.passed} tests failed"
    if not tally.passed:
        return Outcome.NO_TESTS, "every test was skipped" if tally.skipped else "the code defines no test"
    if run.status:
        return Outcome.CRASHED, f"the report shows no failure, but the test process {_ending(run.status)}"
    if not evidence.invoked:
        return Outcome.NOT_INVOKED, "the tests pass, but never enter the focal function"
    return Outcome.PASSED, ""


def verdict_of(evidence: Evidence, code: str) -> Verdict:
    outcome, reason = classify(evidence)
    return Verdict(
        outcome=outcome,
        reason=reason,
        test=code,
        log=evidence.log,
        compiled=evidence.compiled,
        invoked=evidence.invoked,
        coverage=_coverage(evidence),
        unmeasured=() if evidence.measures_coverage else ("line_coverage",),
    )


class Evaluation:
    """One test for one task, in an environment that is lent to it alone."""

    def __init__(
        self,
        settings: Judging,
        task: Task,
        code: str,
        language: Language,
        environment: Environment,
        test_file: str | None = None,
    ) -> None:
        self._settings = settings
        self._task = task
        self._code = code
        self._language = language
        self._sandbox = environment.sandbox
        self._runner = environment.runner
        self._focal = replace(focal_in(self._sandbox, language, task), test_file=test_file)
        self._timeout = settings.timeout

    def verdict(self, cache: Cache, scope: str, killed: Collection[str] = ()) -> Verdict:
        """The mutants with the ids in `killed` need no run, and are left out."""
        settings = self._settings
        if self._runs_our_mutants:
            self._runner.expect_mutants(self._focal, partial(self.viable, cache, scope, killed))
        evidence = self._first_run()
        verdict = verdict_of(evidence, self._code)
        further: dict[str, object] = {
            "statically_invoked": self._language.calls_by_name(self._code, self._task.function_name)
        }
        if verdict.tests_passed:
            mutation = self.mutation(evidence, cache, scope, killed) if settings.mutation else None
            flags = flags_of(self._language, self._focal, self._code, evidence, mutation)
            flaky = self._is_flaky(verdict.outcome) if settings.reruns else None
            further |= {"mutation": mutation, "flags": flags, "flaky": flaky}
        return verdict.model_copy(update=further)

    def as_baseline(self, cache: Cache, scope: str, killed: Collection[str]) -> Verdict:
        """What a file of the repository's own tests covers, and which of the mutants besides `killed` it kills."""
        viable = partial(self.viable, cache, scope, killed)
        if self._runs_our_mutants:
            self._runner.expect_mutants(self._focal, viable)
        evidence = self._first_run()
        verdict = verdict_of(evidence, self._code)
        if verdict.outcome is Outcome.NO_TESTS and verdict.invoked and evidence.run and evidence.run.ok:
            # A test that skips itself after a call still fails where a mutant breaks that call.
            verdict = verdict.model_copy(update={"outcome": Outcome.PASSED})
        if not (verdict.tests_passed and self._runs_our_mutants):
            return verdict
        scoring = Scoring(self._runner, self._focal, self._code, evidence, self._timeout)
        return verdict.model_copy(update={"mutation": scoring.score_trusted(viable())})

    def untested(self, cache: Cache, scope: str) -> Verdict:
        """The function's lines and mutants, all of them missed."""
        evidence = self._runner.control(self._focal, max(self._settings.timeout, _CONTROL_SECONDS))
        evidence = replace(evidence or Evidence(True, ""), invoked=False)
        scoring = Scoring(self._runner, self._focal, "", evidence, self._timeout)
        mutation = scoring.score_trusted(self.viable(cache, scope)) if self._runs_our_mutants else None
        return Verdict(outcome=Outcome.NO_OWN_TEST, coverage=_coverage(evidence), mutation=mutation)

    def control(self) -> Verdict:
        evidence = self._runner.control(self._focal, max(self._settings.timeout, _CONTROL_SECONDS))
        if evidence is None:
            return Verdict(outcome=Outcome.PASSED, reason=f"{self._language.title} has no control test")
        outcome, reason = classify(evidence)
        if outcome not in (Outcome.PASSED, Outcome.NOT_INVOKED):
            raise HarnessError(f"a control test of {self._focal.path} does not pass ({reason})\n{evidence.log.strip()}")
        if evidence.measures_coverage and not evidence.lines:
            raise HarnessError(f"the coverage tool finds no line of {self._task.function_name}")
        return Verdict(outcome=Outcome.PASSED, unmeasured=() if evidence.measures_coverage else ("line_coverage",))

    def mutation(self, clean: Evidence, cache: Cache, scope: str, killed: Collection[str] = ()) -> MutationResult:
        if self._tool:
            return self._runner.run_mutation_tool(self._tool, self._focal, self._code, self._timeout)
        mutants, disguises = versions_of(self._language, self._focal)
        viable = viable_mutants(self._runner, self._focal, mutants, cache, scope)
        scoring = Scoring(self._runner, self._focal, self._code, clean, self._timeout)
        result = scoring.score([mutant for mutant in viable if mutant.id not in killed], disguises)
        return result.model_copy(update={"unviable": len(mutants) - len(viable)})

    @property
    def _tool(self) -> str | None:
        tool = self._settings.mutation_tool
        return tool if tool in self._language.mutation_tools else None

    @property
    def _runs_our_mutants(self) -> bool:
        return self._settings.mutation and not self._tool

    def viable(self, cache: Cache, scope: str, killed: Collection[str] = ()) -> list[Mutant]:
        mutants = versions_of(self._language, self._focal)[0]
        return [
            each for each in viable_mutants(self._runner, self._focal, mutants, cache, scope) if each.id not in killed
        ]

    def _first_run(self) -> Evidence:
        if self._focal.test_file is None:
            return self._runner.judge(self._focal, self._code, self._timeout)
        # The repository's own tests are known to pass, and their authors wrote them for no limit of ours.
        evidence = self._runner.judge(self._focal, self._code, max(self._timeout, self._settings.build_timeout))
        if evidence.run and evidence.run.timed_out:
            raise HarnessError(f"{self._focal.test_file} ran over --xrepotest-build-timeout")
        self._timeout = max(self._timeout, 2 * evidence.run.seconds if evidence.run else 0)
        return evidence

    def _is_flaky(self, first: Outcome) -> bool:
        for _ in range(self._settings.reruns):
            self._sandbox.reset()
            if classify(self._runner.judge(self._focal, self._code, self._timeout))[0] is not first:
                return True
        return False


def _coverage(evidence: Evidence) -> Coverage | None:
    if evidence.lines is None:
        return None
    covered = {line for line, ran in evidence.lines.items() if ran and evidence.invoked}
    lines = Coverage(covered=tuple(sorted(covered)), missed=tuple(sorted(evidence.lines.keys() - covered)))
    if evidence.branches is None:
        return lines
    taken = {branch for branch, ran in evidence.branches.items() if ran and evidence.invoked}
    missed = evidence.branches.keys() - taken
    return lines.model_copy(update={"covered_branches": tuple(sorted(taken)), "missed_branches": tuple(sorted(missed))})


def _ending(status: int) -> str:
    return f"ended on signal {status - _SIGNAL_OFFSET}" if 128 < status < 192 else f"exited with status {status}"
