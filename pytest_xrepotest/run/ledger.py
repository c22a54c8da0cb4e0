"""This run's results: each item is judged once, and a run that only fails is noticed early."""

import re
import threading
from collections.abc import Collection

from pytest_xrepotest.records import Outcome, Verdict
from pytest_xrepotest.run.rows import Result
from pytest_xrepotest.run.selection import Item

_SAME_FAILURES_TO_STOP = 5
#: One broken repository says nothing about the others.
_REPOSITORIES_TO_STOP = 3


class Ledger:
    def __init__(self, items: Collection[Item]) -> None:
        self._repositories = len({_repository(item) for item in items})
        self._changed = threading.Condition()
        self._judging: dict[str, str] = {}
        self._streak: list[Item] = []
        self._streak_cause = ""
        self.results: dict[str, Result] = {}

    def claim(self, name: str, worker: str) -> Verdict | None:
        """The item's verdict if it has or is about to get one. Otherwise `worker` must now judge it."""
        with self._changed:
            self._changed.wait_for(lambda: self._judging.get(name, worker) == worker)
            if name in self.results:
                return self.results[name].verdict
            self._judging[name] = worker
            return None

    def release(self, worker: str) -> None:
        with self._changed:
            self._judging = {name: owner for name, owner in self._judging.items() if owner != worker}
            self._changed.notify_all()

    def record(self, item: Item, result: Result, *, general: bool) -> str | None:
        """Return why the run should stop, if it should. A `general` fault does not come from the task."""
        with self._changed:
            self.results[item.name] = result
            self._judging.pop(item.name, None)
            self._changed.notify_all()
            if result.verdict.outcome is Outcome.NO_CODE:
                return None  # It needed no sandbox, so it does not show that sandboxes work.
            failed = result.verdict.outcome is Outcome.HARNESS_ERROR
            cause = re.sub(r"\S*\d\S*", "", result.verdict.reason.replace(item.entry.repository, "")) if failed else ""
            self._streak = [*self._streak, item] if failed and cause == self._streak_cause else [item] * failed
            self._streak_cause = cause
            spread = len(set(map(_repository, self._streak))) >= min(_REPOSITORIES_TO_STOP, self._repositories)
            if len(self._streak) >= _SAME_FAILURES_TO_STOP and (general or spread):
                return f"{len(self._streak)} tasks in a row failed the same way: {result.verdict.reason}"
            return None


def _repository(item: Item) -> tuple[str, str]:
    return item.entry.language, item.entry.repository
