"""Compressed archives that others made. They are checked in memory, and only ever unpacked in a sandbox."""

import gzip
import hashlib
import io
import posixpath
import tarfile
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

from pytest_xrepotest.errors import BadArchive

MOST_BYTES = 256 * 1024 * 1024
_MOST_ENTRIES = 100_000


@dataclass(frozen=True)
class Member:
    #: For a link, where it points.
    content: bytes = b""
    kind: Literal["file", "program", "folder", "link"] = "file"

    @property
    def is_file(self) -> bool:
        return self.kind in ("file", "program")


#: By a path that stays inside the bundle's folder.
Bundle = Mapping[str, Member]


def inner_path(name: str) -> str:
    """Without `.` and doubled slashes."""
    if name.startswith("/") or ".." in name.split("/") or "\0" in name:
        raise BadArchive(f"{name[:200]!r} lies outside the archive's folder")
    if any(len(part.encode(errors="replace")) > 255 for part in name.split("/")) or len(name) > 2000:
        raise BadArchive(f"the name {name[:80]!r}... is too long for a file")
    return posixpath.normpath(name)


def checked(bundle: Bundle) -> Bundle:
    """A link may point anywhere in a sandbox, as long as nothing is written through it."""
    for path in bundle:
        parent = path
        while parent := posixpath.dirname(parent):
            if parent in bundle and bundle[parent].kind != "folder":
                raise BadArchive(f"{path[:200]!r} would be written through the {bundle[parent].kind} {parent[:200]!r}")
    return bundle


def read_bundle(archive: bytes, *, trusted: bool = False) -> Bundle:
    """From a tar archive, with or without gzip. A `trusted` one may have any size."""
    try:
        if archive.startswith(b"\x1f\x8b"):
            archive = gzip.GzipFile(fileobj=io.BytesIO(archive)).read(-1 if trusted else MOST_BYTES + 1)
        _check_size(len(archive), trusted)
        with tarfile.open(fileobj=io.BytesIO(archive), mode="r:") as opened:
            return checked(_members(opened, trusted))
    except (tarfile.TarError, OSError, EOFError, zlib.error, ValueError, RecursionError) as error:
        raise BadArchive(f"it is not a whole tar archive with gzip: {error}") from error


def pack_bundle(bundle: Bundle) -> bytes:
    """The same content always gives the same bytes."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for path, member in sorted(bundle.items()):
            entry = tarfile.TarInfo(path)
            entry.mode = 0o644 if member.kind == "file" else 0o755
            if member.is_file:
                entry.size = len(member.content)
            elif member.kind == "link":
                entry.type, entry.linkname = tarfile.SYMTYPE, member.content.decode(errors="surrogateescape")
            else:
                entry.type = tarfile.DIRTYPE
            archive.addfile(entry, io.BytesIO(member.content))
    return buffer.getvalue()


def compress_bundle(bundle: Bundle) -> bytes:
    return gzip.compress(pack_bundle(bundle), compresslevel=6, mtime=0)


def bundle_digest(bundle: Bundle) -> str:
    return hashlib.sha256(pack_bundle(bundle)).hexdigest()


def below(bundle: Bundle, folder: str) -> Bundle:
    return {path[len(folder) + 1 :]: member for path, member in bundle.items() if path.startswith(f"{folder}/")}


def without(bundle: Bundle, *paths: str) -> Bundle:
    """Those files or folders are left out."""
    folders = tuple(f"{path}/" for path in paths)
    return {path: member for path, member in bundle.items() if not f"{path}/".startswith(folders)}


def _members(opened: tarfile.TarFile, trusted: bool) -> Bundle:
    members: dict[str, Member] = {}
    size = 0
    for entry in _entries(opened, trusted):
        path = inner_path(entry.name)
        if entry.islnk():
            if (first := members.get(inner_path(entry.linkname))) is None:
                raise BadArchive(f"{path[:200]!r} is a hard link to a file that the archive lacks")
            _check_size(size := size + len(first.content), trusted)
            members[path] = first
        elif entry.issym():
            members[path] = Member(entry.linkname.encode(errors="surrogateescape"), "link")
        elif entry.isdir():
            members[path] = Member(kind="folder")
        elif entry.isfile() and (content := opened.extractfile(entry)):
            # A sparse file is larger than its part of the archive.
            _check_size(size := size + entry.size, trusted)
            members[path] = Member(content.read(), "program" if entry.mode & 0o100 else "file")
        elif not entry.isfifo():
            raise BadArchive(f"{path[:200]!r} is a device, not a file")
    members.pop(".", None)
    return members


def _entries(opened: tarfile.TarFile, trusted: bool) -> Iterator[tarfile.TarInfo]:
    for count, entry in enumerate(opened, 1):
        if count > _MOST_ENTRIES and not trusted:
            raise BadArchive(f"it has over {_MOST_ENTRIES:,} entries")
        yield entry


def _check_size(size: int, trusted: bool) -> None:
    if size > MOST_BYTES and not trusted:
        raise BadArchive(f"it expands to over {MOST_BYTES >> 20} MiB")
