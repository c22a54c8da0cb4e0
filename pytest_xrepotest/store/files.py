"""Writes that leave either the old content or the new, whatever happens in between."""

import json
import os
import secrets
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from pytest_xrepotest.errors import StorageError
from pytest_xrepotest.store.depth_limit import parse_json

_DEEP_BYTES = 1024


@contextmanager
def storage_faults(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StorageError(f"cannot write {path}: {error.strerror or error}") from error


def write_atomically(path: Path, chunks: Iterable[bytes], *, durable: bool = False) -> None:
    """With `durable`, the file also survives a loss of power, at the price of a wait for the disk."""
    draft = path.with_name(f".{path.name}.{secrets.token_hex(6)}.tmp")
    try:
        with storage_faults(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            with draft.open("wb") as file:
                file.writelines(chunks)
                if durable:
                    file.flush()
                    os.fsync(file.fileno())
            draft.replace(path)
    except BaseException:
        with suppress(OSError):
            draft.unlink()
        raise


def write_json(path: Path, content: Mapping[str, object]) -> None:
    write_atomically(path, [json.dumps(content, indent=4).encode(), b"\n"], durable=True)


def read_json(path: Path) -> dict[str, Any]:
    """One of our own small files. Empty where it is missing or damaged."""
    try:
        content = parse_json(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return content if isinstance(content, dict) else {}


def remove(folder: Path) -> None:
    """Remove a folder if it exists, whatever modes and depth a test gave the folders in it."""
    if folder.is_symlink() or not folder.is_dir():
        folder.unlink(missing_ok=True)
        return
    folder.chmod(0o700)
    folders = [folder]
    for each in folders:
        for entry in list(os.scandir(each)):
            path = Path(entry.path)
            if not entry.is_dir(follow_symlinks=False):
                path.unlink()
                continue
            path.chmod(0o700)
            folders.append(path.rename(folder / secrets.token_hex(8)) if is_deep(entry.path, folder) else path)
    for each in reversed(folders):
        each.rmdir()


def is_deep(path: str, top: Path) -> bool:
    """A tree can be deeper than a path can be long."""
    return len(os.fsencode(path)) - len(os.fsencode(top)) > _DEEP_BYTES
