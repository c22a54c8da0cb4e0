"""Keeps a large run's texts out of memory until they are needed."""

import pickle
import tempfile
import threading
import weakref
from collections.abc import Iterable, Iterator, MutableMapping
from contextlib import suppress
from typing import IO, Generic, TypeVar, cast

from pytest_xrepotest.store.folders import user_cache

#: A spool's first bytes stay in memory, so that most runs never need its file.
IN_MEMORY_BYTES = 4 * 1024 * 1024
_Key = TypeVar("_Key")
_Value = TypeVar("_Value")


class Spooled(Generic[_Value]):
    __slots__ = ("_place", "_spool")

    def __init__(self, spool: "Spool", place: bytes | tuple[int, int]) -> None:
        self._spool = spool
        self._place = place

    def get(self) -> _Value:
        """A new copy each time."""
        return cast(_Value, pickle.loads(self._spool.read(self._place)))


class Spool:
    """Its file has no name, so even a killed run leaves nothing behind. Safe across threads."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._room = IN_MEMORY_BYTES
        self._file: IO[bytes] | None = None

    def put(self, value: _Value) -> Spooled[_Value]:
        content = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
        with self._lock:
            self._room -= len(content)
            # Without room on the disk, memory has to do.
            with suppress(OSError):
                if self._room < 0:
                    file = self._opened()
                    offset = file.seek(0, 2)
                    if file.write(content) == len(content):
                        return Spooled(self, (offset, len(content)))
        return Spooled(self, content)

    def read(self, place: bytes | tuple[int, int]) -> bytes:
        if isinstance(place, bytes):
            return place
        with self._lock:
            self._opened().seek(place[0])
            return self._opened().read(place[1])

    def _opened(self) -> IO[bytes]:
        if self._file is None:
            # Not in the temporary folder, which is memory on many systems.
            user_cache().mkdir(parents=True, exist_ok=True)
            self._file = tempfile.TemporaryFile(buffering=0, dir=user_cache())  # noqa: SIM115
            weakref.finalize(self, self._file.close)
        return self._file


class SpooledDict(MutableMapping[_Key, _Value]):
    """A value is a copy, so a change to it must be stored again."""

    def __init__(self, items: Iterable[tuple[_Key, _Value]] = ()) -> None:
        self._spool = Spool()
        self._values = {key: self._spool.put(value) for key, value in items}

    def __getitem__(self, key: _Key) -> _Value:
        return self._values[key].get()

    def __setitem__(self, key: _Key, value: _Value) -> None:
        self._values[key] = self._spool.put(value)

    def __delitem__(self, key: _Key) -> None:
        del self._values[key]

    def __contains__(self, key: object) -> bool:
        return key in self._values

    def __iter__(self) -> Iterator[_Key]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)
