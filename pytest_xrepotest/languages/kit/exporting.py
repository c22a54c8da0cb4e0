"""What languages share in adding a test to a project."""

import posixpath
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, count

from pytest_xrepotest.protocols import Files


def free_label(label: str, is_taken: Callable[[str], object]) -> str:
    labels = chain([label, f"{label}_more"], (f"{label}_more_{number}" for number in count(2)))
    return next(each for each in labels if not is_taken(each))


def file_names(files: Files) -> set[str]:
    """In lower case, since some file systems take two names that differ only in case for one."""
    return {posixpath.basename(path).lower() for path in files}


def commonest(forms: Iterable[str], names: Iterable[str]) -> str:
    """The form, such as `test_{}.py`, that most of the names have. Of equals, the first."""
    names = list(names)
    return max(forms, key=lambda form: sum(_has_form(name, *form.split("{}")) for name in names))


def names_in(files: Files, folder: str) -> Iterator[str]:
    return (posixpath.basename(path) for path in files if (posixpath.dirname(path) or ".") == folder)


def _has_form(name: str, prefix: str, suffix: str) -> bool:
    return name.startswith(prefix) and name.endswith(suffix)
