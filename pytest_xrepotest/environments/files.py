"""The files of the repository in a sandbox."""

from collections.abc import Iterator, Mapping
from functools import cached_property

from pytest_xrepotest.protocols import Sandbox


class SandboxFiles(Mapping[str, bytes]):
    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox

    def __getitem__(self, path: str) -> bytes:
        content = self._sandbox.read(f"{self._sandbox.paths.repo}/{path}")
        if content is None:
            raise KeyError(path)
        return content

    def __iter__(self) -> Iterator[str]:
        return iter(self._paths)

    def __len__(self) -> int:
        return len(self._paths)

    @cached_property
    def _paths(self) -> list[str]:
        # Through a file, since a long log loses its middle.
        listing = f"{self._sandbox.paths.stage}/listing"
        self._sandbox.build(f"find . -type f -print0 >{listing}")
        found = (self._sandbox.read(listing) or b"").decode(errors="replace").split("\0")[:-1]
        return sorted(path.removeprefix("./") for path in found)
