"""From an answer's tests to a verdict."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

from pytest_xrepotest.benchmarks.base import Benchmark, JudgingContext
from pytest_xrepotest.benchmarks.feedback import ends_of
from pytest_xrepotest.benchmarks.patch.pull_requests import PullRequest
from pytest_xrepotest.benchmarks.patch.tasks import FIX
from pytest_xrepotest.benchmarks.reproduce import lines
from pytest_xrepotest.benchmarks.reproduce.classes import (
    FAIL_TO_FAIL,
    FAIL_TO_PASS,
    PASS_TO_FAIL,
    PASS_TO_PASS,
    Classes,
    Comparison,
    classes_of,
    names_in,
    only_unbuilt,
)
from pytest_xrepotest.benchmarks.reproduce.confirmation import Check, Confirmation
from pytest_xrepotest.benchmarks.reproduce.extraction import submission_in
from pytest_xrepotest.benchmarks.reproduce.runs import RunContext, Runs, Sides
from pytest_xrepotest.benchmarks.reproduce.versions import Pair, Tests, Versions
from pytest_xrepotest.errors import HarnessError, NotApplied
from pytest_xrepotest.protocols import FileRequest, Language, SuiteRun
from pytest_xrepotest.records import Outcome, Task, Verdict, encodable
from pytest_xrepotest.store.archives import tree_in
from pytest_xrepotest.store.diffs import make_diff
from pytest_xrepotest.store.trees import changed

#: Ends the part of a verdict's log that repair may show.
AFTER_THE_FIX = "\n=== after the fix ===\n"
_LOG_CHARACTERS = 4000
#: Once the bug has made the tests hang, later runs get this many seconds, and this many times the fixed run's.
_GRACE, _SLOWDOWN = 10, 10


class Baseline(NamedTuple):
    """What some of the repository's own tests do before and after the fix."""

    classes: Classes
    counts: lines.Counts
    #: For `Versions`.
    configured: bool = False


class Reproduction:
    """One real fix, ready to judge tests."""

    def __init__(self, benchmark: Benchmark, task: Task, language: Language, context: JudgingContext) -> None:
        self._benchmark, self._settings = benchmark, benchmark.settings
        self._task, self._language, self._context = task, language, context

    @cached_property
    def reference(self) -> Baseline:
        """Of the fix's own tests. Raise `HarnessError` unless they show the bug here."""
        return Baseline(*self._once(self._try_the_reference, "reference"))

    def verdict(self, reply: str) -> Verdict:
        try:
            tests = self._tests_in(reply)
        except NotApplied as error:
            return Verdict(outcome=Outcome.NOT_APPLIED, reason=f"it does not apply: {error}"[:500], test=reply)
        ignored = {"ignored_files": list(map(encodable, tests.ignored))}
        if not tests.changes:
            return Verdict(outcome=Outcome.NO_TESTS, reason="it changes no test", test=reply, details=ignored)
        pair, base = tests.pair, self._base(tests.pair.chosen)
        with self._running.sides() as sides:
            runs, sides = self._first_runs(sides, pair)
            compared = Comparison(classes_of(runs), base.classes)
            confirmation = Confirmation(sides, self._versions, pair, runs, self._is_fair)
            found, outcome, reason = confirmation.decide(compared, self._settings.reruns)
            counts = self._counts(sides, pair, runs, self._versions)
        is_unbuilt = outcome is Outcome.PASSED and only_unbuilt(runs.before, found)
        return Verdict(
            outcome=outcome,
            reason="before the fix it fails only because it does not build or import" if is_unbuilt else reason,
            test=make_diff(self._versions.base, changed(self._versions.base, tests.changes)),
            log=runs.before.output + AFTER_THE_FIX + runs.after.output,
            compiled=runs.after.compiled,
            flaky=outcome is Outcome.FLAKY if compared.is_success and self._settings.reruns else None,
            details={
                **ignored,
                "before": _as_seen(runs.before, base.classes),
                "applicable": compared.is_applicable and not runs.after.timed_out,
                "finding": sorted(map(encodable, found)),
                "new_fail_to_fail": len(compared.new(FAIL_TO_FAIL)),
                "new_pass_to_pass": len(compared.new(PASS_TO_PASS)),
                "only_unbuilt": is_unbuilt,
                **lines.shares(counts, self.reference.counts, base.counts),
                "tests_pred": {name: list(map(encodable, tests)) for name, tests in compared.answer.items()},
                "tests_base": base.classes,
                "tests_gold": self.reference.classes,
            },
        )

    @cached_property
    def _fix(self) -> PullRequest:
        return PullRequest.model_validate_json(self._context.repositories.attachment(self._task, FIX))

    @cached_property
    def _running(self) -> RunContext:
        context, task = self._context, self._task
        base = tree_in(context.repositories.archive(task))
        return RunContext(context.environments, self._language, task, base, self._fix.command, self._settings.timeout)

    @cached_property
    def _versions(self) -> Versions:
        return Versions(self._running.base, self._fix, self._language, configured=self.reference.configured)

    def _once(self, find: Callable[[], object], *key: object) -> Any:
        limits = (self._settings.timeout, self._settings.build_timeout, self._settings.memory)
        return self._benchmark.baseline(self._task, self._context, find, "reproduce", limits, *key)

    def _tests_in(self, reply: str) -> Tests:
        for candidate in submission_in(reply, self._language).versions(self._running.base, self._language):
            if (tests := self._versions.tests_in(candidate)).pair.chosen:
                break
        return tests

    def _try_the_reference(self) -> Baseline:
        """An answer cannot change manifests or settings, so it gets those of the fix if no test can do without."""
        for configured in (False, True):
            try:
                versions = Versions(self._running.base, self._fix, self._language, configured=configured)
                pair = versions.tests_in(versions.with_own_tests).pair
            except NotApplied as error:
                raise HarnessError(f"the fix of task {self._task.task_id} no longer fits: {error}") from error
            with self._running.sides() as sides:
                runs, sides = self._first_runs(sides, pair)
                if (classes := classes_of(runs))[FAIL_TO_PASS] and not runs.after.timed_out:
                    return Baseline(classes, self._counts(sides, pair, runs, versions), configured)
            if not versions.configuration:
                break
        raise HarnessError(
            f"task {self._task.task_id} cannot be judged here: the fix turns none of its own tests green"
            f"\n{ends_of(runs.after.output.strip(), _LOG_CHARACTERS)}"
        )

    def _base(self, chosen: Sequence[str]) -> Baseline:
        """Of the same files without the answer."""

        def find() -> Baseline:
            with self._running.sides() as sides:
                runs, sides = self._first_runs(sides, pair)
                return Baseline(classes_of(runs), self._counts(sides, pair, runs, self._versions))

        pair = replace(self._versions.plain, chosen=chosen)
        return Baseline(*self._once(find, "base", chosen))

    def _first_runs(self, sides: Sides, pair: Pair) -> tuple[Runs, Sides]:
        """Nothing is counted in these, so that the run before the fix holds no trace of where the fix is."""
        request = FileRequest(pair.chosen)
        before = sides.before.run(pair.before, request, sides.timeout)
        started = time.monotonic()
        after = sides.after.run(pair.after, request, sides.timeout)
        enough = min(sides.timeout, _GRACE + _SLOWDOWN * (time.monotonic() - started))
        return Runs(before, after), sides._replace(timeout=enough) if before.timed_out else sides

    def _counts(self, sides: Sides, pair: Pair, runs: Runs, versions: Versions) -> lines.Counts:
        if not (self._running.counts_lines and versions.sources) or runs.after.timed_out:
            return lines.UNCOUNTED
        is_empty = not (runs.before.tests or runs.after.tests)
        return lines.counts_in(runs if is_empty else sides.run(pair, versions.sources), pair, versions)

    def _is_fair(self, check: Check) -> bool:
        """The bug may lie in what a disguise changes, or its tests may run code from the disk."""

        def find() -> bool:
            pair = self._versions.tests_in(self._versions.with_own_tests).pair
            turned = set(self.reference.classes[FAIL_TO_PASS])
            with self._running.sides() as sides:
                return check(sides, self._versions, pair, turned) == turned

        return bool(self._once(find, check.__name__))


def _as_seen(before: SuiteRun, base: Classes) -> str:
    """What one can tell of an answer without the fix. An old test that fails anyway says nothing of it."""
    old = names_in(base) - {*base[PASS_TO_PASS], *base[PASS_TO_FAIL]}
    failed = before.named("failed") - old
    if failed - {*before.errors, *before.unloaded} or before.timed_out:
        return "failed"
    if failed or not before.compiled:
        return "unbuilt"
    if before.named("passed"):
        return "passed"
    return "failed" if before.status > 128 else "no_tests"
