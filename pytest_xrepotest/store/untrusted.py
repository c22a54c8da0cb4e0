"""Compressed archives that others made. They are checked in memory, and only ever unpacked in a sandbox."""

import gzip
import io
import posixpath
import tarfile
import zlib

from pytest_xrepotest.errors import BadArchive
from pytest_xrepotest.protocols import Files
from pytest_xrepotest.store.archives import content_of
from pytest_xrepotest.store.trees import Folder, Link

MOST_BYTES = 256 * 1024 * 1024
_MOST_ENTRIES = 100_000


def inner_path(name: str) -> str:
    """Without `.` and doubled slashes."""
    if name.startswith("/") or ".." in name.split("/") or "\0" in name:
        raise BadArchive(f"{name[:200]!r} lies outside the archive's folder")
    if any(len(part.encode(errors="replace")) > 255 for part in name.split("/")) or len(name) > 2000:
        raise BadArchive(f"the name {name[:80]!r}... is too long for a file")
    return posixpath.normpath(name)


def checked_tree(tree: Files) -> Files:
    """A link may point anywhere in a sandbox, as long as nothing is written through it."""
    for path in tree:
        parent = path
        while parent := posixpath.dirname(parent):
            if parent in tree and not isinstance(tree[parent], Folder):
                kind = "link" if isinstance(tree[parent], Link) else "file"
                raise BadArchive(f"{path[:200]!r} would be written through the {kind} {parent[:200]!r}")
    return tree


def unpack_checked(archive: bytes, *, trusted: bool = False) -> Files:
    """The files, links and folders of a tar archive, with or without gzip. A `trusted` one may have any size."""
    try:
        if archive.startswith(b"\x1f\x8b"):
            archive = gzip.GzipFile(fileobj=io.BytesIO(archive)).read(-1 if trusted else MOST_BYTES + 1)
        _check_size(len(archive), trusted)
        with tarfile.open(fileobj=io.BytesIO(archive), mode="r:") as opened:
            return checked_tree(_tree(opened, trusted))
    except (tarfile.TarError, OSError, EOFError, zlib.error, ValueError, RecursionError) as error:
        raise BadArchive(f"it is not a whole tar archive with gzip: {error}") from error


def _tree(opened: tarfile.TarFile, trusted: bool) -> Files:
    tree: dict[str, bytes] = {}
    size = 0
    for count, entry in enumerate(opened, 1):
        if count > _MOST_ENTRIES and not trusted:
            raise BadArchive(f"it has over {_MOST_ENTRIES:,} entries")
        path = inner_path(entry.name)
        if entry.islnk():
            if (first := tree.get(inner_path(entry.linkname))) is None:
                raise BadArchive(f"{path[:200]!r} is a hard link to a file that the archive lacks")
            _check_size(size := size + len(first), trusted)
            tree[path] = first
        elif entry.isfile() or entry.issym() or entry.isdir():
            # A sparse file is larger than its part of the archive.
            _check_size(size := size + max(entry.size, 0), trusted)
            tree[path] = content_of(entry, opened)
        elif not entry.isfifo():
            raise BadArchive(f"{path[:200]!r} is a device, not a file")
    tree.pop(".", None)
    return tree


def _check_size(size: int, trusted: bool) -> None:
    if size > MOST_BYTES and not trusted:
        raise BadArchive(f"it expands to over {MOST_BYTES >> 20} MiB")
