"""Finds the added tests that a project's suite cannot take, by running it without and with them."""

from bisect import bisect_left
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count, islice
from typing import Generic, Protocol, TypeVar

from pytest_xrepotest.protocols import Order, SuiteRun

_Test = TypeVar("_Test", bound=Hashable)
_Given = TypeVar("_Given", contravariant=True)
_USUAL = Order()
#: In place of the reversed order, which puts every two tests the other way round.
_SHUFFLES_FOR_REVERSAL = 3
#: How often a failure is tried again, before it is taken for chance.
_REPEATS = 3
#: Some tools draw a whole new order once a test is added, so one shuffle says little about another.
_REPEATED_SHUFFLES = 6
_BUILD, _TIME, _STATUS = (
    "breaks the build",
    "makes the suite run over its time limit",
    "makes the suite end in an error",
)


class Suite(Protocol[_Given]):
    def run(self, tests: Sequence[_Given], order: Order) -> SuiteRun:
        """The project's own tests, with these added."""

    def owns(self, tests: Sequence[_Given], test: _Given, name: str) -> bool:
        """Whether a name in the run of `tests` belongs to this one."""


@dataclass(frozen=True)
class Fault:
    reason: str
    order: Order = _USUAL
    #: The output of a run that shows it.
    log: str = ""


def orders(shuffles: int, *, reverses: bool) -> list[Order]:
    fixed = [_USUAL, Order(is_reversed=True)] if reverses else [_USUAL]
    return [*fixed, *(Order(seed=at + 1) for at in range(shuffles + (0 if reverses else _SHUFFLES_FOR_REVERSAL)))]


class Proof(Generic[_Test]):
    """An own test counts in an order only if it always passes there without the added tests."""

    def __init__(self, suite: Suite[_Test], orders: Sequence[Order], *, moves_own_tests: bool = True) -> None:
        self._suite, self.orders, self._moves_own_tests = suite, orders, moves_own_tests
        self._seeds = count(len(orders) + 1)
        #: The runs without added tests, by the name of their order.
        self._before: dict[str, list[SuiteRun]] = {}
        for order in dict.fromkeys(map(self._as_before, orders)):
            self._before.setdefault(str(order), []).append(suite.run((), order))
        self.before = self._before[str(_USUAL)][0]
        #: The latest run with added tests in the usual order.
        self.after = self.before
        #: What failed once with the added tests, and never again.
        self.unexplained: set[str] = set()
        self._confirmed: set[str] = set()

    @property
    def unsteady(self) -> set[str]:
        """The own tests that fail in some run without any added test."""
        return {name for runs in self._before.values() for run in runs for name in run.named("failed")}

    def faults(self, tests: Sequence[_Test], orders: Sequence[Order] = ()) -> dict[_Test, Fault]:
        """Some of the tests that must go, or none once all are proved. Without those, ask again."""
        return next(filter(None, (self._faults_in(tests, order) for order in orders or self.orders)), {})

    def _faults_in(self, tests: Sequence[_Test], order: Order) -> dict[_Test, Fault]:
        run = self._suite.run(tests, order)
        if order == _USUAL:
            self.after = run
        plain = self._as_before(order)
        if self._harm(run, order) - {_BUILD} and str(plain) not in self._confirmed:
            self._confirmed.add(str(plain))
            self._before[str(plain)] += [self._suite.run((), each) for each in self._like(plain)]
        harm = self._harm(run, order)
        failing = [test for test in tests if self._failure(run, tests, test)]
        # A test that fails gives an error too, and is quicker to find by its name.
        if harm and not (failing and harm == {_STATUS}):
            if found := self._harmful(tests, order, run, harm):
                return found
            self.unexplained |= harm
            run = self._suite.run(tests, order)
            failing = [test for test in tests if self._failure(run, tests, test)]
        return dict(self._blamed(tests, order, run, test) for test in failing)

    def _harm(self, run: SuiteRun, order: Order) -> set[str]:
        """The names of the own tests that no longer pass, or else what has gone wrong with the whole run."""
        before = self._before[str(self._as_before(order))]
        if not run.compiled and all(each.compiled for each in before):
            return {_BUILD}
        if run.timed_out:
            return {_TIME}
        broken = set.intersection(*(each.named("passed") for each in before)) - run.named("passed")
        is_explained = any(each.status for each in before) or run.named("failed")
        return broken or ({_STATUS} if run.status and not is_explained else set())

    def _harmful(self, tests: Sequence[_Test], order: Order, run: SuiteRun, harm: set[str]) -> dict[_Test, Fault]:
        def shows(some: Sequence[_Test]) -> bool:
            return bool(self._harm(self._suite.run(some, order), order) & harm)

        # A compiler needs no second opinion.
        tries = 1 if harm == {_BUILD} else next((at for at in range(1, _REPEATS + 1) if shows(tests)), None)
        if tries is None:
            return {}
        culprit = _first_needed(tests, lambda some: any(shows(some) for _ in range(1 if tries == 1 else _REPEATS)))
        first, *others = sorted(harm)
        more = f" and {len(others)} more of the project's tests" if others else ""
        reason = first if first in (_BUILD, _TIME, _STATUS) else f"breaks {first}{more}"
        return {culprit: Fault(reason, order, run.output)}

    def _blamed(self, tests: Sequence[_Test], order: Order, run: SuiteRun, test: _Test) -> tuple[_Test, Fault]:
        """A test that does not pass is at fault itself, unless it takes another added test to make it fail."""

        def fails(others: Sequence[_Test], order: Order = order) -> bool:
            some = [each for each in tests if each is test or each in others]
            return bool(self._failure(self._suite.run(some, order), some, test))

        failure, others = self._failure(run, tests, test), [each for each in tests if each is not test]
        if fails(()):
            return test, Fault(failure if fails(()) else f"is flaky: it {failure} only at times", order, run.output)
        if any(fails((), each) for each in self._like(order)) or not (others and fails(others) and fails(others)):
            return test, Fault(f"is flaky: it {failure} only at times", order, run.output)
        return _first_needed(others, fails), Fault(
            f"breaks another added test, which then {failure}", order, run.output
        )

    def _failure(self, run: SuiteRun, tests: Sequence[_Test], test: _Test) -> str:
        """What is wrong with a test's own results, or an empty string."""
        names = (name for name in run.tests if name not in self.before.tests and self._suite.owns(tests, test, name))
        statuses = {name: run.tests[name] for name in names}
        if failed := sorted(name for name, status in statuses.items() if status == "failed"):
            return f"fails in the project's suite ({failed[0]})"
        return "" if "passed" in statuses.values() else "does not run in the project's suite"

    def _as_before(self, order: Order) -> Order:
        return order if self._moves_own_tests else _USUAL

    def _like(self, order: Order) -> Iterator[Order]:
        if order.seed is None:
            return iter([order] * (_REPEATS - 1))
        return (Order(seed=seed) for seed in islice(self._seeds, _REPEATED_SHUFFLES))


def _first_needed(tests: Sequence[_Test], shows: Callable[[Sequence[_Test]], bool]) -> _Test:
    """The last test of the shortest start of the list that shows a fault, which the whole list does."""
    return tests[bisect_left(range(1, len(tests)), True, key=lambda size: shows(tests[:size]))]
