"""Gets answers from a run's own files, the cache or the model, within the budget."""

import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timezone

from pytest_xrepotest.errors import HarnessError, XRepoTestError
from pytest_xrepotest.models.endpoint import EndpointModel
from pytest_xrepotest.models.replay import ReplayModel
from pytest_xrepotest.protocols import Model
from pytest_xrepotest.records import Answer, Prompt, Task, Usage
from pytest_xrepotest.settings import Settings
from pytest_xrepotest.store.cache import cache_in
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


@dataclass
class Reuse:
    """The answers that a run took from the cache or from its own files."""

    count: int = 0
    #: When the oldest and the newest were paid for.
    span: tuple[datetime, datetime] | None = None

    def add(self, paid: datetime) -> None:
        self.count += 1
        self.span = (min(paid, self.span[0]), max(paid, self.span[1])) if self.span else (paid, paid)

    def line(self) -> str:
        times = dict.fromkeys(f"{each.astimezone():%Y-%m-%d %H:%M}" for each in self.span or ())
        answers = f"{self.count} stored answer{'s' * (self.count != 1)}"
        return f"reused {answers} from {' to '.join(times)}, without a call; --xrepotest-fresh asks again"


def is_reusable(answer: Answer) -> bool:
    """A prompt that did not fit cost nothing, and may fit a server that was set up anew."""
    return answer.limit != "context_exceeded"


class Answers:
    def __init__(self, model: Model, settings: Settings, budget: Budget) -> None:
        self._model = model
        self._settings = settings
        self._cache = cache_in(settings.cache if model.cacheable else None)
        self._budget = budget
        self._lock = threading.Lock()
        self.reuse = Reuse()

    def get(
        self, task: Task, prompt: Prompt, sample: int, save: Callable[[Answer], None], stored: Answer | None = None
    ) -> Answer:
        """`stored` is in the run's own file already. `save` gets any other, even when the cache's disk is full."""
        if stored and is_reusable(stored) and not self._settings.fresh:
            return self._reused(stored)
        if kept := self.cached(task, prompt, sample):
            save(kept)
            return self._reused(kept)
        answer = self._ask(task, prompt, sample)
        try:
            if is_reusable(answer):
                self._keep(self._key(self._model.identity, task, prompt, sample), answer)
        finally:
            save(answer)
        return answer

    def cached(self, task: Task, prompt: Prompt, sample: int) -> Answer | None:
        identities = [self._model.identity]
        # Version 0.1.0 had the secrets of the request in its key. It cannot tell whose an entry with routing is.
        if isinstance(self._model, EndpointModel) and "routing" not in self._model.identity:
            identities.append(self._model.first_identity)
        for key in () if self._settings.fresh else (self._key(each, task, prompt, sample) for each in identities):
            if (kept := self._cache.get("answers", key)) and is_reusable(answer := Answer.model_validate_json(kept)):
                return dated(answer, self._cache.written("answers", key))
        return None

    def _key(self, identity: Mapping[str, object], task: Task, prompt: Prompt, sample: int) -> str:
        """The task is in it so that two tasks with one prompt cannot race to fill one entry."""
        label = [self._settings.label] if self._settings.label else []
        return digest(dict(identity), prompt.system, prompt.user, sample, task.language, task.task_id, *label)

    def _keep(self, key: str, answer: Answer) -> None:
        # The folder that held the earlier one may be gone, which makes this its only copy.
        if earlier := self._cache.get("answers", key):
            self._cache.put("replaced-answers", digest(key, earlier), earlier)
        self._cache.put("answers", key, answer.model_dump_json())

    def _reused(self, answer: Answer) -> Answer:
        with self._lock:
            self.reuse.add(answer.answered_at or datetime.now(timezone.utc))
        return answer

    def _ask(self, task: Task, prompt: Prompt, sample: int) -> Answer:
        with self._budget.call():
            try:
                answer = self._model.answer(task, prompt, sample)
            except XRepoTestError as error:
                if isinstance(error, HarnessError) and isinstance(error.usage, Usage) and error.usage.total_tokens:
                    self._budget.charge(error.usage)
                raise
            except Exception as error:
                raise HarnessError(f"{type(self._model).__name__} raised {error!r}") from error
            self._budget.charge(Usage() if isinstance(self._model, ReplayModel) else answer.usage)
        return dated(answer, time.time()) if self._model.cacheable else answer


def dated(answer: Answer, seconds: float) -> Answer:
    """With this time, unless it has one."""
    paid = answer.answered_at or datetime.fromtimestamp(int(seconds), timezone.utc)
    return answer.model_copy(update={"answered_at": paid})
