"""Keeps a run's own model calls within its limit on tokens or money. Stored answers are free."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from pytest_xrepotest.errors import BudgetSpent
from pytest_xrepotest.records import Usage
from pytest_xrepotest.settings import Settings


class Budget:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._changed = threading.Condition()
        self._calls = self._in_flight = 0
        self.spent = Usage()

    @contextmanager
    def call(self) -> Iterator[None]:
        """Calls in flight are expected to cost the average, so a run ends about one reply over its budget."""
        with self._changed:
            self._changed.wait_for(self._has_room)
            if self._share_used() >= 1:
                raise BudgetSpent("the budget is spent; the same command goes on from here")
            self._in_flight += 1
        try:
            yield
        finally:
            with self._changed:
                self._in_flight -= 1
                self._changed.notify_all()

    def charge(self, usage: Usage) -> None:
        with self._changed:
            self._calls += 1
            self.spent += usage

    def _has_room(self) -> bool:
        if not self._in_flight or (self._settings.budget_tokens is None and self._settings.budget_cost is None):
            return True
        return bool(self.spent.total_tokens) and self._share_used() * (1 + self._in_flight / self._calls) < 1

    def _share_used(self) -> float:
        tokens, money = self._settings.budget_tokens, self._settings.budget_cost
        cost = self._settings.cost(self.spent) or 0
        by_money = 0 if money is None else cost / money if money else 1
        return max(self.spent.total_tokens / tokens if tokens else 0, by_money)
