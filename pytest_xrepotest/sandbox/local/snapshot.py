"""Notices and undoes what a test did to a folder, where nothing kept it from doing so."""

import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path


class Snapshot:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._files: dict[Path, tuple[int, int, bytes]] = {}
        self._others: set[Path] = set()

    def take(self) -> None:
        known, self._files, self._others = self._files, {}, set()
        for path, status in _entries(self._folder):
            if not stat.S_ISREG(status.st_mode):
                self._others.add(path)
            elif path in known and known[path][0] == status.st_ctime_ns:
                self._files[path] = known[path]
            else:
                self._files[path] = (status.st_ctime_ns, status.st_mode, path.read_bytes())

    def restore(self) -> bool:
        """Remove new files, and return whether any old one had to be put back."""
        found = dict(_entries(self._folder))
        for path in found.keys() - self._files.keys() - self._others:
            remove(path)
        changed = False
        for path, (changed_at, mode, content) in self._files.items():
            status = found.get(path)
            if status and (
                status.st_ctime_ns == changed_at or (status.st_mode == mode and path.read_bytes() == content)
            ):
                continue
            changed = True
            remove(path)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
            path.chmod(mode)
        return changed


def remove(path: Path) -> None:
    """Whatever it is, and whatever modes a test gave it."""
    with suppress(FileNotFoundError):
        if path.is_symlink() or not path.is_dir():
            path.unlink()
            return
        path.chmod(0o700)
        for _ in _entries(path):
            pass
        shutil.rmtree(path)


def _entries(folder: Path) -> Iterator[tuple[Path, os.stat_result]]:
    """Opens each folder to its owner on the way, should a test have locked it."""
    for path in folder.iterdir():
        status = path.lstat()
        yield path, status
        if stat.S_ISDIR(status.st_mode):
            if status.st_mode & 0o700 != 0o700:
                path.chmod(status.st_mode | 0o700)
            yield from _entries(path)
