"""SWT-bench's classes of tests, and what they say of an answer."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from pytest_xrepotest.benchmarks.reproduce.runs import Runs
from pytest_xrepotest.protocols import SuiteRun
from pytest_xrepotest.records import Outcome

FAIL_TO_PASS, PASS_TO_PASS, FAIL_TO_FAIL, PASS_TO_FAIL, UNMATCHED = _NAMES = (
    "FAIL_TO_PASS",
    "PASS_TO_PASS",
    "FAIL_TO_FAIL",
    "PASS_TO_FAIL",
    "UNMATCHED",
)
#: The names of the tests in each class.
Classes = Mapping[str, Sequence[str]]


def classes_of(runs: Runs) -> Classes:
    found: dict[str, list[str]] = {name: [] for name in _NAMES}
    for test in sorted({*runs.before.tests, *runs.after.tests}):
        after = _state(runs.after, test)
        if _state(runs.before, test) == "passed":
            found[PASS_TO_PASS if after == "passed" else PASS_TO_FAIL].append(test)
        else:
            found[{"passed": FAIL_TO_PASS, "failed": FAIL_TO_FAIL}.get(after, UNMATCHED)].append(test)
    return found


def _state(run: SuiteRun, test: str) -> str:
    return "error" if test in run.errors else run.tests.get(test, "absent")


@dataclass(frozen=True)
class Comparison:
    """The classes with an answer, beside those that the same files give without it."""

    answer: Classes
    base: Classes

    def new(self, name: str) -> set[str]:
        return set(self.answer[name]).difference(self.base[name])

    @property
    def objections(self) -> set[str]:
        """The tests that keep it from being a success."""
        lost = set(self.base[FAIL_TO_PASS]).difference(self.answer[FAIL_TO_PASS])
        return self.new(PASS_TO_FAIL) | self.new(FAIL_TO_FAIL) | lost

    @property
    def is_success(self) -> bool:
        return bool(self.new(FAIL_TO_PASS)) and not self.objections

    @property
    def is_applicable(self) -> bool:
        """Whether the answer left a tenth of the number of tests."""
        return 10 * len(names_in(self.answer)) >= len(names_in(self.base))


def names_in(classes: Classes) -> set[str]:
    return {test for tests in classes.values() for test in tests}


def shortfall(runs: Runs, compared: Comparison) -> tuple[Outcome, str]:
    """Why a pair of runs is no success."""
    before, after = runs
    if after.timed_out:
        return Outcome.TIMEOUT, "the tests ran over their time limit after the fix"
    turned_red, known = compared.new(PASS_TO_FAIL), names_in(compared.base)
    errors = {test for test in compared.new(UNMATCHED) if test in after.errors and after.compiled}
    wrong = compared.new(FAIL_TO_FAIL) | errors
    # A test can also be missing because a wrong one ended the run.
    if enshrining := turned_red & after.named("failed") or (set() if wrong else turned_red):
        return Outcome.ENSHRINED, f"passes before the fix and not after it: {listed(enshrining)}"
    if wrong:
        return Outcome.WRONG, f"fails after the fix too: {listed(wrong)}"
    if compared.objections:
        return Outcome.WRONG, f"it takes out {min(compared.objections)}, which the fix turns green"
    if not after.compiled and not after.named("passed"):
        return Outcome.COMPILE_ERROR, "the tests do not build or load after the fix"
    if not after.tests and (before.tests or after.status > 128):
        return Outcome.CRASHED, "the tests end without a result after the fix"
    own = names_in(compared.answer) - known
    if not after.named("passed") or (own and own.isdisjoint(after.named("passed"))):
        return Outcome.NO_TESTS, "none of its tests ran after the fix"
    return Outcome.MISSED, "its tests pass before the fix too"


def listed(tests: Collection[str]) -> str:
    return min(tests) + (f" and {len(tests) - 1} more" if len(tests) > 1 else "")


def only_unbuilt(before: SuiteRun, tests: Collection[str]) -> bool:
    """Whether all of these tests fail only since they do not build, or cannot import what they name."""
    return all(test in before.unloaded or (test not in before.tests and not before.compiled) for test in tests)
