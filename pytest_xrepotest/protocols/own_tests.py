"""How a language runs a repository's own tests, and tells them from its source."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from pytest_xrepotest.protocols.installing import Files
from pytest_xrepotest.protocols.judging import Focal
from pytest_xrepotest.protocols.sandboxes import Completed, Sandbox

Status = Literal["passed", "failed", "skipped"]
#: By source file, how often each of its executable lines ran.
Hits = Mapping[str, Mapping[int, int]]


@dataclass(frozen=True)
class SuiteRun:
    """One run of a repository's own tests."""

    #: By name. A test that never finished, or whose file did not build or load, is not there.
    tests: Mapping[str, Status]
    #: The exit status.
    status: int
    output: str
    timed_out: bool = False
    #: False where a compiler refused some of the code.
    compiled: bool = True
    #: For a name that is no test of its own: the test that it repeats under other settings, or None for a build.
    stands_for: Mapping[str, str | None] = field(default_factory=dict)
    # Only a `FileRunner` tells these three.
    #: The failed tests whose set-up or tear-down failed, which pytest calls errors.
    errors: Collection[str] = ()
    #: The failed tests that could not import or find what they name.
    unloaded: Collection[str] = ()
    #: None where no lines were counted.
    hits: Hits | None = None

    @classmethod
    def of(cls, run: Completed, results: Iterable[tuple[str, Status]], *, compiled: bool = True) -> "SuiteRun":
        """A name that is reported more than once fails if any of them failed, and else passes if any passed."""
        tests: dict[str, Status] = {}
        for name, status in results:
            tests[name] = max(status, tests.get(name, status), key=("skipped", "passed", "failed").index)
        return cls(tests, run.status, run.output, run.timed_out, compiled)

    @property
    def passed(self) -> bool:
        """It ended in time with status 0, some test passed, and none failed."""
        statuses = set(self.tests.values())
        return self.status == 0 and not self.timed_out and "passed" in statuses and "failed" not in statuses

    @property
    def passing_count(self) -> int:
        return len({self.stands_for.get(name, name) for name in self.named("passed")} - {None})

    def named(self, status: Status) -> set[str]:
        return {name for name, found in self.tests.items() if found == status}


@dataclass(frozen=True)
class TracedTest:
    """One of a repository's own tests, as its native tool ran it."""

    #: Relative to the repository.
    file: str
    #: What `Tracer.excerpt` knows it by: one test with all its parameters, or a group that only runs whole.
    name: str
    status: Status
    #: By source file, a line of each function that it entered. More lines of those functions do no harm, but a line
    #: that only defines a function does. Calls that the repository makes while it loads do not count.
    lines: Mapping[str, Collection[int]]


@dataclass(frozen=True)
class Tracer:
    """Finds the tests that reach a function, and makes answers of them."""

    #: Runs the tests within a time limit, in a new sandbox that holds these files and the language's drivers. It uses
    #: the native tool and none of the runner's shortcuts. Raises `HarnessError` if the tests cannot run at all.
    trace: Callable[[Sandbox, Files, float], Sequence[TracedTest]]
    #: The code of a file with only the named tests, which a runner judges given that file as `Focal.test_file`.
    excerpt: Callable[[Files, str, Collection[str]], str]
    #: Names the tests that `trace` passes over, such as those of another framework, if the repository has any.
    unseen: Callable[[Files], str] = lambda files: ""
    #: Examples in the documentation that may reach a function and that the project runs as tests, each as an answer.
    examples: Callable[[Files, Focal], Iterable[str]] = lambda files, focal: ()


@dataclass(frozen=True)
class OwnTests:
    #: Runs them all within a time limit, in a new sandbox that holds these files and the language's drivers.
    run: Callable[[Sandbox, Files, float], SuiteRun]
    #: A pattern to search for in a path: the files that decide which tests run and how, manifests included.
    configuration: str
    #: More files and folders that a repository declares to be part of its tests.
    declared: Callable[[Files], Iterable[str]] = lambda files: ()
    #: Where tests stand inside source files: the source of the first version, with the tests of the second.
    graft: Callable[[bytes, bytes], bytes] | None = None
    #: For a file of tests, given by path and content: where to add tests that always fail, and their code. Each has
    #: `canary` or `Canary` in its name, which a random word replaces. None for any other file.
    canaries: Callable[[str, bytes], tuple[int, str] | None] = lambda path, source: None
    #: Without one, the model `own-tests` cannot answer in this language.
    tracer: Tracer | None = None
