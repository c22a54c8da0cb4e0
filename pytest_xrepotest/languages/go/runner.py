"""Judges a Go test with one `go test -c` and one run of the binary."""

import math
import shlex
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from string import Template

from pytest_xrepotest.errors import HarnessError
from pytest_xrepotest.languages.go import mutation
from pytest_xrepotest.languages.go.command import DRIVERS, SHELL_SETUP, STARTS_GO
from pytest_xrepotest.languages.go.coverage import Instrumented
from pytest_xrepotest.languages.go.reports import outcome_of, tally_of
from pytest_xrepotest.languages.go.toolchain import Toolchain
from pytest_xrepotest.languages.kit.mutants import run_in_batches
from pytest_xrepotest.languages.kit.reports import Report
from pytest_xrepotest.protocols import Evidence, Focal, Mutant, Runner, Sandbox
from pytest_xrepotest.records import Fate

#: A mutant may take this many steps, and so many more for each step of the original.
_SPARE_STEPS, _STEPS_FACTOR = 200_000, 100
_TIME_FACTOR = 10
#: On top of a mutant's CPU time, for one that sleeps or waits.
_SPARE_SECONDS = 2
_COUNTS_ALLOCATIONS = ("AllocsPer", "AllocedBytesPerOp", "MemAllocs", "ReadMemStats")


class GoRunner(Runner):
    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        self._go = Toolchain(sandbox)
        self._instrumented: dict[str, Instrumented] = {}

    def judge(self, focal: Focal, code: str, timeout: float) -> Evidence:
        instrumented = self._instrumented.get(focal.function.text)
        if instrumented is None:
            instrumented, complaint = self._go.instrument(focal)
            if instrumented is None:
                self._go.demand_sound(focal, None)
                return Evidence(compiled=False, log=complaint)
            self._instrumented[focal.function.text] = instrumented
        built = self._go.build_test(focal, instrumented.text, code, vet=True)
        if not built.ok:
            log = self._go.with_notice(built.output)
            self._go.demand_sound(focal, instrumented.text)
            return Evidence(compiled=False, log=log)
        report = self._run(focal, code, timeout)
        blocks = set(report.numbers("block"))
        runs_again = not report.run.tampered and self._may_see_the_probe(focal, code, report)
        if runs_again and self._go.build_test(focal, None, code, vet=False).ok:
            report = self._run(focal, code, timeout)
        lines = instrumented.lines(focal.function, blocks)
        return Evidence(
            True, self._go.with_notice(report.run.output), report.run, tally_of(report), bool(blocks), lines
        )

    def control(self, focal: Focal, timeout: float) -> Evidence:
        test = Template((DRIVERS / "control.go.in").read_text(encoding="utf-8"))
        return self.judge(focal, test.substitute(package=focal.function.metadata["package"]), timeout)

    def viable(self, focal: Focal, mutants: Sequence[Mutant]) -> set[str]:
        while mutants:
            errors = self._go.check_types(focal, mutation.with_copies(focal, mutants))
            refused = mutation.refused(errors)
            if not refused:
                raise HarnessError(f"the mutants of {focal.path} cannot be checked: {errors.strip()[-2000:]}")
            mutants = [mutant for mutant in mutants if mutant.id not in refused]
            if mutation.TYPES_CHECKED in refused:
                break
        return {mutant.id for mutant in mutants}

    def run_mutants(
        self, focal: Focal, code: str, mutants: Sequence[Mutant], clean: Evidence, timeout: float
    ) -> dict[str, Fate]:
        function = mutation.with_switch(focal, mutants, self._go.probe)
        if not self._go.build_test(focal, function, code, vet=False).ok:
            if len(mutants) == 1:
                return {mutants[0].id: Fate.SURVIVED}
            # All the copies together can be too much for the compiler's time or memory.
            halves = mutants[: len(mutants) // 2], mutants[len(mutants) // 2 :]
            parts = (self.run_mutants(focal, code, half, clean, timeout) for half in halves)
            return {name: outcome for part in parts for name, outcome in part.items()}
        clean_seconds = clean.run.seconds if clean.run else timeout
        cpu_limit = max(1, math.ceil(min(timeout, _TIME_FACTOR * clean_seconds)))
        original = self._run_each(focal, ["original"], 0, cpu_limit)
        if self._may_see_the_probe(focal, code, original):
            return {mutant.id: self._built_alone(focal, code, mutant, cpu_limit) for mutant in mutants}
        budget = _SPARE_STEPS + _STEPS_FACTOR * max(original.numbers("steps"), default=0)
        return self._outcomes(focal, mutants, budget, cpu_limit)

    def _may_see_the_probe(self, focal: Focal, code: str, report: Report) -> bool:
        """Calls to the probe can keep a function from being inlined, and so make it allocate."""
        return report.has("failed") and any(self._mentions(focal, code, word) for word in _COUNTS_ALLOCATIONS)

    def _mentions(self, focal: Focal, code: str, word: str) -> bool:
        return word in code or self._go.mentions(focal, word)

    def _built_alone(self, focal: Focal, code: str, mutant: Mutant, cpu_limit: int) -> Fate:
        if not self._go.build_test(replace(focal, source=mutant.focal.source), None, code, vet=False).ok:
            return Fate.SURVIVED
        return self._outcomes(focal, [mutant], 0, cpu_limit)[mutant.id]

    def _outcomes(self, focal: Focal, mutants: Sequence[Mutant], budget: int, cpu_limit: int) -> dict[str, Fate]:
        def start(waiting: Sequence[Mutant]) -> Report:
            return self._run_each(focal, [mutant.id for mutant in waiting], budget, cpu_limit)

        return run_in_batches(mutants, start, partial(outcome_of, cpu_limit=cpu_limit))

    def _run(self, focal: Focal, code: str, timeout: float) -> Report:
        # The flags that `go test -v` gives, with a limit that ours always comes before.
        flags = ["-test.v", "-test.paniconexit0", f"-test.timeout={max(600, math.ceil(20 * timeout))}s"]
        command = f"XREPOTEST_FIRST=1 exec {shlex.join([self._go.binary, *flags])}"
        if self._mentions(focal, code, STARTS_GO):
            command = f"{SHELL_SETUP}\n{command}"
        return Report.read(self._sandbox, self._sandbox.run(command, timeout=timeout, cwd=self._go.folder(focal)))

    def _run_each(self, focal: Focal, ids: Sequence[str], budget: int, cpu_limit: int) -> Report:
        paths = self._sandbox.paths
        arguments = [f"{paths.tools}/run-mutants.sh", self._go.binary, paths.out, str(cpu_limit), str(budget), *ids]
        # The driver has no clock of its own, so a batch gets the time of one mutant and is started again if need be.
        command, limit = f"exec sh {shlex.join(arguments)}", cpu_limit + _SPARE_SECONDS
        return Report.read(self._sandbox, self._sandbox.run(command, timeout=limit, cwd=self._go.folder(focal)))
