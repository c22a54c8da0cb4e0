"""What a process would share with its forks, through which one of them could tell the next something."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Any


def descriptors() -> dict[int, str]:
    """Each open one, with what it leads to."""
    found = {}
    for name in os.listdir("/proc/self/fd"):  # noqa: PTH208
        with suppress(OSError):
            found[int(name)] = os.readlink(f"/proc/self/fd/{name}")  # noqa: PTH115
    return found


def holds_more_than(known: Collection[int]) -> bool:
    """Whether there is a thread, shared memory, or an open file other than these, the log and the null device."""
    opened = descriptors()
    usual = (os.devnull, opened.get(1), opened.get(2))
    if any(each not in known and path not in usual for each, path in opened.items()):
        return True
    # OpenBLAS ends its threads before a fork.
    if _threads() > 1:
        if not (child := os.fork()):
            os._exit(0)
        os.waitpid(child, 0)
    return _threads() > 1 or b" rw-s " in Path("/proc/self/maps").read_bytes()


def _threads() -> int:
    return len(os.listdir("/proc/self/task"))  # noqa: PTH208


def silence() -> None:
    opened = descriptors()
    _point_at_null([each for each, path in opened.items() if path in (opened[1], opened[2])])


class Captures:
    """The files that pytest has opened to capture output, and the null device. Each fork needs its own."""

    def __init__(self, config: Any) -> None:
        capturing = getattr(config and config.pluginmanager.get_plugin("capturemanager"), "_global_capturing", None)
        streams = (getattr(capturing, name, None) for name in ("out", "err"))
        self.files = [each.tmpfile.fileno() for each in streams if each and hasattr(each, "targetfd")]
        opened = descriptors()
        self._nulls = [each for each, path in opened.items() if path == os.devnull]
        #: While output is captured, the standard streams lead to those files too.
        self._groups = [
            [file, *(each for each in (1, 2) if opened.get(each) == opened.get(file) != os.devnull)]
            for file in self.files
        ]

    def release(self) -> None:
        _point_at_null(self.files)

    def renew(self) -> None:
        _point_at_null(self._nulls)
        for group in self._groups:
            with tempfile.TemporaryFile(buffering=0) as file:
                _point_at(file.fileno(), group)


def _point_at_null(chosen: list[int]) -> None:
    nowhere = os.open(os.devnull, os.O_RDWR)
    _point_at(nowhere, chosen)
    os.close(nowhere)


def _point_at(opened: int, chosen: list[int]) -> None:
    for each in chosen:
        os.dup2(opened, each, inheritable=each < 3)


class Privacy:
    """Whether other processes of the same user may read this one's memory and take its descriptors."""

    _SET_DUMPABLE = 4

    def __init__(self) -> None:
        self._control: Any = None
        with suppress(ImportError, OSError, AttributeError):
            self._control = __import__("ctypes").CDLL(None).prctl

    def set(self, *, is_private: bool) -> None:
        if self._control:
            self._control(self._SET_DUMPABLE, int(not is_private), 0, 0, 0)
