"""Where a source file's project starts, under which name the file is imported, and where its tests are kept."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import PurePosixPath

from pytest_xrepotest.languages.kit.manifests import inside
from pytest_xrepotest.languages.kit.roles import role_of

PROJECT_FILES = ("pyproject.toml", "setup.py", "setup.cfg")
#: An application may have nothing else.
APPLICATION_FILES = ("manage.py", "requirements.txt")
_SOURCE_FOLDERS = ("src", "lib", "python")
_TEST_FOLDERS = ("tests", "test", "testing", "unit", "unittests", "unit_tests")
_TEST_FILE = re.compile(r"(?:test_(.*)|(.*)_tests?|tests|conftest)\.py")
#: Their set-up often needs a server.
_NOT_FOR_UNITS = re.compile(r"integration|e2e|end.to.end|functional|acceptance|system|smoke|perf|bench|typ(e|ing)")


@dataclass(frozen=True)
class Layout:
    """Folders are relative to the repository."""

    root: str
    #: The folders for `sys.path`. `module` is relative to the first.
    import_folders: tuple[str, ...]
    module: str
    #: The file or folder of the module's top-level package.
    package: str


def layout_of(path: str, exists: Callable[[str], bool]) -> Layout:
    file = PurePosixPath(path)

    def has(folder: PurePosixPath, *names: str) -> bool:
        return any(exists(str(folder / name)) for name in names)

    plain = [each for each in file.parents if not has(each, "__init__.py")]
    applications = [each for each in plain if has(each, *APPLICATION_FILES) and each.name not in _TEST_FOLDERS]
    root = next((each for each in plain if has(each, *PROJECT_FILES)), next(iter(applications), PurePosixPath()))
    # The folders between this one and the file may be namespace packages, which have no `__init__.py`.
    starts = (
        each for each in plain if each.name in _SOURCE_FOLDERS or not each.name.isidentifier() or has(each, "manage.py")
    )
    start = next((each for each in starts if each.is_relative_to(root)), root)
    parts = file.relative_to(start).with_suffix("").parts
    module = ".".join(parts[:-1] if parts[-1] == "__init__" and len(parts) > 1 else parts)
    folders = tuple(dict.fromkeys(map(str, (start, root))))
    return Layout(str(root), folders, module, str(start / file.relative_to(start).parts[0]))


def folder_for_test(path: str, paths: Collection[str]) -> str:
    """Where a developer would add a test of a source file: beside the tests that it has, or else the nearest ones."""
    source, root = PurePosixPath(path), layout_of(path, paths.__contains__).root
    subject = (source.parent.name if source.stem == "__init__" else source.stem).strip("_")
    around = set(source.parent.relative_to(root).parts)
    subjects: dict[str, set[str]] = {}
    for folder, _, name in (each.rpartition("/") for each in paths):
        if named := _TEST_FILE.fullmatch(name):
            subjects.setdefault(folder or ".", set()).add((named[1] or named[2] or "").strip("_"))
    ranks = []
    for folder, tested in subjects.items():
        if layout_of(inside(folder, "conftest.py"), paths.__contains__).root != root:
            continue
        names = PurePosixPath(folder).relative_to(root).parts
        foreign = [name for name in names if name not in around and name not in _TEST_FOLDERS]
        if role_of(f"{'/'.join(foreign)}/", None) == "code":
            is_apart, shared = any(map(_NOT_FOR_UNITS.search, foreign)), len(around.intersection(names))
            ranks.append((is_apart, subject not in tested, len(foreign), -shared, -len(names), folder))
    # The set-up of tests about something else may not suit.
    suitable = (rank for rank in ranks if not rank[1] or not rank[2])
    return min(suitable, default=(root,))[-1]
