"""Hashes that name things by their content."""

import hashlib
import json
import os
from collections.abc import Iterator
from pathlib import Path


def digest(*parts: object) -> str:
    """The SHA-256 of values that JSON can hold."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def file_digest(path: Path) -> str:
    """The SHA-256 of a file that may not fit in memory."""
    hashed = hashlib.sha256()
    with path.open("rb") as file:
        while chunk := file.read(1 << 20):
            hashed.update(chunk)
    return hashed.hexdigest()


def files_below(folder: Path) -> Iterator[Path]:
    for top, folders, names in os.walk(folder):
        folders[:] = (each for each in folders if each != "__pycache__")
        yield from filter(Path.is_file, map(Path(top).joinpath, names))


def folder_digest(folder: Path) -> str:
    files = {path.relative_to(folder).as_posix(): path for path in files_below(folder)}
    return digest({name: hashlib.sha256(path.read_bytes()).hexdigest() for name, path in files.items()})
