"""The one loop of model calls. It keeps a bounded way ahead of those who wait for its answers."""

import bisect
import itertools
import threading
from collections.abc import Callable, Sequence

from pytest_xrepotest.errors import BudgetSpent, Halted, RunRefused, StorageError, UsageError
from pytest_xrepotest.records import Answer
from pytest_xrepotest.store.spool import Spool, Spooled


class CallLoop:
    """Asks for the answers of the items in `order` on `threads` threads, at most `window` beyond those taken.

    Each taker works through its own stretch of the order, so the window is shared out among them.
    """

    def __init__(self, order: Sequence[str], ask: Callable[[str], Answer], threads: int, window: int) -> None:
        self._order, self._ask, self._threads, self._window = order, ask, min(threads, len(order)), window
        self._positions = {name: position for position, name in enumerate(order)}
        self._untaken = list(range(len(order)))
        self._cursors: dict[str, int] = {}
        #: Asked for before all that is merely ahead, in this order.
        self._urgent: dict[str, None] = {}
        self._in_flight: set[str] = set()
        self._spool = Spool()
        self._arrived: dict[str, Spooled[Answer] | Exception] = {}
        lock = threading.RLock()
        #: Guards all of this, and is notified when an answer arrives or the loop halts.
        self.changed = threading.Condition(lock)
        #: Wakes one idle thread, which wakes the next if it finds work. There can be hundreds.
        self._may_have_work = threading.Condition(lock)
        self.is_halted = False
        #: Why the run ends early, if it does.
        self.stop_reason: str | None = None

    def __contains__(self, name: str) -> bool:
        return name in self._positions

    def start(self) -> None:
        # Daemons, so that Ctrl-C need not wait for a reply that takes minutes.
        for _ in range(self._threads):
            threading.Thread(target=self._work, name="xrepotest-model", daemon=True).start()

    def want(self, name: str, taker: str) -> None:
        """Ask for this answer next, and then for those that follow it."""
        with self.changed:
            self._cursors[taker] = self._positions[name]
            if name not in self._arrived and name not in self._in_flight:
                self._urgent[name] = None
            self._may_have_work.notify()

    def ask_again(self, name: str) -> None:
        with self.changed:
            del self._arrived[name]
            self._urgent[name] = None
            self._may_have_work.notify()

    def has_arrived(self, name: str) -> bool:
        return name in self._arrived

    def take(self, name: str) -> Answer:
        """Wait for an item's latest answer, or raise what asking for it raised. It can be taken again."""
        with self.changed:
            self.changed.wait_for(lambda: name in self._arrived or self.is_halted)
            self.pass_over(name)
            arrived = self._arrived.get(name, Halted())
        if isinstance(arrived, Exception):
            raise arrived
        return arrived.get()

    def pass_over(self, name: str) -> None:
        """Make room in the window."""
        with self.changed:
            at = bisect.bisect_left(self._untaken, self._positions[name])
            if self._untaken[at : at + 1] == [self._positions[name]]:
                del self._untaken[at]
                self._may_have_work.notify()
                # The window has moved, perhaps over answers that have arrived.
                self.changed.notify_all()

    def ahead(self) -> list[str]:
        """The items in the window."""
        stretches = map(self._untaken_from, self._cursors.values() or [0])
        return list(dict.fromkeys(itertools.chain.from_iterable(zip(*stretches, strict=True))))[: self._window]

    def ahead_of(self, taker: str) -> list[str]:
        return self._untaken_from(self._cursors[taker])

    def forget(self, taker: str) -> None:
        with self.changed:
            self._cursors.pop(taker, None)
            self._may_have_work.notify()

    def halt(self, reason: str | None = None, grace: float = 0) -> None:
        """Start no more calls, and give those in flight `grace` seconds to end."""
        with self.changed:
            if not self.is_halted:
                self.stop_reason = reason or self.stop_reason
            self.is_halted = True
            self._may_have_work.notify_all()
            self.changed.notify_all()
            self.changed.wait_for(lambda: not self._in_flight, grace)

    def _work(self) -> None:
        while name := self._claim():
            arrived: Spooled[Answer] | Exception
            try:
                arrived = self._spool.put(self._ask(name))
            except (RunRefused, StorageError, UsageError) as error:
                self.halt(str(error))
                arrived = Halted()
            except Exception as error:
                arrived = error
            with self.changed:
                if isinstance(arrived, BudgetSpent):
                    self.stop_reason = self.stop_reason or str(arrived)
                self._arrived[name] = arrived
                self._in_flight.remove(name)
                self.changed.notify_all()

    def _claim(self) -> str | None:
        with self.changed:
            while not self.is_halted:
                for name in self._urgent or self.ahead():
                    if name not in self._arrived and name not in self._in_flight:
                        self._urgent.pop(name, None)
                        self._in_flight.add(name)
                        self._may_have_work.notify()
                        return name
                self._may_have_work.wait()
        return None

    def _untaken_from(self, cursor: int) -> list[str]:
        """It goes on from the start, since a worker may wait for items that no other has come to yet."""
        at = bisect.bisect_left(self._untaken, cursor)
        positions = self._untaken[at : at + self._window] + self._untaken[: min(at, self._window)]
        return [self._order[each] for each in positions[: self._window]]
