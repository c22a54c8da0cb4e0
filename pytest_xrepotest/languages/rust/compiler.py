"""Builds the tests of the crate that holds a focal function."""

import posixpath
import re
import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from tree_sitter import Node

from pytest_xrepotest.languages.kit.syntax import ancestors
from pytest_xrepotest.languages.rust import helpers, reports, syntax
from pytest_xrepotest.languages.rust.cargo import Cargo, Invocation, Program
from pytest_xrepotest.languages.rust.modules import Modules
from pytest_xrepotest.languages.rust.placement import Placed
from pytest_xrepotest.languages.rust.targets import Target
from pytest_xrepotest.languages.rust.toolchain import Toolchain
from pytest_xrepotest.protocols import Focal, Sandbox
from pytest_xrepotest.store.digests import digest

_LOG_CHARACTERS = 64 * 1024
# Without their tests, helpers are unused. These outrank a `#![deny]` in any file.
_LENIENT = (
    "-Awarnings",
    "-Aunused",
    *(f"--force-warn={lint}" for lint in ("dead_code", "unused_imports", "unused_macros")),
)
# Two items of one name, or two implementations of one thing.
_CLASH = re.compile(r"error\[E0(119|201|252|254|255|259|260|428|592)\]")


@dataclass(frozen=True)
class Crate:
    """A target in which the focal function is compiled."""

    target: Target
    invocation: Invocation
    toolchain: Toolchain
    #: The focal file: its absolute path, and its name as rustc and libtest spell it.
    file: str
    spelling: str
    #: Other files to write before a build.
    overrides: Mapping[str, bytes]
    #: The test helpers that are switched off, each with its file.
    off: frozenset[tuple[str, helpers.Heading]] = frozenset()
    #: The target that has the tests, if it is another one that depends on this, as an integration test does.
    host: Target | None = None
    #: The tests that the program has without an answer.
    foreign: tuple[str, ...] = ()


@dataclass(frozen=True)
class Build:
    ok: bool
    errors: Sequence[reports.Diagnostic] = ()
    log: str = ""
    program: Program | None = None


class Compiler:
    def __init__(self, sandbox: Sandbox, cargo: Cargo) -> None:
        self._sandbox = sandbox
        self._cargo = cargo
        self._leftovers: set[str] = set()

    def link(self, crate: Crate, placed: Placed, *, coverage: bool) -> Build:
        if self._leftovers:
            # They hold the repository's own tests, which no later answer may run.
            self._sandbox.build(shlex.join(["rm", "-f", *self._leftovers]))
            self._leftovers.clear()
        if crate.host:
            return self._link_host(crate, crate.host, placed)
        mode, path = crate.toolchain.coverage_options if coverage else (), f"{self._sandbox.paths.stage}/tests"
        build = self._build(crate, placed, [*mode, "-o", path, self._incremental(crate, mode)])
        return replace(build, program=Program(path, crate.target, crate.invocation)) if build.ok else build

    def check(self, crate: Crate, placed: Placed) -> Build:
        """Does all that `link` does without coverage, but for linking, and so leaves a warm cache for it."""
        # Unlike `cargo check`, this also runs the lints that refuse a certain overflow or division by zero.
        path = f"{self._sandbox.paths.stage}/unlinked"
        return self._build(crate, placed, ["-o", path, self._incremental(crate, ()), "-Clinker=true"])

    def emit(self, crate: Crate, placed: Placed, kind: str) -> Build:
        """Go only as far as `dep-info`, which expands macros, or `metadata`, which checks types."""
        return self._build(crate, placed, [f"--emit={kind}", "--out-dir", self._sandbox.paths.stage])

    def without_clashes(
        self, crate: Crate, focal: Focal, placed: Placed, build: Callable[[Crate], Build]
    ) -> tuple[Crate, Build]:
        """Build again without the helpers that clash with the answer, and those that do not build themselves."""
        while not (built := build(crate)).ok:
            blamed = {each for error in built.errors for each in self._helpers_behind(crate, focal, placed, error)}
            if blamed <= crate.off:
                break
            crate = replace(crate, off=crate.off | blamed)
        return crate, built

    def _helpers_behind(
        self, crate: Crate, focal: Focal, placed: Placed, error: reports.Diagnostic
    ) -> list[tuple[str, helpers.Heading]]:
        places = [(crate.invocation.path_of(file), line) for file, line in error.places]
        outside = [(file, line) for file, line in places if file != crate.file or line not in placed.lines]
        if outside != places and not _CLASH.match(error.rendered):
            return []
        found = [(file, self.test_code_at(crate, placed, file, line)) for file, line in outside]
        needed = {
            (crate.file, helpers.heading(each)) for each in (focal.function.node, *ancestors(focal.function.node))
        }
        return [
            (file, helpers.heading(item))
            for file, item in found
            if item and (file, helpers.heading(item)) not in needed
        ][:1]

    def test_code_at(self, crate: Crate, placed: Placed, file: str, line: int) -> Node | None:
        """The item on a line of what was built, if it exists only for tests."""
        repo = self._sandbox.paths.repo
        if not file.startswith(f"{repo}/"):
            return None
        source = placed.source if file == crate.file else placed.others.get(file) or self._sandbox.read(file)
        item = helpers.item_at(syntax.recover(source or b""), line)
        modules = Modules(lambda path: self._sandbox.read(f"{repo}/{path}"))
        is_test_code = item and (syntax.is_test(item) or modules.is_test_only(posixpath.relpath(file, repo), item))
        return item if is_test_code else None

    def files(self, crate: Crate, placed: Placed) -> dict[str, bytes]:
        """All that differs from the repository in a build."""
        files = {**crate.overrides, **placed.others, crate.file: placed.source}
        for file in {file for file, _ in crate.off}:
            headings = {heading for holder, heading in crate.off if holder == file}
            source = files.get(file) or self._sandbox.read(file) or b""
            files[file] = helpers.switched_off(source, headings, placed.lines if file == crate.file else range(0))
        return files

    @contextmanager
    def _written(self, crate: Crate, placed: Placed) -> Iterator[None]:
        """The focal file stays as it was built."""
        files = self.files(crate, placed)
        before = {file: self._sandbox.read(file) for file in files if file != crate.file}
        self._sandbox.write(files)
        yield
        self._sandbox.write(before)

    def _link_host(self, crate: Crate, host: Target, placed: Placed) -> Build:
        toolchain = crate.toolchain
        options = [*toolchain.coverage_options, *toolchain.options, f"-Cincremental={self._sandbox.paths.cache}/hosts"]
        with self._written(crate, placed):
            program = self._cargo.program(host, options, toolchain.test_options)
        if isinstance(program, str):
            return Build(False, log=program)
        self._leftovers.add(program.path)
        return Build(True, program=program)

    def _incremental(self, crate: Crate, mode: Sequence[str]) -> str:
        return f"-Cincremental={self._sandbox.paths.cache}/incremental/{digest(crate.invocation.arguments, mode)[:12]}"

    def _build(self, crate: Crate, placed: Placed, options: list[str]) -> Build:
        invocation, cache = crate.invocation, self._sandbox.paths.cache
        ours = (*crate.toolchain.options, *crate.toolchain.test_options)
        words = [*invocation.arguments, *options, *ours, *_LENIENT, "--error-format=json"]
        # The arguments go in a file, since those of a large crate can outgrow a shell command.
        # No test may read the diagnostics, which quote the source.
        listed, report = f"{cache}/arguments", f"{cache}/diagnostics.json"
        self._sandbox.write({listed: "\n".join(words).encode()})
        command = f"exec {shlex.join([invocation.rustc, f'@{listed}'])} 2>{shlex.quote(report)}"
        with self._written(crate, placed):
            done = self._sandbox.build(command, cwd=invocation.folder, env=invocation.variables)
        if done.ok:
            return Build(True)
        stream = reports.decoded(self._sandbox.read(report))
        errors = reports.errors(stream)
        log = "".join(error.rendered for error in errors) or stream + done.output
        ending = "\nthe build ran over its time limit" if done.timed_out else ""
        return Build(False, errors, log[:_LOG_CHARACTERS] + ending)
