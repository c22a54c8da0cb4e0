"""One of TestSuiteBench's datasets: a folder, or `hf://REPOSITORY[@REVISION]`."""

import hashlib
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from pytest_xrepotest.benchmarks.suite.options import HUB
from pytest_xrepotest.errors import BadArchive, UsageError
from pytest_xrepotest.store.hub import Dataset
from pytest_xrepotest.store.untrusted import inner_path


class DatasetFiles:
    def __init__(self, location: str, progress: Callable[[str], None]) -> None:
        self._location, self._progress = location, progress
        self._folder = None if location.startswith(HUB) else Path(location)
        if self._folder and not self._folder.is_dir():
            raise UsageError(f"{location} is neither a folder nor {HUB}REPOSITORY")

    def file(self, name: str) -> Path:
        """The path of a file, which is downloaded now if need be."""
        if self._folder is None:
            return self._dataset.checked_file(self._inner(name))
        if not (path := self._folder / self._inner(name)).is_file():
            raise UsageError(f"{self._folder} lacks {name}")
        return path

    def read(self, name: str) -> bytes:
        return self.file(name).read_bytes()

    def size(self, name: str) -> int | None:
        """The size of a file in a local folder. It is None for a missing file, and for a dataset on the hub."""
        path = self._folder and self._folder / self._inner(name)
        return path.stat().st_size if path and path.is_file() else None

    def version(self, name: str, *, cheaply: bool = False) -> str | None:
        """A text that changes with the file, without a download. With `cheaply`, a local file's size stands for it."""
        if self._folder is None:
            return self._dataset.commit(name)
        size = self.size(name)
        return str(size) if cheaply or size is None else hashlib.sha256(self.read(name)).hexdigest()

    @cached_property
    def _dataset(self) -> Dataset:
        repository, _, revision = self._location.removeprefix(HUB).partition("@")
        if not repository.strip("/"):
            raise UsageError(f"{self._location} names no repository")
        return Dataset(self._progress, repository.strip("/"), revision or None, remembered=False)

    def _inner(self, name: str) -> str:
        try:
            return inner_path(name)
        except BadArchive as error:
            raise UsageError(f"{name!r} is no path inside {self._location}") from error
