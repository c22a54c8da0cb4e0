"""Reading a repository's manifests. One that cannot be read counts as empty: the build will say what is wrong."""

import json
import posixpath
import re
from collections.abc import Callable, Iterator
from typing import Any, Concatenate, ParamSpec, TypeVar

from pytest_xrepotest.protocols import Files
from pytest_xrepotest.store.toml import parse_toml

_SCRIPTS = re.compile(
    r"(\.github/workflows/[^/]+|\.gitlab-ci\.yml|\.pre-commit-config\.ya?ml|(GNU)?[Mm]akefile|[Jj]ustfile|tox\.ini|noxfile\.py)"
)


def folders_with(files: Files, *names: str) -> list[str]:
    """The repository's top is `.`. Outer folders come first."""
    found = {posixpath.dirname(path) or "." for path in files if posixpath.basename(path) in names}
    return sorted(found, key=lambda folder: (folder != ".", folder.count("/"), folder))


def inside(folder: str, name: str) -> str:
    return posixpath.normpath(f"{folder}/{name}")


def below(files: Files, folder: str) -> Files:
    """The files of a folder, by their paths in it."""
    if folder == ".":
        return files
    return {path.removeprefix(f"{folder}/"): files[path] for path in files if path.startswith(f"{folder}/")}


def upwards(folder: str) -> Iterator[str]:
    """A folder, and each that holds it."""
    while folder not in ("", "."):
        yield folder
        folder = posixpath.dirname(folder)
    yield "."


def nearest_with(files: Files, path: str, *names: str) -> str | None:
    """The closest folder above a file that has one of the named files."""
    folders = upwards(posixpath.dirname(path))
    return next((folder for folder in folders if any(inside(folder, name) in files for name in names)), None)


def text_of(files: Files, folder: str, name: str) -> str:
    return files.get(inside(folder, name), b"").decode("utf-8-sig", errors="replace")


def settings_above(files: Files, path: str, *names: str) -> str:
    """The text of the files with these names in the folders above a file, the nearest first."""
    paths = (inside(folder, name) for folder in upwards(posixpath.dirname(path)) for name in names)
    return "\n".join(f"{each}\n{files[each].decode(errors='replace')}" for each in paths if each in files)


def scripts(files: Files) -> str:
    """The text of the files in which a project calls its tools."""
    return "\n".join(files[path].decode(errors="replace") for path in files if _SCRIPTS.fullmatch(path))


def table_of(files: Files, folder: str, name: str) -> dict[str, Any]:
    """The top table of a TOML or JSON file."""
    text = text_of(files, folder, name)
    try:
        return table(json.loads(text) if name.endswith(".json") else parse_toml(text))
    except (ValueError, RecursionError):
        return {}


def table(value: Any, *keys: str) -> dict[str, Any]:
    """The table at a path of keys, or an empty one."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


_Keys = ParamSpec("_Keys")
_Value = TypeVar("_Value")


def cached_per_repository(
    make: Callable[Concatenate[Files, _Keys], _Value],
) -> Callable[Concatenate[Files, _Keys], _Value]:
    """Tasks come in order of repository, so only the latest one's values are kept. Do not change them."""
    latest: list[tuple[Files, dict[object, _Value]]] = [({}, {})]

    def recall(files: Files, /, *keys: _Keys.args, **named: _Keys.kwargs) -> _Value:
        known, values = latest[0]
        if known is not files:
            values = {}
            latest[0] = files, values
        if (key := (keys, *named.items())) not in values:
            values[key] = make(files, *keys, **named)
        return values[key]

    return recall
