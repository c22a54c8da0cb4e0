"""Folders that hold a task's files, and that appear whole or not at all."""

import tempfile
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock

from pytest_xrepotest.protocols import Files
from pytest_xrepotest.store.files import storage_faults
from pytest_xrepotest.store.folders import user_cache
from pytest_xrepotest.store.trees import write_changes


def write_folder(folder: Path, files: Files) -> None:
    with storage_faults(folder):
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".") as scratch:
            write_changes(Path(scratch, "draft"), files)
            Path(scratch, "draft").rename(folder)


def cached_folder(name: str, fetch: Callable[[], Files]) -> Path:
    """A folder in the user's cache. Of several runs that need it at once, only one fetches its files."""
    folder = user_cache() / name
    if not folder.is_dir():
        with storage_faults(folder):
            folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if not folder.is_dir():
                write_folder(folder, fetch())
    return folder
