"""Builds all of a function's mutants into one program, and runs it once for each."""

import math
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache

from pytest_xrepotest.languages.kit.mutants import batch_limit, run_in_batches
from pytest_xrepotest.languages.kit.reports import Report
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
        numbered = [replace(mutant, id=str(secrets.randbits(62) + 1)) for mutant in mutants]

        def build_and_run(placed: placement.Placed, batch: Sequence[Mutant], steps: str) -> dict[str, Fate]:
            program = self._compiler.link(crate, placed, coverage=False).program
            return self._outcomes(crate, focal, placed, program, [*limits, steps], batch, timeout) if program else {}

        outcomes = {}
        if probes.can_switch(focal):
            body, _ = probes.switch(focal, {int(each.id): each.focal for each in numbered}, crate.toolchain.probe)
            outcomes = build_and_run(destination.placed(focal, [body]), numbered, "scaled")
        for mutant in numbered:
            if mutant.id not in outcomes:
                probe = probes.entry_probe(mutant.focal, crate.toolchain.probe)
                outcomes |= build_and_run(destination.placed(mutant.focal, [probe]), [mutant], "any")
        # A mutant builds without the answer. If it does not build with it, the answer checks it at compile time.
        return {
            mutant.id: outcomes.get(each.id, Fate.ASSERTION) for mutant, each in zip(mutants, numbered, strict=True)
        }

    def _builds_alone(self, crate: Crate, version: Focal) -> bool:
        return self._compiler.check(crate, placement.unanswered(version)).ok

    def _outcomes(
        self,
        crate: Crate,
        focal: Focal,
        placed: placement.Placed,
        program: Program,
        limits: list[str],
        mutants: Sequence[Mutant],
        timeout: float,
    ) -> dict[str, Fate]:
        @cache
        def is_test_code(spelling: str, line: int) -> bool:
            file = program.invocation.path_of(spelling)
            is_answer = file == crate.file and line in placed.lines
            return is_answer or self._compiler.test_code_at(crate, placed, file, line) is not None

        def start(waiting: Sequence[Mutant]) -> Report:
            words = ["mutants.sh", *limits, *(mutant.id for mutant in waiting)]
            run = run_driver(self._sandbox, crate, program, placed.lines, words, batch_limit(waiting, timeout + 2))
            names[:] = selected(self._sandbox) or ()
            return Report.read(self._sandbox, run)

        names: list[str] = []
        # A test that reads the source finds the original.
        self._sandbox.write({crate.file: focal.source})
        return run_in_batches(mutants, start, lambda report: reports.outcome_of(report, names, is_test_code))


def _blamed(error: reports.Diagnostic, crate: Crate, copies: Mapping[int, range]) -> int | None:
    """The one copy that an error is about. An error that spans several is about their being together."""
    lines = [line for file, line in error.places if file == crate.spelling]
    touched = {number for number, taken in copies.items() if any(line in taken for line in lines)}
    return touched.pop() if len(touched) == 1 else None
