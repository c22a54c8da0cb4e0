"""Builds all of a function's mutants into one program, and runs it once for each."""

import math
import secrets
from collections.abc import Mapping, Sequence
from functools import cache

from pytest_xrepotest.languages.rust import placement, probes, reports
from pytest_xrepotest.languages.rust.cargo import Program
from pytest_xrepotest.languages.rust.command import run_driver, selected
from pytest_xrepotest.languages.rust.compiler import Compiler, Crate
from pytest_xrepotest.protocols import Focal, Mutant, Sandbox
from pytest_xrepotest.records import Fate

_SLOWDOWN = 10


class Mutator:
    def __init__(self, sandbox: Sandbox, compiler: Compiler) -> None:
        self._sandbox = sandbox
        self._compiler = compiler

    def viable(self, crate: Crate, focal: Focal, mutants: Sequence[Mutant]) -> set[str]:
        """Drop the copies that errors point into, until none is left: later passes only see well-typed code."""
        left = dict(enumerate(mutants, 1))
        while left and probes.can_switch(focal):
            versions = {number: mutant.focal for number, mutant in left.items()}
            body, lines = probes.switch(focal, versions, crate.toolchain.probe)
            build = self._compiler.check(crate, placement.unanswered(focal, [body]))
            if build.ok:
                return {mutant.id for mutant in left.values()}
            blamed = {_blamed(error, crate, lines) for error in build.errors if error.places}
            if not blamed or None in blamed:
                # Copies of a body that declares an `impl`, say, clash with each other.
                break
            left = {number: mutant for number, mutant in left.items() if number not in blamed}
        return {mutant.id for mutant in left.values() if self._builds_alone(crate, mutant.focal)}

    def run(
        self,
        crate: Crate,
        focal: Focal,
        destination: placement.Destination,
        mutants: Sequence[Mutant],
        clean_seconds: float,
        timeout: float,
    ) -> dict[str, Fate]:
        limits = [str(math.ceil(_SLOWDOWN * clean_seconds) + 1), str(math.ceil(timeout))]
        # Random numbers say nothing of a mutant's place in the order.
        numbered = {secrets.randbits(62) + 1: mutant for mutant in mutants}
        if probes.can_switch(focal):
            versions = {number: mutant.focal for number, mutant in numbered.items()}
            body, _ = probes.switch(focal, versions, crate.toolchain.probe)
            placed = destination.placed(focal, [body])
            if program := self._compiler.link(crate, placed, coverage=False).program:
                fates = self._fates(crate, focal, placed, program, [*limits, "scaled"], list(numbered), timeout)
                return {mutant.id: fates[number] for number, mutant in numbered.items()}
        rebuilt = {}
        for number, mutant in numbered.items():
            probe = probes.entry_probe(mutant.focal, crate.toolchain.probe)
            placed = destination.placed(mutant.focal, [probe])
            if program := self._compiler.link(crate, placed, coverage=False).program:
                rebuilt[mutant.id] = self._fates(crate, focal, placed, program, [*limits, "any"], [number], timeout)[
                    number
                ]
            else:
                # It builds without the answer, so the answer checks it at compile time.
                rebuilt[mutant.id] = Fate.ASSERTION
        return rebuilt

    def _builds_alone(self, crate: Crate, version: Focal) -> bool:
        return self._compiler.check(crate, placement.unanswered(version)).ok

    def _fates(
        self,
        crate: Crate,
        focal: Focal,
        placed: placement.Placed,
        program: Program,
        limits: list[str],
        numbers: list[int],
        timeout: float,
    ) -> dict[int, Fate]:
        @cache
        def is_test_code(spelling: str, line: int) -> bool:
            file = program.invocation.path_of(spelling)
            is_answer = file == crate.file and line in placed.lines
            return is_answer or self._compiler.test_code_at(crate, placed, file, line) is not None

        # A test that reads the source finds the original.
        self._sandbox.write({crate.file: focal.source})
        fates: dict[int, Fate] = {}
        while waiting := [number for number in numbers if number not in fates]:
            words = ["mutants.sh", *limits, *map(str, waiting)]
            allowed = (len(waiting) + 2) * (timeout + 2)
            run_driver(self._sandbox, crate, program, placed.lines, words, allowed)
            report = reports.decoded(self._sandbox.read(f"{self._sandbox.paths.out}/mutants"))
            found = reports.fates(report, selected(self._sandbox) or (), is_test_code)
            fates |= {number: found[number] for number in waiting if number in found}
            # A mutant that took the driver down with it is the first one without a result.
            if lost := [number for number in waiting if number not in found]:
                fates[lost[0]] = Fate.CRASH
        return fates


def _blamed(error: reports.Diagnostic, crate: Crate, copies: Mapping[int, range]) -> int | None:
    """The one copy that an error is about. An error that spans several is about their being together."""
    lines = [line for file, line in error.places if file == crate.spelling]
    touched = {number for number, taken in copies.items() if any(line in taken for line in lines)}
    return touched.pop() if len(touched) == 1 else None
