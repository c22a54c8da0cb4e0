"""Gets answers from the cache or the model, within the budget."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from pytest_xrepotest.errors import HarnessError, XRepoTestError
from pytest_xrepotest.models.replay import ReplayModel
from pytest_xrepotest.protocols import Cache, Model
from pytest_xrepotest.records import Answer, Prompt, Task, Usage
from pytest_xrepotest.settings import Settings
from pytest_xrepotest.store.digests import digest


class BudgetSpent(Exception):
    """No more calls may start. Answers that are already paid for can still be judged."""


class Budget:
    """Counts this run's own calls, and keeps those in flight within the limit. Cached answers are free."""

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
        if self._in_flight >= self._settings.concurrency:
            return False
        if not self._in_flight or (self._settings.budget_tokens is None and self._settings.budget_cost is None):
            return True
        return bool(self.spent.total_tokens) and self._share_used() * (1 + self._in_flight / self._calls) < 1

    def _share_used(self) -> float:
        tokens, money = self._settings.budget_tokens, self._settings.budget_cost
        cost = self._settings.cost(self.spent) or 0
        by_money = 0 if money is None else cost / money if money else 1
        return max(self.spent.total_tokens / tokens if tokens else 0, by_money)


def answer_key(model: Model, task: Task, prompt: Prompt, sample: int) -> str:
    """The task is in it so that two tasks with one prompt cannot race to fill one entry."""
    return digest(dict(model.identity), prompt.system, prompt.user, sample, task.language, task.task_id)


class Answers:
    def __init__(self, model: Model, cache: Cache, budget: Budget) -> None:
        self._model = model
        self._cache = cache
        self._budget = budget

    def get(self, task: Task, prompt: Prompt, sample: int, save: Callable[[Answer], None]) -> Answer:
        """`save` also gets the answer, even when the cache's disk is full."""
        key = answer_key(self._model, task, prompt, sample)
        kept = self._cache.get("answers", key) if self._model.cacheable else None
        answer = Answer.model_validate_json(kept) if kept else self._ask(task, prompt, sample)
        try:
            if self._model.cacheable and not kept:
                self._cache.put("answers", key, answer.model_dump_json())
        finally:
            save(answer)
        return answer

    def _ask(self, task: Task, prompt: Prompt, sample: int) -> Answer:
        with self._budget.call():
            try:
                answer = self._model.answer(task, prompt, sample)
            except XRepoTestError:
                raise
            except Exception as error:
                raise HarnessError(f"{type(self._model).__name__} raised {error!r}") from error
            self._budget.charge(Usage() if isinstance(self._model, ReplayModel) else answer.usage)
        return answer
