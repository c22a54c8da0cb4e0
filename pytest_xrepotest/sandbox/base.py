"""What every sandbox does the same way."""

from abc import abstractmethod
from collections.abc import Mapping

from pytest_xrepotest.protocols import Sandbox


class BaseSandbox(Sandbox):
    """Remembers what `write` replaced, so that `reset` can put it back."""

    def __init__(self) -> None:
        self._replaced: dict[str, bytes | None] = {}
        self._protected = ""

    def protect(self, path: str) -> None:
        self._protected = path

    def write(self, files: Mapping[str, bytes | None]) -> None:
        for path in files:
            if path not in self._replaced and not path.startswith(f"{self.paths.stage}/"):
                self._replaced[path] = self.read(path)
        self._store(files)

    def reset(self) -> None:
        # Restored files get a new time stamp, or build tools would keep what they made of the replaced ones.
        self._store(self._replaced)
        self._replaced = {}
        self._empty(self.paths.stage, self.paths.out)

    @property
    def _builder_variables(self) -> dict[str, str]:
        return {"HOME": f"{self.paths.cache}/home", "TMPDIR": f"{self.paths.cache}/tmp"}

    @abstractmethod
    def _store(self, files: Mapping[str, bytes | None]) -> None: ...

    @abstractmethod
    def _empty(self, *folders: str) -> None: ...
