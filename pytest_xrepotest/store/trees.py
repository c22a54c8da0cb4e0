"""A file tree is `Files`: bytes by path. What is not a plain file is marked by a subclass of `bytes`."""

import os
import re
import shutil
from collections.abc import Container, Mapping
from pathlib import Path, PurePosixPath

from pytest_xrepotest.errors import NotApplied
from pytest_xrepotest.protocols import Files

#: New content by path. None removes a file.
Changes = Mapping[str, bytes | None]


class Executable(bytes):
    """The content of a file that may be run."""


class Link(bytes):
    """The target of a symbolic link."""


class Folder(bytes):
    """Has no content. Only a tree that must keep its empty folders lists any."""


def is_file(content: bytes) -> bool:
    return not isinstance(content, Link | Folder)


def below(tree: Files, folder: str) -> Files:
    return {path[len(folder) + 1 :]: content for path, content in tree.items() if path.startswith(f"{folder}/")}


def without(tree: Files, *paths: str) -> Files:
    """Those files or folders are left out."""
    folders = tuple(f"{path}/" for path in paths)
    return {path: content for path, content in tree.items() if not f"{path}/".startswith(folders)}


def changes_between(before: Files, after: Files) -> dict[str, bytes | None]:
    pairs = ((path, before.get(path), after.get(path)) for path in sorted({*before, *after}))
    return {path: new for path, old, new in pairs if old != new or type(old) is not type(new)}


def changed(tree: Files, changes: Changes) -> dict[str, bytes]:
    return {path: content for path, content in {**tree, **changes}.items() if content is not None}


def file_in_the_way(tree: Files) -> str | None:
    """A file that other paths take for a folder."""
    folders = {path[: slash.start()] for path in tree for slash in re.finditer("/", path)}
    return min(folders & tree.keys(), default=None)


def write_changes(folder: Path, changes: Changes) -> None:
    """Raise `NotApplied` rather than write through a link, such as one that `tree_of` leaves out."""

    def refuse_links(path: str, removed: Container[str] = ()) -> bool:
        """Whether a link that is to be removed leads to it."""
        links = [each for each in map(str, PurePosixPath(path).parents[:-1]) if (folder / each).is_symlink()]
        if links and links[-1] not in removed:
            raise NotApplied(f"{path} lies beyond the link {links[-1]}")
        return bool(links)

    for path in [each for each in changes if not refuse_links(each, changes)]:
        if (folder / path).is_symlink() or (folder / path).is_file():
            (folder / path).unlink()
    for path, content in changes.items():
        if content is not None:
            # Where letter case does not count, one of the new links can be in the way.
            refuse_links(f"{path}/_")
            file = folder / path
            if file.is_dir():
                shutil.rmtree(file)
            file.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, Link):
                file.symlink_to(os.fsdecode(content))
            else:
                file.write_bytes(content)
                file.chmod(0o755 if isinstance(content, Executable) else 0o644)
