"""Says what each worker judges next: every answer once, and no answer before its repository's control test."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from pytest_xrepotest.errors import Halted
from pytest_xrepotest.judge.faults import probes
from pytest_xrepotest.run.calls import CallLoop
from pytest_xrepotest.tasks.selection import Item


class Claim(NamedTuple):
    """What one worker is doing."""

    item: str
    #: If there are any, it runs the control test of the item's repository on these items.
    probes: tuple[str, ...] = ()


class Schedule:
    """Safe across threads."""

    def __init__(
        self, items: Mapping[str, Item], to_judge: Collection[str], calls: CallLoop, *, has_baselines: bool = False
    ) -> None:
        """With baselines, a repository's first answer and a task's first answer are judged with no other of theirs."""
        self._has_baselines = has_baselines
        #: The repositories and the tasks that have had such an answer.
        self._begun: set[object] = set()
        self._items, self._calls, self._changed = items, calls, calls.changed
        self._by_repository: dict[str, list[Item]] = {}
        for item in map(items.__getitem__, to_judge):
            self._by_repository.setdefault(item.entry.repository_key, []).append(item)
        #: Why each repository that had its control test is unrunnable, or "" if it is not.
        self.faults: dict[str, str] = {}
        self.claims: dict[str, Claim] = {}
        #: Items that fell short, while it is open whether they get another round.
        self._held: set[str] = set()
        #: Items whose first answer was taken and that nobody is judging: in a later round, or a lost worker's.
        self._returned: dict[str, None] = {}
        self._ended: set[str] = set()

    def claim(self, name: str, worker: str) -> Claim | None:
        """Wait for something that `worker` can do, or return None once the item has ended."""
        with self._changed:
            self.release(worker)
            if name not in self._ended:
                self._calls.want(name, worker)
            while name not in self._ended:
                if self._calls.is_halted:
                    raise Halted
                choices = [name]
                if name in self._held or name in self._returned or self._is_claimed(name):
                    # The wait can be long, and can depend on the other items' verdicts.
                    choices += [*self._returned, *self._calls.ahead_of(worker), *self._calls.ahead()]
                if claim := next(filter(None, map(self._offer, choices)), None):
                    self._returned.pop(claim.item, None)
                    self.claims[worker] = claim
                    return claim
                self._changed.wait()
            return None

    def release(self, worker: str) -> None:
        """The worker is done with its claim. If that left the item as it was, another may take it."""
        with self._changed:
            claim = self.claims.pop(worker, None)
            if claim and not claim.probes:
                self._begun |= self._baselines(claim.item)
                if claim.item not in self._ended and claim.item not in self._held:
                    self._returned[claim.item] = None
            self._changed.notify_all()

    def hold(self, name: str) -> None:
        with self._changed:
            self._held.add(name)

    def ask_again(self, name: str) -> None:
        with self._changed:
            self._held.remove(name)
            self._returned[name] = None
            self._calls.ask_again(name)

    def end(self, name: str) -> None:
        with self._changed:
            self._ended.add(name)
            self._held.discard(name)
            self._returned.pop(name, None)
            self._calls.pass_over(name)
            self._changed.notify_all()

    def _offer(self, name: str) -> Claim | None:
        item = self._items[name]
        repository = item.entry.repository_key
        if name in self._held or self._is_claimed(name):
            return None
        unbegun = self._baselines(name) - self._begun
        if unbegun and any(unbegun & self._baselines(each.item) for each in self.claims.values()):
            return None
        if repository in self.faults:
            return Claim(name) if self.faults[repository] or self._calls.has_arrived(name) else None
        if repository in (self._items[each.item].entry.repository_key for each in self.claims.values() if each.probes):
            return None
        tasks = [each.name for each in self._by_repository.get(repository, ()) if each.sample == item.sample]
        return Claim(name, tuple(probes(tasks or [name])))

    def _baselines(self, name: str) -> set[object]:
        entry = self._items[name].entry
        return {entry.repository_key, (entry.language, entry.task_id)} if self._has_baselines else set()

    def _is_claimed(self, name: str) -> bool:
        return any(each.item == name for each in self.claims.values())
