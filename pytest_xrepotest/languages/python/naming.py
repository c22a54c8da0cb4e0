"""The names by which a project's pytest knows tests."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase

from pytest_xrepotest.languages.kit.manifests import text_of, upwards
from pytest_xrepotest.protocols import Files

_SETTINGS = ("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg")


@dataclass(frozen=True)
class Naming:
    """pytest's own patterns, and those that the project adds."""

    files: tuple[str, ...]
    classes: tuple[str, ...]
    functions: tuple[str, ...]

    def is_test_file(self, path: str) -> bool:
        return any(fnmatchcase(f"/{path}", f"*/{each}") and _fits_name(path, each) for each in self.files)

    def is_test_class(self, name: str) -> bool:
        return _fits(name, self.classes)

    def is_test_function(self, name: str) -> bool:
        return _fits(name, self.functions)


def naming_in(files: Files, folder: str) -> Naming:
    texts = [text_of(files, each, name) for each in upwards(folder) for name in _SETTINGS]
    return Naming(
        ("test_*.py", "*_test.py", *_values(texts, "python_files")),
        ("Test", *_values(texts, "python_classes")),
        ("test", *_values(texts, "python_functions")),
    )


def _values(texts: list[str], setting: str) -> Iterator[str]:
    """INI and TOML differ here only in their quotes."""
    for text in texts:
        for value in re.findall(rf"^(?:ini_options\.)?{setting}[ \t]*=(.*(?:\n[ \t]+.*)*)", text, re.MULTILINE):
            written = re.sub(r"#.*", "", value)
            yield from " ".join(re.findall(r"""["']([^"']*)["']""", written) or [written]).split()


def _fits_name(path: str, pattern: str) -> bool:
    """A pattern without a slash is for the file's own name."""
    return "/" in pattern or fnmatchcase(path.rpartition("/")[2], pattern)


def _fits(name: str, patterns: tuple[str, ...]) -> bool:
    return any(name.startswith(each) or fnmatchcase(name, each) for each in patterns)
