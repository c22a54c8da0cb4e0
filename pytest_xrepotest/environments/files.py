"""The files of the repository in a sandbox."""

import shlex
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property

from pytest_xrepotest.protocols import Files, Language, Sandbox
from pytest_xrepotest.store.archives import pack_files, pack_folder
from pytest_xrepotest.store.trees import changes_between


class SandboxFiles(Mapping[str, bytes]):
    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox

    def __getitem__(self, path: str) -> bytes:
        content = self._sandbox.read(f"{self._sandbox.paths.repo}/{path}")
        if content is None:
            raise KeyError(path)
        return content

    def __contains__(self, path: object) -> bool:
        return path in self._paths

    def __iter__(self) -> Iterator[str]:
        return iter(self._paths)

    def __len__(self) -> int:
        return len(self._paths)

    @cached_property
    def _paths(self) -> dict[str, None]:
        # Through a file, since a long log loses its middle.
        listing = f"{self._sandbox.paths.stage}/listing"
        self._sandbox.build(f"find . -type f -print0 >{listing}")
        found = (self._sandbox.read(listing) or b"").decode(errors="replace").split("\0")[:-1]
        return dict.fromkeys(sorted(path.removeprefix("./") for path in found))


def remove_files(sandbox: Sandbox, paths: Iterable[str]) -> None:
    """Unlike with `write`, a reset does not undo this. The paths are relative to the repository."""
    listing = f"{sandbox.paths.stage}/unwanted"
    sandbox.write({listing: "".join(f"./{path}\0" for path in paths).encode(errors="surrogateescape")})
    sandbox.build(f"xargs -0 rm -rf -- <{shlex.quote(listing)}")


def change_repository(sandbox: Sandbox, old: Files, new: Files) -> None:
    """For good."""
    if changes := changes_between(old, new):
        remove_files(sandbox, changes)
        sandbox.unpack(pack_files({path: new[path] for path in changes if path in new}), sandbox.paths.repo)


def add_drivers(sandbox: Sandbox, language: Language) -> None:
    if language.drivers:
        sandbox.unpack(pack_folder(language.drivers), sandbox.paths.tools)


def remove_test_cases(sandbox: Sandbox, language: Language, files: Files) -> None:
    """Take the test cases out for good. Fixtures, helpers and settings stay."""
    left = language.support.without_cases(files) if language.support else {}
    if gone := [path for path, content in left.items() if content is None]:
        remove_files(sandbox, gone)
    if kept := {path: content for path, content in left.items() if content is not None}:
        sandbox.unpack(pack_files(kept), sandbox.paths.repo)
