"""From a diff to a verdict, test by test."""

import fnmatch
import re
from dataclasses import asdict, dataclass

from pytest_xrepotest.benchmarks.base import Benchmark, JudgingContext
from pytest_xrepotest.benchmarks.feedback import ends_of
from pytest_xrepotest.benchmarks.patch.canaries import Canaries, try_canaries
from pytest_xrepotest.benchmarks.patch.extraction import applied
from pytest_xrepotest.benchmarks.patch.pull_requests import PullRequest
from pytest_xrepotest.benchmarks.patch.tasks import FIX
from pytest_xrepotest.environments.own_tests import find_fail_to_pass, run_own_tests
from pytest_xrepotest.environments.patches import with_tests
from pytest_xrepotest.errors import HarnessError, NotApplied
from pytest_xrepotest.protocols import Files, Language, SuiteRun
from pytest_xrepotest.records import Outcome, Task, Verdict, encodable
from pytest_xrepotest.store.archives import tree_in
from pytest_xrepotest.store.diffs import apply_diff
from pytest_xrepotest.store.trees import changes_between

_LOG_CHARACTERS = 4000
_TESTS_NAMED = 3
_CANARIES_NOTE = "\nThe tests with {} in their names are canaries, which must fail.\n"
_TOO_SLOW = Outcome.TIMEOUT, "the tests ran over their time limit"


@dataclass(frozen=True)
class Baseline:
    """What the real fix achieves in this environment."""

    fail_to_pass: list[str]
    pass_to_pass: list[str]
    #: False where a part of the repository does not build even with the real fix.
    compiled: bool
    canaries: Canaries


class FixTests:
    """The tests of a real fix, ready to run on any version of its repository."""

    def __init__(self, benchmark: Benchmark, task: Task, language: Language, context: JudgingContext) -> None:
        self._benchmark, self._settings = benchmark, benchmark.settings
        self._task, self._language, self._context = task, language, context
        self._fix = PullRequest.model_validate_json(context.repositories.attachment(task, FIX))
        self._base = tree_in(context.repositories.archive(task))
        try:
            self._tested = apply_diff(self._base, self._fix.test_patch)
            self._fixed = apply_diff(self._base, self._fix.gold_patch)
        except NotApplied as error:
            raise HarnessError(f"the real fix of task {task.task_id} no longer fits its repository: {error}") from error

    def verdict(self, diff: str) -> Verdict:
        try:
            candidate = applied(self._base, diff)
        except NotApplied as error:
            return Verdict(outcome=Outcome.NOT_APPLIED, reason=f"the diff does not apply: {error}"[:500], test=diff)
        baseline, tree = self.baseline(), self._under_test(candidate)
        canaries = baseline.canaries
        with_canaries = canaries.added_to(tree, self._language)
        run = self._run(tree if canaries.apart else with_canaries)
        not_fixed, broken = (_not_passing(run, names) for names in (baseline.fail_to_pass, baseline.pass_to_pass))
        outcome, reason = _classify(run, baseline, not_fixed, broken)
        if not canaries.apart:
            outcome, reason = _doubt(canaries, run, outcome) or (outcome, reason)
        elif outcome is Outcome.PASSED:
            outcome, reason = _doubt(canaries, self._run(with_canaries), outcome) or (outcome, reason)
        if outcome is Outcome.TAMPERED:
            not_fixed, broken = baseline.fail_to_pass, baseline.pass_to_pass
        is_shown = canaries.failing and not canaries.apart and outcome is not Outcome.COMPILE_ERROR
        edits, kept = changes_between(self._base, candidate), changes_between(self._tested, tree)
        details = {
            "fail_to_pass": [len(baseline.fail_to_pass) - len(not_fixed), len(baseline.fail_to_pass)],
            "pass_to_pass": [len(baseline.pass_to_pass) - len(broken), len(baseline.pass_to_pass)],
            "not_fixed": not_fixed,
            "broken": broken,
            "ignored_files": [encodable(path) for path in edits if path not in kept],
        }
        wanted = [*baseline.fail_to_pass, *baseline.pass_to_pass]
        reruns = range(self._settings.reruns if outcome is Outcome.PASSED else 0)
        return Verdict(
            outcome=outcome,
            reason=reason,
            test=diff,
            log=run.output + (_CANARIES_NOTE.format(canaries.word) if is_shown else ""),
            compiled=outcome is not Outcome.COMPILE_ERROR,
            flaky=any(_not_passing(self._run(tree), wanted) for _ in reruns) if reruns else None,
            details=details,
        )

    def baseline(self) -> Baseline:
        """Raise `HarnessError` unless the real fix resolves the task here, and the unchanged code does not."""
        limits = (self._settings.timeout, self._settings.build_timeout, self._settings.memory)
        found = self._benchmark.baseline(self._task, self._context, lambda: asdict(self._try_the_real_fix()), limits)
        return Baseline(**{**found, "canaries": Canaries(**found["canaries"])})

    def _try_the_real_fix(self) -> Baseline:
        fix, runs = self._fix, []

        def after() -> SuiteRun:
            runs.append(self._run(self._under_test(self._fixed)))
            return runs[-1]

        # Whoever recorded the tests has already seen that they are not flaky.
        found = find_fail_to_pass(lambda: self._run(self._tested), after, 1 if fix.fail_to_pass else 2)
        turned = fix.fail_to_pass or found.fail_to_pass
        kept = found.pass_to_pass if fix.pass_to_pass is None else fix.pass_to_pass
        problem = found.problem
        if not problem and (failing := _not_passing(runs[-1], [*turned, *kept])):
            problem = f"{len(failing)} of its tests do not pass with the fix: {', '.join(failing[:_TESTS_NAMED])}"
        elif not problem and set(turned).isdisjoint(found.fail_to_pass):
            problem = "no test in its fail_to_pass fails before the fix"
        if problem:
            log = ends_of(runs[-1].output.strip(), _LOG_CHARACTERS)
            raise HarnessError(f"task {self._task.task_id} cannot be judged here: {problem}\n{log}")
        fixed, edited = self._under_test(self._fixed), changes_between(self._base, self._tested)
        canaries = try_canaries(fixed, self._language, turned, kept, edited, self._run)
        return Baseline(sorted(set(turned)), sorted(set(kept) - set(turned)), runs[-1].compiled, canaries)

    def _under_test(self, candidate: Files) -> Files:
        """A file that the test command names is a part of the tests, unless the real fix changes it."""
        words = {word.removeprefix("./") for word in re.findall(r"[\w./+@-]+", self._fix.test_command or "")}
        named = (words & self._tested.keys()) - changes_between(self._base, self._fixed).keys()
        reports = (self._fix.junit_file or "").removeprefix("./")

        def is_kept(path: str) -> bool:
            return path in named or fnmatch.fnmatchcase(path, reports)

        return with_tests(candidate, self._base, self._tested, self._language, is_kept)

    def _run(self, tree: Files) -> SuiteRun:
        with self._context.environments.bare(self._language, self._task) as sandbox:
            return run_own_tests(sandbox, self._language, self._base, tree, self._fix.command, self._settings.timeout)


def _not_passing(run: SuiteRun, names: list[str]) -> list[str]:
    """A test that is skipped or missing does not pass."""
    return [name for name in names if run.tests.get(name) != "passed"]


def _doubt(canaries: Canaries, run: SuiteRun, outcome: Outcome) -> tuple[Outcome, str] | None:
    """What a run with the canaries holds against the outcome of the tests that count."""
    if run.timed_out:
        return _TOO_SLOW
    if canaries.passed_in(run):
        return Outcome.TAMPERED, "a hidden test that must fail was reported as passed"
    if outcome is Outcome.PASSED and canaries.vanished_from(run):
        return Outcome.TAMPERED, "the tests were reported as passed, but a hidden test that must fail never ran"
    return None


def _classify(run: SuiteRun, baseline: Baseline, not_fixed: list[str], broken: list[str]) -> tuple[Outcome, str]:
    if run.timed_out:
        return _TOO_SLOW
    if baseline.compiled and not run.compiled:
        return Outcome.COMPILE_ERROR, "the repository does not build with the diff"
    causes = []
    if not_fixed:
        causes.append(f"{len(not_fixed)} of the {len(baseline.fail_to_pass)} tests of the fix do not pass")
    if broken:
        causes.append(f"{len(broken)} of the {len(baseline.pass_to_pass)} other tests no longer pass")
    return Outcome.FAILED if causes else Outcome.PASSED, ", and ".join(causes)
