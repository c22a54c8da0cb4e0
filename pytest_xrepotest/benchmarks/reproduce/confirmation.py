"""Shows that a test turns green because of what the fix does, and neither by chance nor by its text."""

from collections.abc import Callable
from dataclasses import dataclass

from pytest_xrepotest.benchmarks.reproduce.classes import (
    FAIL_TO_PASS,
    Comparison,
    classes_of,
    listed,
    names_in,
    shortfall,
)
from pytest_xrepotest.benchmarks.reproduce.disguises import after_in_disguise, before_in_disguise
from pytest_xrepotest.benchmarks.reproduce.runs import Runs, Sides
from pytest_xrepotest.benchmarks.reproduce.versions import Pair, Versions
from pytest_xrepotest.protocols import FileRequest
from pytest_xrepotest.records import Outcome

#: So often a test must be fooled by a disguise, for chance not to be the cause.
_TIMES_FOOLED = 3
#: Runs tests on a disguised version, and gives those that it does not fool.
Check = Callable[[Sides, Versions, Pair, set[str]], set[str]]


@dataclass(frozen=True)
class Confirmation:
    sides: Sides
    versions: Versions
    pair: Pair
    #: The first pair of runs.
    runs: Runs
    #: Whether the fix's own tests get through a check. If not, it proves nothing against others.
    is_fair: Callable[[Check], bool]

    def decide(self, first: Comparison, reruns: int) -> tuple[set[str], Outcome, str]:
        """The tests that find the bug every time, the answer's outcome, and its reason."""
        if not (turned := first.new(FAIL_TO_PASS)) or self.runs.after.timed_out:
            return set(), *shortfall(self.runs, first)
        every = [first, *(Comparison(classes_of(self.sides.run(self.pair)), first.base) for _ in range(reruns))]
        steady = turned.intersection(*(each.new(FAIL_TO_PASS) for each in every))
        # One of the repository's own tests may be flaky, which is not the answer's doing.
        excused = names_in(first.base) - set.intersection(*(each.objections for each in every))
        found, reads_source = self._despite_disguises(steady) if steady else (steady, False)
        if first.objections - excused:
            return found, *shortfall(self.runs, first)
        if reads_source:
            return found, Outcome.READS_SOURCE, f"tells the versions apart by their text: {listed(steady)}"
        unsteady = {test for each in every for test in each.objections} - excused
        if unsteady or not found:
            return found, Outcome.FLAKY, f"gives another result when it runs again: {listed(unsteady or turned)}"
        return found, Outcome.PASSED, ""

    def _despite_disguises(self, tests: set[str]) -> tuple[set[str], bool]:
        """The tests that are not fooled and, if there are none, whether they are fooled every time."""
        for check in (still_failing, still_passing):
            if kept := check(self.sides, self.versions, self.pair, tests):
                tests = kept
            elif self.is_fair(check):
                again = (check(self.sides, self.versions, self.pair, tests) for _ in range(_TIMES_FOOLED - 1))
                return set(), not any(again)
        return tests, False


def still_failing(sides: Sides, versions: Versions, pair: Pair, tests: set[str]) -> set[str]:
    """Those that fail on the disguised bug. Its rewrites may be what keeps them from building."""
    for rewritten in (True, False):
        tree = before_in_disguise(pair, versions, rewritten=rewritten)
        if (run := sides.before.run(tree, FileRequest(pair.chosen), sides.timeout)).compiled:
            break
    return tests - run.named("passed")


def still_passing(sides: Sides, versions: Versions, pair: Pair, tests: set[str]) -> set[str]:
    """Those that pass on the disguised fix."""
    tree, shown = after_in_disguise(pair, versions)
    return tests & sides.after.run(tree, FileRequest(pair.chosen, shown=shown), sides.timeout).named("passed")
