"""Builds all of a function's mutants into one program, and runs it once for each."""

import math
import re
import secrets
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache

from pytest_xrepotest.languages.kit.mutants import run_each
from pytest_xrepotest.languages.kit.syntax import Splice, parts
from pytest_xrepotest.languages.rust import coverage, driving, placement, probes, reports, syntax
from pytest_xrepotest.languages.rust.cargo import Program
from pytest_xrepotest.languages.rust.compiler import Build, Compiler, Crate
from pytest_xrepotest.languages.rust.driving import Request, Run
from pytest_xrepotest.languages.rust.placement import Destination, Placed
from pytest_xrepotest.protocols import Focal, Mutant, Sandbox
from pytest_xrepotest.records import Fate
from pytest_xrepotest.store.digests import digest

_SLOWDOWN = 10
_SPARE_STEPS, _STEPS_FOR_EACH = 500_000, 200
_MEMORY_BYTES = 2_048_000_000
_RUNS_CARGO = re.compile(r'"cargo"|"CARGO"')
# What lets an answer add an implementation to one of the crate's types, or change a name outside of its module.
_REACHES_OUT = re.compile(
    r"\b(impl|path|macro_export|macro_use|no_mangle|export_name)\b"
    r"|\b(?!(assert(_eq|_ne)?|vec|format|e?print(ln)?|write(ln)?|matches|panic|unreachable|concat)!)\w+\s*!\s*[(\[{]"
)

#: A body with a copy for each version, and the lines of each copy.
_Switch = tuple[Splice, dict[int, range]]


@dataclass(frozen=True)
class _Built:
    program: Program
    request: Request
    is_test_code: driving.IsTestCode


@dataclass
class Passed:
    """An answer that has passed its clean run."""

    crate: Crate
    focal: Focal
    destination: Destination
    clean: Run
    timeout: float
    #: The versions that were last built into one program for it, and that program, unless it does not build.
    numbers: frozenset[int] = frozenset()
    switched: _Built | None = None


class Mutator:
    def __init__(self, sandbox: Sandbox, compiler: Compiler) -> None:
        self._sandbox = sandbox
        self._compiler = compiler
        self._salt = secrets.token_hex(16)
        self._expected: tuple[Focal, Callable[[], Sequence[Mutant]]] | None = None
        self._latest_switch: dict[object, _Switch] = {}

    def expect(self, focal: Focal, mutants: Callable[[], Sequence[Mutant]]) -> None:
        """With all of them in every answer's program, rustc finds the function unchanged and compiles it only once."""
        self._expected = focal, mutants

    def viable(self, crate: Crate, focal: Focal, mutants: Sequence[Mutant], passed: Passed | None) -> set[str]:
        """Drop the copies that errors point into, until none is left: later passes only see well-typed code.

        If an answer has `passed`, and has no bearing on what builds, the last round also gives its program.
        """
        if passed and (passed.crate != crate or not _stands_apart(passed)):
            passed = None
        left = list(mutants)
        while left and probes.can_switch(focal) and not any(each.is_control for each in left):
            versions = self._versions(focal, left)
            body, lines = self._switch(crate, focal, versions)
            if passed:
                build = self._link_switched(passed, versions)
            else:
                build = self._compiler.check(crate, placement.unanswered(focal, [body]))
            if build.ok:
                return {mutant.id for mutant in left}
            if passed:
                passed.numbers = frozenset()
            blamed = {_blamed(error, crate, lines) for error in build.errors if error.places}
            if not blamed or not blamed.isdisjoint((None, self._number(focal))):
                # Copies of a body that declares an `impl`, say, clash with each other.
                break
            left = [mutant for mutant in left if self._number(mutant.plain) not in blamed]
        return {mutant.id for mutant in left if self._compiler.check(crate, placement.unanswered(mutant.focal)).ok}

    def run(self, passed: Passed, mutants: Sequence[Mutant]) -> dict[str, Fate]:
        switched = self._switched(passed, mutants)

        def run_one(mutant: Mutant) -> Fate:
            shown = mutant.focal.source if _RUNS_CARGO.search(passed.destination.code) else mutant.shown
            built = switched or next(filter(None, self._rebuilds(passed, mutant, shown)), None)
            if built is None:
                # It builds without the answer, so the answer checks it at compile time.
                return Fate.ASSERTION
            request = replace(built.request, switch=self._number(mutant.plain))
            return self._trial(passed, built.program, request, shown).fate(passed.clean, built.is_test_code)

        return run_each(mutants, run_one)

    def _switched(self, passed: Passed, mutants: Sequence[Mutant]) -> _Built | None:
        """The answer's one program for all of the mutants, if there can be one."""
        focal = passed.focal
        if not probes.can_switch(focal) or _reads_source(passed):
            return None
        if not passed.numbers.issuperset(self._versions(focal, mutants)):
            expected = self._expected[1]() if self._expected and self._expected[0] is focal else ()
            self._link_switched(passed, self._versions(focal, [*expected, *mutants]))
        return passed.switched

    def _link_switched(self, passed: Passed, versions: Mapping[int, Focal]) -> Build:
        body, lines = self._switch(passed.crate, passed.focal, versions)
        placed = passed.destination.placed(passed.focal, [body])
        build = self._compiler.link(passed.crate, placed, coverage=False)
        built = self._built(passed, placed, build, max(each.stop for each in lines.values()))
        passed.numbers = frozenset(versions)
        passed.switched = built and self._with_limits(passed, built, self._number(passed.focal))
        return build

    def _switch(self, crate: Crate, focal: Focal, versions: Mapping[int, Focal]) -> _Switch:
        # Where Cargo builds, a build script or a procedural macro may need the function.
        default = self._number(focal) if crate.host else None
        key = frozenset(versions), focal.source, focal.function.node.start_byte, crate.toolchain.probe, default
        if key not in self._latest_switch:
            self._latest_switch = {key: probes.switch(focal, versions, crate.toolchain.probe, default)}
        return self._latest_switch[key]

    def _with_limits(self, passed: Passed, built: _Built, original: int) -> _Built:
        """The limits are for mutants: a test that needs more memory by itself goes without that one."""
        for memory in (_MEMORY_BYTES, 0):
            request = replace(built.request, switch=original, memory_bytes=memory)
            if (run := self._trial(passed, built.program, request, passed.focal.source)).done.ok:
                break
        steps = run.all.numbers("steps")
        budget = _STEPS_FOR_EACH * max(steps) + _SPARE_STEPS if steps else driving.NO_LIMIT
        return replace(built, request=replace(request, steps=min(budget, driving.NO_LIMIT)))

    def _rebuilds(self, passed: Passed, mutant: Mutant, shown: bytes) -> Iterator[_Built | None]:
        """With its rewrites, and then without them in case that they are at fault."""
        probe, path = passed.crate.toolchain.probe, f"{self._sandbox.paths.cache}/{self._salt}.rs"
        for version in (mutant.focal, mutant.plain):
            change, others = probes.padding(version, probe), {}
            if _reads_source(passed):
                change, others[path] = probes.hidden(version, shown, probe, path)
            placed = passed.destination.placed(version, [change])
            placed = replace(placed, others={**placed.others, **others})
            build = self._compiler.link(passed.crate, placed, coverage=False)
            yield self._built(passed, placed, build, version.function.end_line)

    def _built(self, passed: Passed, placed: Placed, build: Build, last_line: int) -> _Built | None:
        """`last_line` is the function's, in what was built."""
        crate, function, program = passed.crate, passed.focal.function, build.program
        if program is None:
            return None
        blames_caller = any("track_caller" in mark for mark in syntax.attributes(function.node))

        @cache
        def is_test_code(spelling: str, line: int, column: int) -> bool:
            file = program.invocation.path_of(spelling)
            if file == crate.file and function.start_line <= line <= last_line:
                return False
            if file != crate.file or line not in placed.lines:
                return self._compiler.test_code_at(crate, placed, file, line) is not None
            there = placed.source.split(b"\n")[line - 1].decode(errors="replace")[column - 1 :]
            return not (blames_caller and re.match(rf"([\w<>]+::)*{re.escape(function.name)}\b", there))

        seconds = math.ceil(_SLOWDOWN * passed.clean.done.seconds) + 1
        request = Request("trial", placed.lines, processor_seconds=seconds, memory_bytes=_MEMORY_BYTES)
        return _Built(program, request, is_test_code)

    def _trial(self, passed: Passed, program: Program, request: Request, shown: bytes) -> Run:
        return driving.drive(self._sandbox, passed.crate, program, request, passed.timeout, shown)

    def _versions(self, focal: Focal, mutants: Iterable[Mutant]) -> dict[int, Focal]:
        return {self._number(version): version for version in (focal, *(mutant.plain for mutant in mutants))}

    def _number(self, version: Focal) -> int:
        """Control mutants have the original's. No number, and no place among the copies, says which one that is."""
        return int(digest(self._salt, version.function.text)[:15], 16) + 1


def _stands_apart(passed: Passed) -> bool:
    code = passed.destination.code
    items = {node.type for node in parts(syntax.parse(code.encode(errors="replace")))}
    is_plain = items <= {"mod_item", "attribute_item"} and not _REACHES_OUT.search(code)
    return is_plain and passed.focal.test_file is None and not _reads_source(passed)


def _reads_source(passed: Passed) -> bool:
    """Such an answer must not find all of the copies there. A macro would not see a body that is in another file."""
    return probes.may_read_source(passed.destination.code) and not coverage.is_under_macro(passed.focal.function)


def _blamed(error: reports.Diagnostic, crate: Crate, copies: Mapping[int, range]) -> int | None:
    """The one copy that an error is about. An error that spans several is about their being together."""
    lines = [line for file, line in error.places if file == crate.spelling]
    touched = {number for number, taken in copies.items() if any(line in taken for line in lines)}
    return touched.pop() if len(touched) == 1 else None
