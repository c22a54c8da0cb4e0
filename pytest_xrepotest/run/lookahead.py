"""Keeps model calls a bounded way ahead of those who wait for them."""

import itertools
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Generic, TypeVar

from pytest_xrepotest.store.shelf import Shelf, Shelved

_Value = TypeVar("_Value")


class Halted(Exception):
    """The value will never come."""


class Lookahead(Generic[_Value]):
    """Makes the values of `order` on `threads` threads, at most `window` beyond those that were taken.

    Each taker works through its own stretch of the order, so the window is shared out among them.
    """

    def __init__(self, order: Sequence[str], make: Callable[[str], _Value], threads: int, window: int) -> None:
        self._order = order
        self._positions = {name: position for position, name in enumerate(order)}
        self._make = make
        self._window = window
        self._changed = threading.Condition()
        self._cursors: dict[str, int] = {}
        self._awaited: list[str] = []
        self._started: set[str] = set()
        self._taken: set[str] = set()
        self._shelf = Shelf()
        self._made: dict[str, Shelved[_Value] | Exception] = {}
        self._halted = False
        self._threads = min(threads, len(order))

    def start(self) -> None:
        # Daemons, so that Ctrl-C need not wait for a reply that takes minutes.
        for _ in range(self._threads):
            threading.Thread(target=self._work, name="xrepotest-model", daemon=True).start()

    def take(self, name: str, taker: str) -> _Value:
        """Wait for a value, or raise what making it raised."""
        with self._changed:
            self._cursors[taker] = self._positions[name]
            self._awaited.append(name)
            self._changed.notify_all()
            self._changed.wait_for(lambda: name in self._made or self._halted)
            self._awaited.remove(name)
            if name not in self._made:
                raise Halted
            self._taken.add(name)
            self._changed.notify_all()
            made = self._made[name]
        if isinstance(made, Exception):
            raise made
        return made.get()

    def forget(self, taker: str) -> None:
        with self._changed:
            self._cursors.pop(taker, None)

    def halt(self, grace: float = 0) -> None:
        """Start nothing more, and give what has started `grace` seconds to end."""
        with self._changed:
            self._halted = True
            self._changed.notify_all()
            self._changed.wait_for(lambda: len(self._made) == len(self._started), grace)

    def _work(self) -> None:
        while name := self._claim():
            made: Shelved[_Value] | Exception
            try:
                made = self._shelf.put(self._make(name))
            except Exception as error:
                made = error
            with self._changed:
                self._made[name] = made
                self._changed.notify_all()

    def _claim(self) -> str | None:
        with self._changed:
            while not self._halted and len(self._started) < len(self._order):
                due = itertools.chain(self._awaited, self._ahead())
                if name := next((each for each in due if each not in self._started), None):
                    self._started.add(name)
                    return name
                self._changed.wait()
        return None

    def _ahead(self) -> Iterator[str]:
        stretches = [self._untaken_from(cursor) for cursor in self._cursors.values() or [0]]
        seen: set[str] = set()
        for name in itertools.chain.from_iterable(itertools.zip_longest(*stretches)):
            if len(seen) == self._window:
                return
            if name and name not in seen:
                seen.add(name)
                yield name

    def _untaken_from(self, cursor: int) -> Iterator[str]:
        return (name for at in range(cursor, len(self._order)) if (name := self._order[at]) not in self._taken)
