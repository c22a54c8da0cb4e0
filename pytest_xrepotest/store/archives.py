"""Tar archives, which carry files into sandboxes that share no folder with us."""

import io
import os
import tarfile
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path


def pack_files(files: Mapping[str, bytes], mode: int = 0o644) -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, content in sorted(files.items()):
            entry = tarfile.TarInfo(name)
            entry.size, entry.mode = len(content), mode
            archive.addfile(entry, io.BytesIO(content))
    return buffer.getvalue()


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


def unpack_files(archive: bytes) -> dict[str, bytes]:
    """The regular files in an archive, by their path without a leading `./`."""
    with tarfile.open(fileobj=io.BytesIO(archive)) as opened:
        return {
            entry.name.removeprefix("./"): content.read()
            for entry in opened
            if entry.isfile() and (content := opened.extractfile(entry))
        }


class ArchivedFiles(Mapping[str, bytes]):
    """The regular files in an uncompressed archive, each copied only when it is asked for."""

    def __init__(self, archive: bytes) -> None:
        self._archive = archive
        with tarfile.open(fileobj=io.BytesIO(archive), mode="r:") as opened:
            files = (entry for entry in opened if entry.isfile())
            self._places = {entry.name.removeprefix("./"): (entry.offset_data, entry.size) for entry in files}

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
