"""Where a source file's project starts, and under which name the file is imported."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import PurePosixPath

PROJECT_FILES = ("pyproject.toml", "setup.py", "setup.cfg")
_SOURCE_FOLDERS = ("src", "lib", "python")


@dataclass(frozen=True)
class Layout:
    """Folders are relative to the repository."""

    root: str
    #: For the search path. `module` is relative to the first.
    import_folders: tuple[str, ...]
    module: str
    #: The file or folder of the module's top-level package.
    package: str


def layout_of(path: str, exists: Callable[[str], bool]) -> Layout:
    file = PurePosixPath(path)
    projects = (each for each in file.parents if any(exists(str(each / name)) for name in PROJECT_FILES))
    root = next((each for each in projects if not exists(str(each / "__init__.py"))), PurePosixPath())
    inside = [each for each in file.parents if each.is_relative_to(root)]
    plain = [each for each in inside if each == root or not exists(str(each / "__init__.py"))]
    # The folders between this one and the file may be namespace packages, which have no `__init__.py`.
    start = next(each for each in plain if each == root or each.name in _SOURCE_FOLDERS or not each.name.isidentifier())
    parts = file.relative_to(start).with_suffix("").parts
    module = ".".join(parts[:-1] if parts[-1] == "__init__" and len(parts) > 1 else parts)
    folders = tuple(dict.fromkeys(map(str, (start, root))))
    return Layout(str(root), folders, module, str(start / file.relative_to(start).parts[0]))
