"""A run's events, on disk as they happen, until they are merged into the result files."""

import json
import secrets
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from pytest_xrepotest.store.files import storage_faults
from pytest_xrepotest.store.jsonl import Record, encode

_PATTERN = "journal-*.jsonl"


class Journal:
    """Its lock is held while its run lives. The system frees that however the run ends."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / f"journal-{time.time_ns()}-{secrets.token_hex(4)}.jsonl"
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


def abandoned_journals(folder: Path) -> list[Path]:
    """Oldest first."""
    return [path for path in sorted(folder.glob(_PATTERN)) if not _is_live(path)]


def has_live_journal(folder: Path) -> bool:
    return any(map(_is_live, folder.glob(_PATTERN)))


def read_events(path: Path) -> Iterator[Record]:
    """A line that a crash or a full disk tore is passed over."""
    with path.open("rb") as file:
        for line in file:
            with suppress(ValueError):
                event = json.loads(line)
                if isinstance(event, dict):
                    yield event


def discard(path: Path) -> None:
    path.unlink()
    path.with_suffix(".lock").unlink(missing_ok=True)


def _lock_of(path: Path) -> FileLock:
    return FileLock(path.with_suffix(".lock"), timeout=0, thread_local=False)


def _is_live(path: Path) -> bool:
    try:
        with _lock_of(path):
            return False
    except Timeout:
        return True
