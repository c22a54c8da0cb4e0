"""Where tests are built and run."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from pytest_xrepotest.errors import UsageError

#: The number of a process's standard output. All its other output is standard error.
STDOUT = 1


@dataclass(frozen=True)
class Paths:
    """Folders inside a sandbox."""

    #: The repository. The builder owns it. A test run finds its own copy there, which ends with the run.
    repo: str
    #: The builder's own, kept between tasks. Tests cannot read it.
    cache: str
    #: Written by the builder, read by tests, kept between tasks: drivers, and what is built once.
    tools: str
    #: Written by the builder, read by tests, emptied by `reset`: whatever stems from one answer.
    stage: str
    #: Written by a test run, for its reports. Emptied before the next run.
    out: str

    @property
    def channel(self) -> str:
        """The Unix socket that a driver connects to. `$XREPOTEST_CHANNEL` names it too."""
        return f"{self.tools.rpartition('/')[0]}/channel/socket"


@dataclass(frozen=True)
class Completed:
    #: As a shell gives it: 128 + N after signal N.
    status: int
    #: Standard output and error together; only the head and the tail if there was much.
    output: str
    #: Wall time, less the time spent waiting for a core where that is known.
    seconds: float
    timed_out: bool = False
    #: The protected file or a driver changed. Only a sandbox that cannot prevent that ever says so.
    tampered: bool = False

    @property
    def ok(self) -> bool:
        return self.status == 0 and not self.timed_out


@dataclass(frozen=True)
class Driver:
    """A program that runs a test and reports over the channel. `docs/drivers.md` gives the lines that it exchanges."""

    command: str
    cwd: str | None = None
    env: Mapping[str, str] = field(default_factory=dict)
    #: Whether it can also be a fork server. A sandbox that has none starts it anew for each run.
    serves: bool = False


@dataclass(frozen=True)
class Trial:
    """One of the runs of a test that a driver makes in turn."""

    #: One line for the driver.
    request: str
    #: What the test finds in the protected file. None for the builder's content.
    source: bytes | None = None


@dataclass(frozen=True)
class Driven:
    """How a driver ended, and the lines that reached the channel."""

    run: Completed
    #: The lines that the driver sealed with the run's secret, but for those in `trials`.
    report: bytes = b""
    #: The sealed lines of each trial that was begun, in order.
    trials: Sequence[bytes] = ()
    #: The lines of later connections. Any process of the test may have written them.
    unsealed: bytes = b""
    #: Of the driver, and of the processes that it waited for.
    cpu_seconds: float = 0


class Process(Protocol):
    """A command that is running in a sandbox."""

    def write(self, data: bytes) -> None: ...

    def end_input(self) -> None: ...

    def output(self) -> Iterator[tuple[int, bytes]]:
        """Chunks with the number of their stream, until the process ends or is closed."""

    def resize(self, columns: int, lines: int) -> None: ...

    def status(self) -> int:
        """Its exit status, once its output has ended."""

    def close(self) -> None: ...


class Sandbox(Protocol):
    """A warm place to build and run tests for one repository. Faults raise `HarnessError`."""

    paths: Paths

    def unpack(self, archive: bytes, folder: str) -> None:
        """Extract a tar archive for the builder, for good."""

    def write(self, files: Mapping[str, bytes | None]) -> None:
        """Set files by absolute path until the next `reset`. None removes one."""

    def protect(self, path: str) -> None:
        """Keep test runs from changing this file of the repository, in place of the one protected before."""

    def read(self, path: str) -> bytes | None:
        """Return a regular file's content, or None where there is none or it is too large."""

    def build(self, command: str, *, cwd: str | None = None, env: Mapping[str, str] | None = None) -> Completed:
        """Run a shell command as the builder, under the build time limit. Never run a test this way."""

    def run(
        self, command: str, *, timeout: float, cwd: str | None = None, env: Mapping[str, str] | None = None
    ) -> Completed:
        """Run a shell command as the untrusted user. Its processes and files, but for `paths.out`, end with it."""

    def drive(
        self, driver: Driver, request: str, *, timeout: float, source: bytes | None = None, trials: Sequence[Trial] = ()
    ) -> Driven:
        """Run a driver as `run` runs a command, and send it `request`, which is one line.

        The test finds `source` in the protected file, if that is given. Each of the `trials` begins when the driver
        asks for it, with the test's other processes ended and its changes to files undone.
        """

    def start(
        self, command: str, *, cwd: str | None = None, env: Mapping[str, str] | None = None, terminal: bool = False
    ) -> Process:
        """Start a shell command as the builder, to talk to. It ends with the sandbox or with the next `build`."""
        raise UsageError("an interactive program runs in a container, so it needs Docker")

    def lock_program(self, path: str, content: bytes, *, readable: bool) -> None:
        """Add a program that all can run and not even the builder can change. Its access time is 0."""
        raise UsageError("a tool and its tests run in a container, so they need Docker")

    def recall(self, name: str) -> bytes | None:
        """What a sandbox of the same toolchain and repository was told to `remember`, in this run or an earlier one."""
        return None

    def remember(self, name: str, make: Callable[[], bytes | None]) -> None:
        """Offer the result of a step that no answer has a part in. A sandbox that keeps none never calls `make`."""
        return

    def reset(self) -> None:
        """Undo `write`, and empty `paths.stage` and `paths.out`."""

    def close(self) -> None:
        """End the sandbox. Safe to call twice, and from another thread."""
