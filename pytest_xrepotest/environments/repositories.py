"""The content of repositories. A user's folders are only ever read."""

import hashlib
import tempfile
import threading
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from pytest_xrepotest.environments.origins import NO_ORIGIN, Origin, origin_of
from pytest_xrepotest.environments.privacy import hint, private_files
from pytest_xrepotest.errors import HarnessError, UsageError
from pytest_xrepotest.protocols import Files, Repositories
from pytest_xrepotest.records import Task
from pytest_xrepotest.store.archives import pack_folder, unpack_files

_Key = tuple[Path, tuple[str, ...] | None]
_IN_IMAGE = "in the image"


@dataclass(frozen=True)
class Repository:
    """What a sandbox is opened for: a task's repository, or any folder."""

    name: str
    origin: Origin
    digest: str
    #: None if the repository comes with its image.
    archive: Callable[[], bytes] | None

    @classmethod
    def of(cls, task: Task, repositories: Repositories) -> "Repository":
        if task.repository_in_image:
            return cls(task.repository, NO_ORIGIN, _IN_IMAGE, None)
        return cls(task.repository, origin_of(task), repositories.digest(task), partial(repositories.archive, task))


class BaseRepositories(Repositories):
    """What is the same wherever the archives come from."""

    def __init__(self) -> None:
        self._latest: tuple[str, Files] = "", {}
        self._left_out: dict[_Key, set[str]] = {}

    def files(self, task: Task) -> Files:
        # Tasks come repository by repository, so the latest is worth keeping.
        if (latest := self._latest)[0] != self.digest(task):
            latest = self._latest = self.digest(task), unpack_files(self.archive(task))
        return latest[1]

    def private_files(self, task: Task) -> set[str]:
        return self._private_in(task.repository_folder, origin_of(task)) if task.repository_folder else set()

    def _private_in(self, folder: Path, origin: Origin) -> set[str]:
        if (key := _key(folder, origin)) not in self._left_out:
            self._left_out[key] = private_files(folder, origin.setup)
        return self._left_out[key]


class RepositoryFolders(BaseRepositories):
    """Each is copied on first use, so that an edit during a run cannot give two tasks two versions."""

    def __init__(self, private: Collection[Path] = ()) -> None:
        """`private` paths hold answers, results or keys, and stay out even if a repository holds them."""
        super().__init__()
        self._private = {path.resolve() for path in private}
        self._lock = threading.Lock()
        # It has no name on disk, so even a killed run leaves nothing behind.
        self._copies = tempfile.TemporaryFile()  # noqa: SIM115
        self._known: dict[tuple[_Key, tuple[Path, ...]], tuple[str, int, int]] = {}

    def hide(self, paths: Collection[Path]) -> None:
        """Add to the private paths, before any repository is read."""
        self._private |= {path.resolve() for path in paths}

    def in_folder(self, name: str, folder: Path, origin: Origin = NO_ORIGIN) -> Repository:
        """For a folder that is no task's."""
        digest, offset, size = self._copy(folder, origin)
        return Repository(name, origin, digest, partial(self._read, offset, size))

    def digest(self, task: Task) -> str:
        return _IN_IMAGE if task.repository_in_image else self._copy_for(task)[0]

    def archive(self, task: Task) -> bytes:
        return self._read(*self._copy_for(task)[1:])

    def attachment(self, task: Task, name: str) -> bytes:
        if name not in task.attachments:
            raise HarnessError(f"task {task.task_id} has no {name}; get tasks from load_tasks")
        try:
            return task.attachments[name]()
        except (OSError, UsageError) as error:
            raise HarnessError(f"cannot get the {name} of task {task.task_id}: {error}") from error

    def explained(self, task: Task, fault: str) -> str:
        """Add the names of the private files to the first line of a message on why a repository does not build."""
        first, *log = fault.split("\n", 1)
        known = task.repository_folder and self._left_out.get(_key(task.repository_folder, origin_of(task)))
        added = hint(known or (), fault)
        return "\n".join([first.rstrip(".:") + added, *log]) if added else fault

    def close(self) -> None:
        with self._lock:
            self._copies.close()

    def _read(self, offset: int, size: int) -> bytes:
        with self._lock:
            self._copies.seek(offset)
            return self._copies.read(size)

    def _copy_for(self, task: Task) -> tuple[str, int, int]:
        return self._copy(_folder_of(task), origin_of(task), task.hidden_files)

    def _copy(self, folder: Path, origin: Origin, hidden: tuple[Path, ...] = ()) -> tuple[str, int, int]:
        """The digest of a folder's archive, and the archive's offset and size among the copies."""
        with self._lock:
            if self._copies.closed:
                raise HarnessError("the judge was closed")
            if (key := (_key(folder, origin), hidden)) not in self._known:
                try:
                    top, private = folder.resolve(), self._private_in(folder, origin)
                    archive = pack_folder(top, leave_out={*self._private, *hidden, *map(top.joinpath, private)})
                    offset = self._copies.seek(0, 2)
                    self._copies.write(archive)
                    self._copies.flush()
                except OSError as error:
                    raise HarnessError(f"cannot copy the repository {folder}: {error}") from error
                self._known[key] = hashlib.sha256(archive).hexdigest(), offset, len(archive)
            return self._known[key]


def _folder_of(task: Task) -> Path:
    if task.repository_folder is None:
        raise HarnessError(f"task {task.task_id} has no repository folder; get tasks from load_tasks")
    return task.repository_folder


def _key(folder: Path, origin: Origin) -> _Key:
    return folder, origin.setup.keep_ignored if origin.setup else None
