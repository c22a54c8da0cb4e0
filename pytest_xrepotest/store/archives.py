"""Tar archives, which carry files into sandboxes that share no folder with us."""

import gzip
import hashlib
import io
import os
import tarfile
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from pytest_xrepotest.protocols import Files
from pytest_xrepotest.store.trees import Executable, Folder, Link


def pack_files(files: Files, mode: int = 0o644) -> bytes:
    """The same content always gives the same bytes. `mode` is that of the plain files."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for path, content in sorted(files.items()):
            entry = tarfile.TarInfo(path)
            entry.mode = 0o755 if isinstance(content, Executable | Link | Folder) else mode
            if isinstance(content, Link):
                entry.type, entry.linkname = tarfile.SYMTYPE, os.fsdecode(content)
            elif isinstance(content, Folder):
                entry.type = tarfile.DIRTYPE
            else:
                entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return buffer.getvalue()


def pack_compressed(files: Files) -> bytes:
    return gzip.compress(pack_files(files), compresslevel=6, mtime=0)


def tree_digest(files: Files) -> str:
    return hashlib.sha256(pack_files(files)).hexdigest()


def pack_folder(folder: Path, *, leave_out: Collection[Path] = ()) -> bytes:
    """The same content always gives the same bytes: owners, times and write bits are dropped."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for path in walk_folder(folder, leave_out):
            entry = tarfile.TarInfo(path.relative_to(folder).as_posix())
            if path.is_symlink():
                entry.type, entry.linkname = tarfile.SYMTYPE, str(path.readlink())
                archive.addfile(entry)
            elif path.is_dir():
                entry.type, entry.mode = tarfile.DIRTYPE, 0o755
                archive.addfile(entry)
            elif path.is_file():
                status = path.stat()
                entry.size, entry.mode = status.st_size, 0o755 if status.st_mode & 0o100 else 0o644
                with path.open("rb") as content:
                    archive.addfile(entry, content)
    return buffer.getvalue()


def unpack_files(archive: bytes) -> Files:
    """Only the regular files, each copied when it is asked for. Paths have no leading `./`."""
    return _LazyFiles(archive)


def tree_in(archive: bytes) -> dict[str, bytes]:
    """The files and links, with their kinds."""
    with tarfile.open(fileobj=io.BytesIO(archive)) as opened:
        entries = (entry for entry in opened if entry.isfile() or entry.issym())
        return {entry.name.removeprefix("./"): content_of(entry, opened) for entry in entries}


def tree_of(folder: Path) -> dict[str, bytes]:
    """What a sandbox gets of a folder."""
    return tree_in(pack_folder(folder))


def content_of(entry: tarfile.TarInfo, archive: tarfile.TarFile) -> bytes:
    if entry.issym():
        return Link(os.fsencode(entry.linkname))
    if (file := archive.extractfile(entry)) is None:
        return Folder()
    return Executable(file.read()) if entry.mode & 0o100 else file.read()


class _LazyFiles(Mapping[str, bytes]):
    def __init__(self, archive: bytes) -> None:
        with tarfile.open(fileobj=io.BytesIO(archive)) as opened:
            files = (entry for entry in opened if entry.isfile())
            self._places = {entry.name.removeprefix("./"): (entry.offset_data, entry.size) for entry in files}
            # This undoes any compression. Where there is none, it gives the same bytes without a copy.
            opened.fileobj.seek(0)
            self._archive = opened.fileobj.read(-1)

    def __getitem__(self, path: str) -> bytes:
        offset, size = self._places[path]
        return self._archive[offset : offset + size]

    def __contains__(self, path: object) -> bool:
        return path in self._places

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)


def walk_folder(folder: Path, leave_out: Collection[Path] = ()) -> Iterator[Path]:
    for name in sorted(os.listdir(folder)):  # noqa: PTH208 (sorting names is much faster than sorting paths)
        path = folder / name
        if name in (".git", ".hg", ".svn", "__pycache__") or path in leave_out:
            continue
        if path.is_dir() and not path.is_symlink():
            # The marks of a build cache, such as Cargo's `target`, and of a virtual environment.
            if not any((path / mark).exists() for mark in ("CACHEDIR.TAG", "pyvenv.cfg")):
                yield path
                yield from walk_folder(path, leave_out)
        else:
            yield path
