"""The one interface behind which all knowledge of a language lies."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING

from pytest_xrepotest.protocols.exporting import Exporter
from pytest_xrepotest.protocols.failures import FailurePatterns
from pytest_xrepotest.protocols.file_runs import FileRunner
from pytest_xrepotest.protocols.installing import Files, Installer, Packaging, Supplement
from pytest_xrepotest.protocols.judging import Edit, Focal, Function, Rewrite, Runner
from pytest_xrepotest.protocols.outlines import LanguageServer, Outline
from pytest_xrepotest.protocols.own_tests import OwnTests
from pytest_xrepotest.protocols.sandboxes import Sandbox
from pytest_xrepotest.protocols.support import Support
from pytest_xrepotest.protocols.tools import ToolBuilder
from pytest_xrepotest.records import Task

if TYPE_CHECKING:
    from tree_sitter import Node


@dataclass(frozen=True)
class Placement:
    """A test where a developer would keep it, and how they would run it."""

    #: New or changed files, by their path in the repository.
    files: Mapping[str, bytes]
    #: Where `command` runs, relative to the repository.
    folder: str
    command: str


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
    #: What to add to an image that brings its own repositories.
    supplement: Supplement | None = None
    #: Outside tools that `--xrepotest-mutation-tool` may name for it.
    mutation_tools: tuple[str, ...] = ()
    #: Without one, its repositories can be neither crawled nor searched for a prompt's context.
    outline: Outline | None = None
    #: Without one, its repositories must build as they are.
    installer: Installer | None = None
    #: Without it, `xrepotest assemble` cannot make tasks of its libraries' releases.
    packaging: Packaging | None = None
    #: Without it, the sandbox holds a repository's tests as they are, and a prompt says nothing of them.
    support: Support | None = None
    #: Without them, a `patch` task must bring its own test command.
    own_tests: OwnTests | None = None
    #: Without one, a test that is to reproduce a bug runs with all of the own tests, and no lines are counted.
    file_runner: FileRunner | None = None
    #: Without one, `xrepotest export` puts tests where `placement` says, and cannot run the project's suite.
    exporter: Exporter | None = None
    #: Without one, no task for the `suite` benchmark can be made of its tools.
    tool_builder: ToolBuilder | None = None
    #: A language server in its image. Without one, names are looked up in an index of the repository's definitions.
    server: LanguageServer | None = None
    #: Shell commands that make the toolchain ready for use by hand, offline, with a writable `$HOME`.
    shell_setup: str = ""
    #: Patterns that sort a failure by its log. Without any, a failure's kind follows from its outcome alone.
    failure_signs: FailurePatterns = ()

    @abstractmethod
    def parse(self, source: bytes) -> Node:
        """The root of the syntax tree."""

    @abstractmethod
    def functions(self, source: bytes) -> list[Function]:
        """Every named function and method with a body, in source order."""

    def function_at(self, source: bytes, start: int) -> Function | None:
        """The function that starts at a byte. It is asked once for each mutant, so a faster way pays."""
        return next((function for function in self.functions(source) if function.node.start_byte == start), None)

    def edited_function(self, original: Focal, source: bytes) -> Function | None:
        """The function in a copy of its file that differs only inside it. Its tree may lack the rest of the file."""
        return self.function_at(source, original.function.node.start_byte)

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

    def rewrites(self, focal: Focal, chance: Random) -> Iterable[Rewrite]:
        """Changes that keep the function's behaviour, for control mutants and to disguise the others.

        Any of them are applied together, and beside any mutant's edit, unless their edits overlap.
        """
        return ()

    def placement(self, files: Files, focal: Focal, code: str, label: str) -> Placement | None:
        """Put a test beside the repository's own, under a name made from `label`, a lower-case identifier.

        With no `code`, the first file is the one to write a test in.
        """
        return None

    @abstractmethod
    def runner(self, sandbox: Sandbox) -> Runner:
        """Prepare a new sandbox, which holds the repository and the drivers."""
