"""This run's results: each item is judged once, and a run that only fails is noticed early."""

import re
import threading
from collections.abc import Collection, Sequence
from typing import Literal, TypeVar

from pytest_xrepotest.records import Outcome
from pytest_xrepotest.results.reading import Result
from pytest_xrepotest.store.shelf import ShelvedDict
from pytest_xrepotest.tasks.selection import Item

#: What else a harness error may strike, besides its own item.
Reach = Literal["task", "repository", "run"]

_SAME_FAILURES_TO_STOP = 5
#: One broken repository says nothing about the others.
_REPOSITORIES_TO_STOP = 3
_Item = TypeVar("_Item")


def probes(items: Sequence[_Item]) -> list[_Item]:
    """One task can be broken by itself, so it takes three, far apart, to condemn a repository."""
    return [items[at] for at in sorted({0, len(items) // 2, len(items) - 1})]


class Ledger:
    def __init__(self, items: Collection[Item]) -> None:
        self._repositories: dict[str, list[Item]] = {}
        for item in items:
            self._repositories.setdefault(_repository(item), []).append(item)
        self._repository_faults: dict[str, str] = {}
        #: Guards all of this, and wakes those who wait for a claim to end.
        self.changed = threading.Condition()
        self._judging: dict[str, str] = {}
        self._streak: list[Item] = []
        self._streak_cause = ""
        self.results = ShelvedDict[str, Result]()

    def claim(self, name: str, worker: str) -> bool:
        """False if the item has or is about to get a result. Otherwise `worker` must now give it one."""
        with self.changed:
            self.changed.wait_for(lambda: self._judging.get(name, worker) == worker)
            return self.try_claim(name, worker)

    def try_claim(self, name: str, worker: str) -> bool:
        with self.changed:
            return name not in self.results and self._judging.setdefault(name, worker) == worker

    def claim_repository(self, item: Item, worker: str) -> str | list[str]:
        """Why the item's repository is unrunnable, or "" if it is not. While unknown: the items to try it with."""
        repository = _repository(item)
        with self.changed:
            self.changed.wait_for(lambda: self._judging.get(repository, worker) == worker)
            if repository in self._repository_faults:
                return self._repository_faults[repository]
            self._judging[repository] = worker
        own = [each for each in self._repositories.get(repository, [item]) if each.sample == item.sample]
        return [each.name for each in probes(own)]

    def record_repository(self, item: Item, fault: str | None) -> None:
        """None leaves the question open for the next item."""
        with self.changed:
            if fault is not None:
                self._repository_faults[_repository(item)] = fault
            self._judging.pop(_repository(item), None)
            self.changed.notify_all()

    def fault_of_repository(self, item: Item) -> str | None:
        return self._repository_faults.get(_repository(item))

    def give_up(self, name: str) -> None:
        with self.changed:
            self._judging.pop(name, None)
            self.changed.notify_all()

    def release(self, worker: str) -> None:
        with self.changed:
            self._judging = {name: owner for name, owner in self._judging.items() if owner != worker}
            self.changed.notify_all()

    def record(self, item: Item, result: Result, reach: Reach) -> str | None:
        """Return why the run should stop, if it should."""
        with self.changed:
            self.results[item.name] = result
            self._judging.pop(item.name, None)
            self.changed.notify_all()
            failed = result.verdict.outcome is Outcome.HARNESS_ERROR and reach != "task"
            cause = re.sub(r"\S*\d\S*", "", result.verdict.reason.replace(item.entry.repository, "")) if failed else ""
            self._streak = [*self._streak, item] if failed and cause == self._streak_cause else [item] * failed
            self._streak_cause = cause
            spread = len(set(map(_repository, self._streak))) >= min(_REPOSITORIES_TO_STOP, len(self._repositories))
            if len(self._streak) >= _SAME_FAILURES_TO_STOP and (reach == "run" or spread):
                return f"{len(self._streak)} tasks in a row failed the same way: {result.verdict.reason}"
            return None


def _repository(item: Item) -> str:
    """No item has a slash in its name, so both can be claimed in one table."""
    return f"{item.entry.language}/{item.entry.repository}"
