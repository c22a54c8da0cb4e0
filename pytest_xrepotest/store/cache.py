"""Answers and verdicts by key, one file each, so that any number of runs can share a folder."""

import hashlib
import threading
import time
from collections import OrderedDict
from pathlib import Path

from pytest_xrepotest.store.files import write_atomically

FORMAT_VERSION = 1


class FolderCache:
    def __init__(self, folder: Path) -> None:
        self._folder = folder / f"v{FORMAT_VERSION}"

    def get(self, kind: str, key: str) -> str | None:
        """An entry that a crash or a bad disk damaged counts as absent."""
        try:
            checksum, _, value = self._path(kind, key).read_bytes().partition(b"\n")
        except OSError:
            return None
        return value.decode() if checksum == _checksum(value) else None

    def put(self, kind: str, key: str, value: str) -> None:
        content = value.encode()
        write_atomically(self._path(kind, key), [_checksum(content), b"\n", content])

    def written(self, kind: str, key: str) -> float:
        """When an entry that exists was put, in seconds."""
        return self._path(kind, key).stat().st_mtime

    def _path(self, kind: str, key: str) -> Path:
        return self._folder / kind / key[:2] / key


class NoCache:
    """Keeps only what is small and the same for every answer, such as which mutants build, and only in memory."""

    def __init__(self) -> None:
        self._kept: dict[str, str] = {}

    def get(self, kind: str, key: str) -> str | None:
        return self._kept.get(key)

    def put(self, kind: str, key: str, value: str) -> None:
        if kind in ("mutants", "controls", "baselines", "inventories"):
            self._kept[key] = value

    def written(self, kind: str, key: str) -> float:
        return time.time()


class RecentCache(NoCache):
    """Also keeps the verdicts that were used last, up to a fixed size."""

    def __init__(self, most_characters: int = 1 << 23) -> None:
        super().__init__()
        self._room = most_characters
        self._verdicts: OrderedDict[str, str] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, kind: str, key: str) -> str | None:
        with self._lock:
            if key in self._verdicts:
                self._verdicts.move_to_end(key)
            return self._verdicts.get(key) or super().get(kind, key)

    def put(self, kind: str, key: str, value: str) -> None:
        super().put(kind, key, value)
        if kind == "verdicts":
            with self._lock:
                self._room += len(self._verdicts.pop(key, "")) - len(value)
                self._verdicts[key] = value
                while self._room < 0:
                    self._room += len(self._verdicts.popitem(last=False)[1])


def cache_in(folder: Path | None) -> FolderCache | NoCache:
    return FolderCache(folder) if folder else NoCache()


def _checksum(content: bytes) -> bytes:
    return hashlib.sha256(content).hexdigest().encode()
