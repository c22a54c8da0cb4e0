"""Import paths, and whose packages they name."""

import contextlib
import posixpath
import re
from pathlib import Path

from pytest_xrepotest.languages.kit.manifests import folders_with, inside, nearest_with, text_of, upwards
from pytest_xrepotest.protocols import Files

_MODULE = re.compile(r'^[ \t]*module\s+"?([^\s"]+)', re.MULTILINE)


def own_modules(files: Files) -> dict[str, str]:
    """The folder of each of a repository's modules, by its path."""
    folders = folders_with(files, "go.mod")
    return {name: folder for folder in folders for name in _MODULE.findall(text_of(files, folder, "go.mod"))}


def own_folder(modules: dict[str, str], import_path: str) -> str | None:
    """None for a package that is not the repository's."""
    module = max((name for name in modules if f"{import_path}/".startswith(f"{name}/")), key=len, default=None)
    return module and posixpath.normpath(modules[module] + import_path.removeprefix(module))


def import_path(files: Files, path: str) -> str:
    """That of the package that holds a file."""
    root = nearest_with(files, path, "go.mod") or "."
    module = next((name for name, folder in own_modules(files).items() if folder == root), "")
    return inside(module, posixpath.relpath(posixpath.dirname(path) or ".", root))


def import_path_on_disk(repository: Path, path: str) -> str:
    """The import path of the package that holds a file, or an empty string if it is in no module."""
    package = posixpath.dirname(path) or "."
    for folder in upwards(package):
        with contextlib.suppress(OSError):
            module = _MODULE.search((repository / folder / "go.mod").read_text("utf-8-sig", errors="replace"))
            return posixpath.normpath(f"{module[1]}/{posixpath.relpath(package, folder)}") if module else ""
    return ""


def is_standard(import_path: str) -> bool:
    """Ask only about a package that is not the repository's, whose module may have a name without a dot."""
    return "." not in import_path.partition("/")[0]
