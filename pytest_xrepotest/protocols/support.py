"""What a repository's tests have around them: libraries, fixtures and helpers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from pytest_xrepotest.protocols.installing import Files
from pytest_xrepotest.protocols.sandboxes import Sandbox


@dataclass(frozen=True)
class Inventory:
    """What is really installed in a repository's sandbox."""

    #: Of the language, as in `3.13`. Empty if unknown.
    version: str = ""
    #: Those that a test can use, the framework first, as in `pytest 8.4`.
    libraries: tuple[str, ...] = ()
    #: Entries of `Support.helpers` that do not load there, and so must not be offered.
    unusable: tuple[str, ...] = ()


@dataclass(frozen=True)
class Support:
    """An answer may use a repository's test support, and must not find its test cases."""

    #: Each file that holds test cases, with what is left of it, or None if nothing is. A file that also holds code
    #: under test keeps its length and the place of every line.
    without_cases: Callable[[Files], Mapping[str, bytes | None]]
    #: The fixtures and helpers that a test of the source file at a path can use, as a prompt names them.
    #: The most useful come first.
    helpers: Callable[[Files, str], Sequence[str]] = lambda files, path: ()
    #: Looks into a new sandbox that holds these files and the language's drivers.
    inventory: Callable[[Sandbox, Files], Inventory] = lambda sandbox, files: Inventory()
