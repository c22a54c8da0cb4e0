"""How a language runs chosen files of a repository's tests, and counts the lines that they reach."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from pytest_xrepotest.protocols.installing import Files
from pytest_xrepotest.protocols.own_tests import SuiteRun
from pytest_xrepotest.protocols.sandboxes import Sandbox


@dataclass(frozen=True)
class FileRequest:
    """All paths are relative to the repository, and are in it."""

    #: The files whose tests run. Without any, all tests run.
    files: Sequence[str] = ()
    #: The source files whose lines are counted, for `SuiteRun.hits`.
    counted: Sequence[str] = ()
    #: For some source files, the text that a test should find on the disk while their real code runs.
    #: A language leaves a file as it is wherever the test might run that text.
    shown: Files = field(default_factory=dict)


@dataclass(frozen=True)
class FileRunner:
    #: As `OwnTests.run`, but a file of tests that does not load also makes `compiled` false.
    #: It is called many times in one sandbox, which is reset after each.
    run: Callable[[Sandbox, Files, float, FileRequest], SuiteRun]
    #: Takes the repository's files and the paths that a change to its tests wrote, and gives the files to run.
    choose: Callable[[Files, Sequence[str]], Sequence[str]]
    #: Takes the repository's files and the code of a new file of tests, and gives a path for it.
    place: Callable[[Files, str], str]
    #: What a prompt must say about such a file.
    rules: str
