"""What the parts of the harness ask of each other. Plugins implement the same interfaces."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from pytest_xrepotest.records import Answer, Fate, MutationResult, Prompt, Task

if TYPE_CHECKING:
    from tree_sitter import Node


class Model(Protocol):
    """Writes answers. It is called from several threads at once."""

    #: Shown in the header of a run.
    description: str
    #: All that decides an answer besides the prompt. It must hold no secret.
    identity: Mapping[str, object]
    #: Whether answers are worth keeping in the cache.
    cacheable: bool

    def answer(self, task: Task, prompt: Prompt, sample: int) -> Answer:
        """Raise `HarnessError` for a fault that is not the model's."""


class PromptMode(Protocol):
    def __call__(self, task: Task, standard: Prompt, language: Language) -> Prompt:
        """Return the prompt for a task, usually `standard` with context added."""


class Cache(Protocol):
    def get(self, kind: str, key: str) -> str | None: ...

    def put(self, kind: str, key: str, value: str) -> None: ...


class Repositories(Protocol):
    """The content of the tasks' repositories."""

    def digest(self, task: Task) -> str: ...

    def archive(self, task: Task) -> bytes: ...


@dataclass(frozen=True)
class Paths:
    """Folders inside a sandbox."""

    #: The repository. The builder owns it; a test can add files there but change none.
    repo: str
    #: The builder's own, kept between tasks. Tests cannot read it.
    cache: str
    #: Written by the builder, read by tests, kept between tasks: drivers, and what is built once.
    tools: str
    #: Written by the builder, read by tests, emptied by `reset`: whatever stems from one answer.
    stage: str
    #: Written by a test run, for its reports. Emptied before the next run.
    out: str


@dataclass(frozen=True)
class Completed:
    #: As a shell gives it: 128 + N after signal N.
    status: int
    #: Standard output and error together; only the head and the tail if there was much.
    output: str
    #: Wall time, less the time spent waiting for a core where that is known.
    seconds: float
    timed_out: bool = False
    #: The repository's files changed. Only a sandbox that cannot prevent that ever says so.
    tampered: bool = False

    @property
    def ok(self) -> bool:
        return self.status == 0 and not self.timed_out


class Sandbox(Protocol):
    """A warm place to build and run tests for one repository. Faults raise `HarnessError`."""

    paths: Paths

    def unpack(self, archive: bytes, folder: str) -> None:
        """Extract a tar archive for the builder, for good."""

    def write(self, files: Mapping[str, bytes | None]) -> None:
        """Set files by absolute path until the next `reset`. None removes one."""

    def read(self, path: str) -> bytes | None:
        """Return a regular file's content, or None where there is none or it is too large."""

    def build(self, command: str, *, cwd: str | None = None, env: Mapping[str, str] | None = None) -> Completed:
        """Run a shell command as the builder, under the build time limit. Never run a test this way."""

    def run(
        self, command: str, *, timeout: float, cwd: str | None = None, env: Mapping[str, str] | None = None
    ) -> Completed:
        """Run a shell command as the untrusted user. Its processes and files, but for `paths.out`, end with it.

        `$XREPOTEST_TIDY` holds a shell command that removes those files earlier, for a driver
        that runs a test several times.
        """

    def reset(self) -> None:
        """Undo `write`, and empty `paths.stage` and `paths.out`."""

    def close(self) -> None:
        """End the sandbox. Safe to call twice, and from another thread."""


@dataclass(frozen=True)
class Function:
    """A function or method in a source file."""

    name: str
    #: The whole definition, without a doc comment before it.
    node: Node
    signature: str
    #: XRepoTest's keys: `class_name`, `class_signature`, and `package`, `module` or `namespace`.
    metadata: Mapping[str, str] = field(default_factory=dict)

    @property
    def start_line(self) -> int:
        return self.node.start_point.row + 1

    @property
    def end_line(self) -> int:
        return self.node.end_point.row + 1

    @property
    def text(self) -> str:
        return (self.node.text or b"").decode(errors="replace")


@dataclass(frozen=True)
class Focal:
    """A task's function, found in the repository's copy of its file."""

    #: Relative to the repository.
    path: str
    source: bytes
    function: Function
    #: If so, the repository is not to blame when this source does not build or load.
    is_mutant: bool = False


@dataclass(frozen=True)
class Tally:
    """The counts in a test framework's complete, structured report. Errors count as failed."""

    passed: int = 0
    failed: int = 0
    skipped: int = 0


@dataclass(frozen=True)
class Evidence:
    """What one build and one run showed. The benchmark, not the language, turns it into an outcome."""

    compiled: bool
    log: str
    #: The test process; None if it never started.
    run: Completed | None = None
    #: None without a complete report.
    tally: Tally | None = None
    invoked: bool = False
    #: Each executable line of the focal function, from 1, and whether it ran. None without a report.
    lines: Mapping[int, bool] | None = None
    #: False where the environment lacks the tool that measures coverage.
    measures_coverage: bool = True


@dataclass(frozen=True)
class Edit:
    """Replaces the bytes from `start` to `end` of a source file."""

    operator: str
    start: int
    end: int
    replacement: str


@dataclass(frozen=True)
class Mutant:
    """A focal file with one edit inside the function. Every line keeps its number."""

    id: str
    edit: Edit
    #: The line where the edit starts, from 1.
    line: int
    #: The file after the edit, with the function found in it again.
    focal: Focal


class Runner(ABC):
    """Judges tests in one warm sandbox. The caller resets the sandbox after each answer."""

    @abstractmethod
    def judge(self, focal: Focal, code: str, timeout: float) -> Evidence:
        """Build and run a test once, against `focal.source`, which is already in the repository.

        Raise `HarnessError` where the repository or the toolchain is at fault rather than the test.
        """

    @abstractmethod
    def viable(self, focal: Focal, mutants: Sequence[Mutant]) -> set[str]:
        """The ids of the mutants that build."""

    @abstractmethod
    def run_mutants(
        self, focal: Focal, code: str, mutants: Sequence[Mutant], clean: Evidence, timeout: float
    ) -> dict[str, Fate]:
        """Run a test that has just passed (`clean`) against each viable mutant, in the order given.

        Some of the mutants change nothing. They expose a test that reads the switch, so treat all alike.
        """

    def control(self, focal: Focal, timeout: float) -> Evidence | None:
        """Judge a test that must pass wherever the focal file builds and loads. None if there is no such test."""
        return None

    def run_mutation_tool(self, tool: str, focal: Focal, code: str, timeout: float) -> MutationResult:
        """Score a passing test with one of the language's `mutation_tools` instead of our mutants."""
        raise NotImplementedError(tool)


class Language(ABC):
    """All that the harness knows about one language."""

    #: Lower case, as in `--lang`.
    name: str
    #: As people write it.
    title: str
    #: Tags of its fenced code blocks, in lower case. The first is the one that prompts use.
    fence_tags: tuple[str, ...]
    #: The test framework that answers must use.
    framework: str
    #: The folder with its Dockerfile, which starts from `ARG BASE` and `FROM ${BASE}`.
    recipe: Path
    #: A folder of files to copy to `Paths.tools`, if it has any.
    drivers: Path | None = None
    #: Programs that the local sandbox must find on the host.
    programs: tuple[str, ...]
    #: A shell command whose output changes with the toolchain's version.
    version_command: str
    #: A shell command that prints, one a line, the host folders that the toolchain is installed in.
    #: The local sandbox shows tests those, and puts their `bin` first on the path.
    homes_command: str = "true"
    #: Where others' images keep dependencies that root installed. Tests must be able to read them.
    dependency_folders: tuple[str, ...] = ()
    #: Outside tools that `--xrepotest-mutation-tool` may name for it.
    mutation_tools: tuple[str, ...] = ()

    @abstractmethod
    def parse(self, source: bytes) -> Node:
        """The root of the syntax tree."""

    @abstractmethod
    def functions(self, source: bytes) -> list[Function]:
        """Every named function and method with a body, in source order."""

    def function_at(self, source: bytes, start: int) -> Function | None:
        """The function that starts at a byte. It is asked once for each mutant, so a faster way pays."""
        return next((function for function in self.functions(source) if function.node.start_byte == start), None)

    @abstractmethod
    def rules(self, task: Task) -> str:
        """What a prompt must say about where the test goes and how it is run."""

    def without_tests(self, source: str) -> str:
        """A source file as a prompt may show it."""
        return source

    @abstractmethod
    def opens_code(self, line: str) -> bool:
        """Whether a test file could start with this line, and prose could not. Finds unfenced code."""

    @abstractmethod
    def defines_tests(self, block: str) -> bool:
        """Whether a block of code defines tests, even if it has syntax errors."""

    @abstractmethod
    def is_helper(self, block: str) -> bool:
        """Whether a block without tests only declares or imports, unlike a usage snippet."""

    def join(self, blocks: Sequence[str]) -> str:
        """Make one file of a reply's blocks of tests and helpers."""
        return "\n\n".join(blocks)

    @abstractmethod
    def calls_by_name(self, code: str, name: str) -> bool:
        """XRepoTest's static invocation check: the name occurs anywhere below a call."""

    @abstractmethod
    def edits(self, focal: Focal) -> Iterable[Edit]:
        """The mutation operators, applied to the focal function's body."""

    @abstractmethod
    def runner(self, sandbox: Sandbox) -> Runner:
        """Prepare a new sandbox, which holds the repository and the drivers."""
