"""Repositories that are folders on this machine. They are only ever read."""

import hashlib
import tempfile
import threading
from collections.abc import Collection
from pathlib import Path

from pytest_xrepotest.environments.origins import origin_of
from pytest_xrepotest.environments.privacy import hint, private_files_of
from pytest_xrepotest.errors import HarnessError, UsageError
from pytest_xrepotest.records import Task
from pytest_xrepotest.store.archives import pack_folder

_Key = tuple[Path | None, tuple[str, ...] | None]


class RepositoryFolders:
    """Each is copied on first use, so that an edit during a run cannot give two tasks two versions."""

    def __init__(self, private: Collection[Path] = ()) -> None:
        """`private` paths hold answers, results or keys, and stay out even if a repository holds them."""
        self._private = {path.resolve() for path in private}
        self._lock = threading.Lock()
        # It has no name on disk, so even a killed run leaves nothing behind.
        self._copies = tempfile.TemporaryFile()  # noqa: SIM115
        self._known: dict[_Key, tuple[str, int, int]] = {}
        self._left_out: dict[_Key, set[str]] = {}

    def hide(self, paths: Collection[Path]) -> None:
        """Add to the private paths, before any repository is read."""
        self._private |= {path.resolve() for path in paths}

    def digest(self, task: Task) -> str:
        if task.repository_in_image:
            return "in the image"
        with self._lock:
            return self._copy(task)[0]

    def archive(self, task: Task) -> bytes:
        with self._lock:
            _, offset, size = self._copy(task)
            self._copies.seek(offset)
            return self._copies.read(size)

    def attachment(self, task: Task, name: str) -> bytes:
        if name not in task.attachments:
            raise HarnessError(f"task {task.task_id} has no {name}; get tasks from load_tasks")
        try:
            return task.attachments[name]()
        except (OSError, UsageError) as error:
            raise HarnessError(f"cannot get the {name} of task {task.task_id}: {error}") from error

    def explained(self, task: Task, fault: str) -> str:
        """The message of a repository that does not build, with what its copy lacks added to the first line."""
        first, *log = fault.split("\n", 1)
        added = hint(self._left_out.get(_key_of(task), ()), fault)
        return "\n".join([first.rstrip(".:") + added, *log]) if added else fault

    def close(self) -> None:
        with self._lock:
            self._copies.close()

    def _copy(self, task: Task) -> tuple[str, int, int]:
        folder = task.repository_folder
        if folder is None:
            raise HarnessError(f"task {task.task_id} has no repository folder; get tasks from load_tasks")
        if self._copies.closed:
            raise HarnessError("the judge was closed")
        if (key := _key_of(task)) not in self._known:
            try:
                self._left_out[key], top = private_files_of(task), folder.resolve()
                archive = pack_folder(top, leave_out={*self._private, *map(top.joinpath, self._left_out[key])})
                offset = self._copies.seek(0, 2)
                self._copies.write(archive)
                self._copies.flush()
            except OSError as error:
                raise HarnessError(f"cannot copy the repository {folder}: {error}") from error
            self._known[key] = hashlib.sha256(archive).hexdigest(), offset, len(archive)
        return self._known[key]


def _key_of(task: Task) -> _Key:
    setup = origin_of(task).setup
    return task.repository_folder, setup.keep_ignored if setup else None
