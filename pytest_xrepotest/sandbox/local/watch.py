"""Takes back the files that a test adds to some folders, and notices any other change."""

import ctypes
import os
import struct
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from pytest_xrepotest.sandbox.limits import DEPENDENCY_FOLDERS
from pytest_xrepotest.store.files import remove

# Closing a file that was open for writing counts, since a write through a memory map has no event of its own.
_ANY_CHANGE = 0x3CE
_NO_FOLLOW = 0x2000000
_EVENT = struct.Struct("iIII")
_DAY_NS = 86400 * 10**9
_DEPENDENCIES = tuple(f"/{name}" for name in DEPENDENCY_FOLDERS)


class Watch:
    def __init__(self, repo: str, scratch: Sequence[str]) -> None:
        """Raises `OSError` where inotify cannot watch them all."""
        self._libc = ctypes.CDLL(None, use_errno=True)
        self._paths: dict[int, str] = {}
        self._known: set[str] = set()
        self._folders: dict[str, tuple[int, int]] = {}
        self._inotify = _checked(self._libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC))
        try:
            self._add(repo, _DEPENDENCIES)
            for folder in scratch:
                self._add(folder, ())
        except BaseException:
            self.close()
            raise

    def remove_additions(self) -> bool:
        """Return whether all is now as it was."""
        changed = self.changes()
        if None in changed or not self._known.isdisjoint(changed):
            return False
        for path in filter(None, changed):
            remove(Path(path))
        # All folders, so that their change times do not tell in which ones the test wrote.
        for folder, times in self._folders.items() if changed else ():
            os.utime(folder, ns=times)
        return True

    def changes(self) -> set[str | None]:
        """The paths that changed since the last call. None stands for events that were lost."""
        changed: set[str | None] = set()
        with suppress(BlockingIOError):
            while events := os.read(self._inotify, 1 << 16):
                start = 0
                while start < len(events):
                    watch, _, _, size = _EVENT.unpack_from(events, start)
                    start += _EVENT.size + size
                    path, name = self._paths.get(watch), os.fsdecode(events[start - size : start].rstrip(b"\0"))
                    changed.add(f"{path}/{name}" if path and name else path)
        return changed

    def close(self) -> None:
        os.close(self._inotify)

    def _add(self, root: str, skipped: tuple[str, ...]) -> None:
        waiting = [(root, True)]
        while waiting:
            path, is_folder = waiting.pop()
            self._known.add(path)
            if path != root and path.endswith(skipped):
                continue
            # Reading a file leaves an access time in the future alone, so a test cannot take notes that way.
            times = (time.time_ns() + _DAY_NS, os.lstat(path).st_mtime_ns)
            with suppress(OSError):
                os.utime(path, ns=times, follow_symlinks=False)
            # Files too, since a folder's watch misses what is done to one under a second name.
            watch = self._libc.inotify_add_watch(self._inotify, os.fsencode(path), _ANY_CHANGE | _NO_FOLLOW)
            self._paths[_checked(watch)] = path
            if is_folder:
                self._folders[path] = times
                waiting += [(entry.path, entry.is_dir(follow_symlinks=False)) for entry in os.scandir(path)]


def _checked(result: int) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result
