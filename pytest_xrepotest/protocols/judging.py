"""A function, its mutants, and what running a test against them shows."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from pytest_xrepotest.protocols.sandboxes import Completed
from pytest_xrepotest.records import Fate, MutationResult

if TYPE_CHECKING:
    from tree_sitter import Node


@dataclass(frozen=True)
class Function:
    """A function or method in a source file."""

    name: str
    #: The whole definition, without a doc comment before it.
    node: Node
    signature: str
    #: XRepoTest's keys: `class_name`, `class_signature`, and `package`, `module` or `namespace`.
    metadata: Mapping[str, str] = field(default_factory=dict)
    #: Whether its tree passes over a part that is broken, or that the grammar lacks.
    has_gap: bool = False

    @property
    def is_sound(self) -> bool:
        """Whether all of it was parsed."""
        return not self.has_gap and not self.node.has_error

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
    #: The repository's file that the test was taken from, and stands in for. None for a new test.
    test_file: str | None = None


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
    #: Each jump from a line with several, as its line and its target, and whether it was taken. None if not measured.
    branches: Mapping[tuple[int, int], bool] | None = None
    #: Why the report cannot be believed, as when a canary test was not reported as failed.
    tampered: str = ""
    #: Whether the test makes an assertion. None where the language cannot tell.
    asserts: bool | None = None


@dataclass(frozen=True)
class Edit:
    """Replaces the bytes from `start` to `end` of a source file."""

    operator: str
    start: int
    end: int
    replacement: str


#: Edits inside a function that, made together, change neither what it does nor the number of any line.
Rewrite = Sequence[Edit]


@dataclass(frozen=True)
class Mutant:
    """A focal file with one edit inside the function. Every line keeps its number."""

    id: str
    edit: Edit
    #: The line where the edit starts, from 1.
    line: int
    #: The file after the edit, with the function found in it again. In `Runner.run_mutants` it has rewrites too.
    focal: Focal
    #: A test must not be able to tell. A runner uses this only to stop at the first control mutant that is killed.
    is_control: bool = False
    without_rewrites: Focal | None = None
    #: Another mutant's file. Some control mutants have one, to expose a test that judges by the text on the disk.
    decoy: bytes | None = None

    @property
    def plain(self) -> Focal:
        """Behaves as `focal` does. A language may build this one instead, if a test cannot read built code."""
        return self.without_rewrites or self.focal

    @property
    def shown(self) -> bytes:
        """What the file should hold. If the test runs the function from the disk, it must hold `focal.source`."""
        return self.decoy or self.focal.source


class Runner(ABC):
    """Judges tests in one warm sandbox. The caller resets the sandbox after each answer."""

    @abstractmethod
    def judge(self, focal: Focal, code: str, timeout: float) -> Evidence:
        """Build and run a test once, against `focal.source`, which is already in the repository.

        Raise `HarnessError` only for a fault that every test of this function would meet.
        """

    @abstractmethod
    def viable(self, focal: Focal, mutants: Sequence[Mutant]) -> set[str]:
        """The ids of the mutants that build."""

    @abstractmethod
    def run_mutants(
        self, focal: Focal, code: str, mutants: Sequence[Mutant], clean: Evidence, timeout: float
    ) -> dict[str, Fate]:
        """Run a test that has just passed (`clean`) against each viable mutant, in the order given.

        Some are control mutants, which keep the function's behaviour. Deliver them exactly as the others.
        Once one of them is killed, the rest need no run and may be left out of the result.
        """

    def expect_mutants(self, focal: Focal, mutants: Callable[[], Sequence[Mutant]]) -> None:  # noqa: B027 (optional)
        """The next test to be judged will meet the viable `mutants()` if it passes, so one build can serve both."""

    def control(self, focal: Focal, timeout: float) -> Evidence | None:
        """Judge a test that must pass wherever the focal file builds and loads. None if there is no such test.

        It decides whether the task counts, so it loads all that the prompt tells a test to load.
        """
        return None

    def run_mutation_tool(self, tool: str, focal: Focal, code: str, timeout: float) -> MutationResult:
        """Score a passing test with one of the language's `mutation_tools` instead of our mutants."""
        raise NotImplementedError(tool)
