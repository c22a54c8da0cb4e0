"""Builds all of a function's mutants into one program, and runs it once for each."""

import math
import secrets
from collections.abc import Mapping, Sequence

from tree_sitter import Node

from pytest_xrepotest.languages.rust import instrument, placement, reports
from pytest_xrepotest.languages.rust.compiler import Compiler, Crate
from pytest_xrepotest.languages.rust.program import run_driver
from pytest_xrepotest.protocols import Focal, Mutant, Sandbox
from pytest_xrepotest.records import Fate

_SLOWDOWN = 10


class Mutator:
    def __init__(self, sandbox: Sandbox, compiler: Compiler) -> None:
        self._sandbox = sandbox
        self._compiler = compiler

    def viable(self, focal: Focal, mutants: Sequence[Mutant]) -> set[str]:
        """Drop the copies that errors point into, until none is left: later passes only see well-typed code."""
        crate = self._compiler.crate_of(focal)
        left = dict(enumerate(mutants, 1))
        while left and instrument.can_switch(focal):
            versions = {number: mutant.focal for number, mutant in left.items()}
            body, lines = instrument.switch(focal, versions, crate.toolchain.probe)
            build = self._compiler.check(crate, placement.place(focal.source, _root(focal), "", [body]).source)
            if build.ok:
                return {mutant.id for mutant in left.values()}
            blamed = {_blamed(error, crate, lines) for error in build.errors if error.places}
            if not blamed or None in blamed:
                # Copies of a body that declares an `impl`, say, clash with each other.
                break
            left = {number: mutant for number, mutant in left.items() if number not in blamed}
        return {mutant.id for mutant in left.values() if self._builds_alone(crate, mutant.focal)}

    def run(
        self, focal: Focal, home: Node, code: str, mutants: Sequence[Mutant], clean_seconds: float, timeout: float
    ) -> dict[str, Fate]:
        crate = self._compiler.crate_of(focal)
        limits = [str(math.ceil(_SLOWDOWN * clean_seconds) + 1), str(math.ceil(timeout))]
        # Random numbers say nothing of a mutant's place in the order.
        numbered = {secrets.randbits(62) + 1: mutant for mutant in mutants}
        if instrument.can_switch(focal):
            versions = {number: mutant.focal for number, mutant in numbered.items()}
            body, _ = instrument.switch(focal, versions, crate.toolchain.probe)
            placed = placement.place(focal.source, home, code, [body])
            if self._compiler.link(crate, placed.source, coverage=False).ok:
                fates = self._fates(crate, focal, placed, [*limits, "scaled"], list(numbered), timeout)
                return {mutant.id: fates[number] for number, mutant in numbered.items()}
        depth = placement.homes(focal).index(home)
        rebuilt = {}
        for number, mutant in numbered.items():
            probe = instrument.entry_probe(mutant.focal, crate.toolchain.probe)
            placed = placement.place(mutant.focal.source, placement.homes(mutant.focal)[depth], code, [probe])
            if self._compiler.link(crate, placed.source, coverage=False).ok:
                rebuilt[mutant.id] = self._fates(crate, focal, placed, [*limits, "any"], [number], timeout)[number]
            else:
                # It builds without the answer, so the answer checks it at compile time.
                rebuilt[mutant.id] = Fate.ASSERTION
        return rebuilt

    def _builds_alone(self, crate: Crate, version: Focal) -> bool:
        return self._compiler.check(crate, placement.place(version.source, _root(version), "").source).ok

    def _fates(
        self,
        crate: Crate,
        focal: Focal,
        placed: placement.Placed,
        limits: list[str],
        numbers: list[int],
        timeout: float,
    ) -> dict[int, Fate]:
        # A test that reads the source finds the original.
        self._sandbox.write({crate.file: focal.source})
        out = self._sandbox.paths.out
        fates: dict[int, Fate] = {}
        while waiting := [number for number in numbers if number not in fates]:
            words = ["mutants.sh", *limits, *map(str, waiting)]
            allowed = (len(waiting) + 2) * (timeout + 2)
            run_driver(self._sandbox, crate, self._compiler.program, placed.lines, words, allowed)
            names, report = (reports.decoded(self._sandbox.read(f"{out}/{name}")) for name in ("names", "mutants"))
            found = reports.fates(report, names.split(), crate.spelling, placed.lines)
            fates |= {number: found[number] for number in waiting if number in found}
            # A mutant that took the driver down with it is the first one without a result.
            if lost := [number for number in waiting if number not in found]:
                fates[lost[0]] = Fate.CRASH
        return fates


def _root(focal: Focal) -> Node:
    return placement.homes(focal)[0]


def _blamed(error: reports.Diagnostic, crate: Crate, copies: Mapping[int, range]) -> int | None:
    """The one copy that an error is about. An error that spans several is about their being together."""
    lines = [line for file, line in error.places if file == crate.spelling]
    touched = {number for number, taken in copies.items() if any(line in taken for line in lines)}
    return touched.pop() if len(touched) == 1 else None
