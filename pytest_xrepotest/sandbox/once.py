"""Makes each slow thing, such as an image, once for all threads."""

import threading
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from pytest_xrepotest.errors import InstallFailed

#: After an install's first, second and later failures, in seconds. The last one repeats.
RETRY_WAITS = (0.0, 30.0, 120.0, 600.0)
_Made = TypeVar("_Made")


@dataclass
class _Entry(Generic[_Made]):
    lock: threading.Lock = field(default_factory=threading.Lock)
    made: _Made | None = None
    fault: str = ""
    failures: int = 0
    retry_at: float = 0.0


class OncePerKey(Generic[_Made]):
    """A thread waits only for the thing that it asked for."""

    def __init__(self, *, retries: bool = False) -> None:
        """With `retries`, a failed install is tried again later: a log does not say whether its cause will pass."""
        self._waits = RETRY_WAITS if retries else (float("inf"),)
        self._entries: dict[Hashable, _Entry[_Made]] = {}

    def made(self) -> list[_Made]:
        return [entry.made for entry in self._entries.values() if entry.made is not None]

    def get(self, key: Hashable, make: Callable[[], _Made]) -> _Made:
        """If an install fails, the threads that waited for it get the same error."""
        asked_at = time.monotonic()
        entry = self._entries.setdefault(key, _Entry())
        with entry.lock:
            if entry.made is None:
                if entry.failures and asked_at < entry.retry_at:
                    raise InstallFailed(entry.fault)
                try:
                    entry.made = make()
                except InstallFailed as error:
                    entry.retry_at = time.monotonic() + self._waits[min(entry.failures, len(self._waits) - 1)]
                    entry.fault, entry.failures = str(error), entry.failures + 1
                    raise
            return entry.made
