"""Tells a prompt which module holds a function, and how a test gets at it."""

import functools
import posixpath
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tree_sitter import Node

from pytest_xrepotest.languages.julia import statements as kinds
from pytest_xrepotest.languages.julia.installing import PROJECT_FILES, project_table
from pytest_xrepotest.languages.julia.syntax import functions, recover
from pytest_xrepotest.languages.kit.manifests import inside, table, upwards
from pytest_xrepotest.languages.kit.syntax import ancestors, field_text, text, walk
from pytest_xrepotest.records import Task

_Modules = tuple[str, ...]


def whereabouts(task: Task) -> str:
    """Without the repository at hand, the package is known by its folder alone."""
    root, path = task.repository_folder, task.path_in_repository
    if root is None:
        folders = task.file_path.split("/")[:-1]
        named = folders[max(folders.index("src") - 1, 0)] if "src" in folders else task.repository
        return _loaded(f"the package in `{named}`")
    folder, project = _package_of(root, path)
    name, within = project.get("name"), posixpath.relpath(path, folder)
    by_include = f'Load the function with `include("../{within}")`.'
    if not name:
        return f"`Test` is already loaded with `using`. {by_include}"
    loaded = _loaded(f"the package `{name}`")
    extension = within.removeprefix("ext/").split("/")[0].removesuffix(".jl")
    if within.startswith("ext/") and (triggers := table(project, "extensions").get(extension)):
        wanted = triggers if isinstance(triggers, str) else ", ".join(map(str, triggers))
        return f"{loaded} The function is in its extension `{extension}`, which loads after `using {wanted}`."
    outer = _including_modules(root, inside(folder, f"src/{name}.jl")).get(path)
    if outer is not None:
        return f"{loaded} The function is in the module `{'.'.join((*outer, *_own_modules(task)))}`."
    # A file in `src` may be included by a computed name.
    return loaded if within.startswith("src/") else f"{loaded} The package does not hold this file. {by_include}"


def _loaded(package: str) -> str:
    return (
        f"`Test` and {package} are already loaded with `using`, so do not `include` its source. "
        "Put the module's name before any name that it does not export."
    )


def _read(path: Path) -> bytes:
    return path.read_bytes() if path.is_file() else b""


def _package_of(root: Path, path: str) -> tuple[str, dict[str, Any]]:
    """The same as the runner's `project_of` finds in a sandbox."""
    for folder in upwards(posixpath.dirname(path)):
        project = project_table({name: _read(root / folder / name) for name in PROJECT_FILES}, ".")
        if "name" in project:
            return folder, project
    name = root.name.removesuffix(".jl")
    return ".", {"name": name} if (root / f"src/{name}.jl").is_file() else {}


def _including_modules(root: Path, entry: str) -> dict[str, _Modules]:
    """For each file that is included by a fixed name, the modules around that `include`."""
    found: dict[str, _Modules] = {entry: ()}
    waiting = [entry]
    while waiting:
        file = waiting.pop()
        for name, modules in _includes(_read(root / file)):
            included = inside(posixpath.dirname(file), name)
            if included not in found and not included.startswith(".."):
                found[included] = (*found[file], *modules)
                waiting.append(included)
    return found


@functools.lru_cache(maxsize=1024)
def _includes(source: bytes) -> tuple[tuple[str, _Modules], ...]:
    calls = (node for node in walk(recover(source)) if kinds.callee(node) == "include") if b"include" in source else ()
    return tuple(("/".join(_strings(call)), _modules_around(call)) for call in calls)


def _strings(call: Node) -> Iterator[str]:
    return (text(node).strip('"') for node in walk(call) if node.type == "string_literal")


def _modules_around(node: Node) -> _Modules:
    return tuple(field_text(each, "name") for each in ancestors(node) if each.type == "module_definition")[::-1]


def _own_modules(task: Task) -> _Modules:
    found = functions(task.file_content.encode(errors="replace"))
    line = task.function_component.start_line
    nearest = min(found, key=lambda each: abs(each.start_line - line), default=None)
    return _modules_around(nearest.node) if nearest else ()
