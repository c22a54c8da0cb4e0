"""How a language adds a test to a project for good, and shows that the project's suite still passes."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass

from pytest_xrepotest.protocols.installing import Files
from pytest_xrepotest.protocols.judging import Focal
from pytest_xrepotest.protocols.own_tests import SuiteRun
from pytest_xrepotest.protocols.sandboxes import Sandbox


@dataclass(frozen=True)
class Addition:
    """One way to add a test to a repository."""

    #: New or changed files, by their path in the repository. The first holds the test.
    files: Mapping[str, bytes]
    #: A pattern to search for in the names of a `SuiteRun`, which finds this test's.
    tests: str
    #: The project whose suite takes it.
    folder: str = "."
    #: Options of the test command without which it does not run, such as a feature.
    options: tuple[str, ...] = ()
    #: What its reader must know.
    note: str = ""


@dataclass(frozen=True)
class Order:
    """By default, the one that the project's tool uses."""

    is_reversed: bool = False
    #: If there is one, the tests are shuffled.
    seed: int | None = None

    def __str__(self) -> str:
        return "reversed" if self.is_reversed else "usual" if self.seed is None else "shuffled"


@dataclass(frozen=True)
class SuiteRequest:
    """One run of a project's whole suite."""

    folder: str = "."
    order: Order = Order()
    #: Each is the `options` of an added test, and needs a further run.
    options: Collection[tuple[str, ...]] = ()
    #: The files that hold the added tests.
    added: Collection[str] = ()


@dataclass(frozen=True)
class Formatter:
    name: str
    #: A shell command that rewrites the file `$1`. It starts in the file's folder.
    command: str
    #: A shell command that succeeds if the formatter is installed.
    probe: str
    #: Where it is not: Debian's packages, or else a shell command, that install it.
    packages: tuple[str, ...] = ()
    install: str = ""


@dataclass(frozen=True)
class Exporter:
    #: Takes the repository's files, the function, the test, and a label in lower case to make a free name from.
    #: The first way is the best. The next is tried if the suite does not pass with it.
    additions: Callable[[Files, Focal, str, str], Iterable[Addition]]
    #: As `OwnTests.run`. It is called many times in one sandbox, with the same files.
    run: Callable[[Sandbox, Files, float, SuiteRequest], SuiteRun]
    #: The one that the project uses for the file at a path, if it has one.
    formatter: Callable[[Files, str], Formatter | None] = lambda files, path: None
    #: Whether `run` can reverse the order. If not, there are more shuffles.
    reverses: bool = True
    #: False where an order moves only the added tests, so that the suite without them needs just one run.
    moves_own_tests: bool = True
