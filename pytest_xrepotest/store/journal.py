"""A run's events, on disk as they happen, until they are merged into the file that they are for."""

import glob
import secrets
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

from filelock import FileLock, Timeout

from pytest_xrepotest.store.files import storage_faults
from pytest_xrepotest.store.jsonl import Record, encode, read_intact


class Journal:
    """Its lock is held while its run lives. The system frees that however the run ends."""

    def __init__(self, target: Path) -> None:
        self.path = target.with_name(f"{target.name}.{time.time_ns()}-{secrets.token_hex(4)}.journal")
        self._owner = _lock_of(self.path)
        self._writing = threading.Lock()
        with storage_faults(self.path):
            self._owner.acquire()
            self._file = self.path.open("ab", buffering=0)

    def append(self, event: Record) -> None:
        # The leading line break parts this event from a torn one, should a write have failed halfway.
        remaining = memoryview(b"\n" + encode(event))
        with self._writing, storage_faults(self.path):
            while remaining and not self._file.closed:
                remaining = remaining[self._file.write(remaining) :]

    def close(self) -> None:
        with self._writing:
            self._file.close()
        self._owner.release()


def live_journals(target: Path) -> list[Path]:
    return list(filter(_is_live, _journals(target)))


def abandoned_journals(target: Path) -> list[Path]:
    """Oldest first."""
    return [path for path in _journals(target) if not _is_live(path)]


def merge_rows(target: Path, update: Callable[[Iterable[Record]], None]) -> None:
    """Give `update` the rows that ended runs have left, if there are any."""
    with draining(target) as events:
        rows = (event["row"] for event in events if "row" in event)
        if first := next(rows, None):
            update(chain([first], rows))


@contextmanager
def draining(target: Path) -> Iterator[Iterator[Record]]:
    """The events of runs that have ended. Their journals go only if the block that merges them succeeds."""
    journals = abandoned_journals(target)
    yield (event for path in journals for event in read_intact(path))
    for path in journals:
        path.unlink()
        path.with_suffix(".lock").unlink(missing_ok=True)


def _journals(target: Path) -> list[Path]:
    return sorted(target.parent.glob(f"{glob.escape(target.name)}.*.journal"))


def _lock_of(path: Path) -> FileLock:
    return FileLock(path.with_suffix(".lock"), timeout=0, thread_local=False)


def _is_live(path: Path) -> bool:
    try:
        with _lock_of(path):
            return False
    except Timeout:
        return True
