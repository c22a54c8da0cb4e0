"""Repositories that are folders on this machine. They are only ever read."""

import hashlib
from collections.abc import Collection
from pathlib import Path

from pytest_xrepotest.errors import HarnessError
from pytest_xrepotest.records import Task
from pytest_xrepotest.store.archives import pack_folder


class RepositoryFolders:
    def __init__(self, private: Collection[Path] = ()) -> None:
        """`private` paths hold answers, results or keys, and stay out even if a repository holds them."""
        self._private = {path.resolve() for path in private}
        self._digests: dict[Path | None, str] = {}

    def digest(self, task: Task) -> str:
        if task.repository_folder not in self._digests:
            self.archive(task)
        return self._digests[task.repository_folder]

    def archive(self, task: Task) -> bytes:
        folder = task.repository_folder
        if folder is None:
            raise HarnessError(f"task {task.task_id} has no repository folder; get tasks from load_tasks")
        try:
            archive = pack_folder(folder.resolve(), leave_out=self._private)
        except OSError as error:
            raise HarnessError(f"cannot read the repository {folder}: {error}") from error
        content = hashlib.sha256(archive).hexdigest()
        if self._digests.setdefault(folder, content) != content:
            raise HarnessError(f"the repository {folder} changed during the run")
        return archive
