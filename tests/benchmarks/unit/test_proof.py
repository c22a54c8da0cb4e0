"""The search for unsafe tests, against a suite that exists only in memory."""

from random import Random

import pytest

from pytest_xrepotest.benchmarks.unit.export.proof import Proof, orders
from pytest_xrepotest.protocols import SuiteRun

GOOD = [f"good {number}" for number in range(9)]


class Suite:
    """Tests do what their names say. Those that leak leave a mark, on which those that mind fail."""

    def __init__(self, *own, added_first=False):
        self.own, self.added_first, self.runs = ["own", *own], added_first, 0

    def run(self, tests, order):
        self.runs += 1
        if "does not compile" in tests:
            return SuiteRun({}, 1, "a syntax error", compiled=False)
        added = [each for each in tests if each != "is never collected"]
        names = [*added, *self.own] if self.added_first else [*self.own, *added]
        if order.seed is not None:
            Random(order.seed).shuffle(names)
        results, has_leaked = {}, False
        for name in names[::-1] if order.is_reversed else names:
            if name == "hangs":
                return SuiteRun(results, 137, "", timed_out=True)
            fails = "fails" in name or ("minds" in name and has_leaked) or ("at random" in name and self.runs % 2)
            shown = f"{name} {self.runs}" if "renames" in name else name
            results[shown], has_leaked = "failed" if fails else "passed", has_leaked or "leaks" in name
        return SuiteRun(results, int("failed" in results.values() or "warns" in tests), "")

    def owns(self, tests, test, name):
        return name == test


def dropped(suite, tests, *, reverses=True):
    proof, found = Proof(suite, orders(2, reverses=reverses)), {}
    while faults := proof.faults([each for each in tests if each not in found]):
        found |= faults
    return {test: fault.reason for test, fault in found.items()}


@pytest.mark.parametrize("at", [0, 4, 9])
@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        ("fails", "fails in the project's suite (fails)"),
        ("leaks", "breaks own minds"),
        ("does not compile", "breaks the build"),
        ("hangs", "makes the suite run over its time limit"),
        ("warns", "makes the suite end in an error"),
        ("is never collected", "does not run in the project's suite"),
        ("errs at random", "is flaky: it fails in the project's suite (errs at random) only at times"),
    ],
)
def test_only_the_test_at_fault_is_dropped(bad, reason, at):
    assert dropped(Suite("own minds"), [*GOOD[:at], bad, *GOOD[at:]]) == {bad: reason}


def test_several_faults_are_all_found():
    bad = ["leaks", "fails", "does not compile", "leaks too"]
    assert sorted(dropped(Suite("own minds"), [*bad[:2], *GOOD, *bad[2:]])) == sorted(bad)


def test_a_test_that_breaks_another_added_one_goes_and_its_victim_stays():
    found = dropped(Suite(), ["minds", *GOOD, "leaks"])
    assert found == {"leaks": "breaks another added test, which then fails in the project's suite (minds)"}


def test_a_test_that_minds_what_an_own_test_leaves_goes():
    assert list(dropped(Suite("own leaks"), [*GOOD, "minds"])) == ["minds"]


def test_shuffles_stand_in_where_a_tool_cannot_reverse():
    assert dropped(Suite("own minds"), [*GOOD, "leaks"], reverses=False) == {"leaks": "breaks own minds"}


@pytest.mark.parametrize("own", [["own fails"], ["own errs at random"], ["own minds", "own leaks"], ["own renames"]])
@pytest.mark.parametrize("count", range(1, 9))
def test_what_was_wrong_with_the_suite_before_is_nobodys_fault(own, count):
    assert dropped(Suite(*own), GOOD[:count]) == {}


def test_an_own_test_that_depends_on_the_order_still_counts_in_its_usual_one():
    suite = Suite("own minds", "own leaks", added_first=True)
    assert dropped(suite, [*GOOD, "leaks"]) == {"leaks": "breaks own minds"}


def test_good_tests_cost_one_run_before_and_one_after_in_each_order():
    suite = Suite()
    assert (dropped(suite, GOOD), suite.runs) == ({}, 8)
