"""One build and one run of an answer."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from pytest_xrepotest.languages.kit.syntax import body_of
from pytest_xrepotest.languages.rust import (
    assertions,
    cargo_mutants,
    coverage,
    driving,
    placement,
    probes,
    regions,
    syntax,
)
from pytest_xrepotest.languages.rust.cargo import Cargo
from pytest_xrepotest.languages.rust.compiler import Compiler, Crate
from pytest_xrepotest.languages.rust.crates import Crates
from pytest_xrepotest.languages.rust.mutation import Mutator, Passed
from pytest_xrepotest.languages.rust.placement import Destination
from pytest_xrepotest.protocols import Evidence, Focal, Mutant, Runner, Sandbox, Tally
from pytest_xrepotest.records import Fate, MutationResult

_SOUND_TEST = "#[test] fn runs() {}"


@dataclass(frozen=True)
class _Attempt:
    evidence: Evidence
    crate: Crate
    destination: Destination
    run: driving.Run | None = None
    errors: int = 0

    @property
    def has_tests(self) -> bool:
        return self.evidence.compiled and self.evidence.tally != Tally()


class RustRunner(Runner):
    def __init__(self, sandbox: Sandbox) -> None:
        cargo = Cargo(sandbox)
        self._sandbox = sandbox
        self._compiler = Compiler(sandbox, cargo)
        self._crates = Crates(sandbox, cargo, self._compiler)
        self._mutator = Mutator(sandbox, self._compiler)
        self._latest: tuple[Focal, str, _Attempt] | None = None
        self._passed: Passed | None = None

    def judge(self, focal: Focal, code: str, timeout: float) -> Evidence:
        attempts = []
        for attempt in self._attempts(focal, code, timeout):
            attempts.append(attempt)
            if attempt.has_tests:
                break
        if not attempts:
            return Evidence(compiled=False, log=f"no target that holds {focal.test_file} builds")
        # Of builds that all failed, the one with the fewest errors says best what is wrong with the answer.
        best = min(attempts, key=lambda each: (not each.has_tests, not each.evidence.compiled, each.errors))
        self._latest = focal, code, best
        self._passed = Passed(best.crate, focal, best.destination, best.run, timeout) if best.run else None
        evidence = replace(best.evidence, asserts=assertions.makes_any(code, focal))
        if best.crate.toolchain.probe in code:
            return replace(evidence, tampered="the test names the harness's probe")
        return evidence

    def expect_mutants(self, focal: Focal, mutants: Callable[[], Sequence[Mutant]]) -> None:
        self._mutator.expect(focal, mutants)

    def control(self, focal: Focal, timeout: float) -> Evidence:
        return self.judge(focal, _SOUND_TEST, timeout)

    def viable(self, focal: Focal, mutants: Sequence[Mutant]) -> set[str]:
        passed = self._passed if self._passed and self._passed.focal is focal else None
        return self._mutator.viable(self._crates.of(focal), focal, mutants, passed)

    def run_mutants(
        self, focal: Focal, code: str, mutants: Sequence[Mutant], clean: Evidence, timeout: float
    ) -> dict[str, Fate]:
        self._attempt_of(focal, code, timeout)
        assert self._passed
        return self._mutator.run(self._passed, mutants)

    def run_mutation_tool(self, tool: str, focal: Focal, code: str, timeout: float) -> MutationResult:
        attempt = self._attempt_of(focal, code, timeout)
        self._sandbox.write(self._compiler.files(attempt.crate, attempt.destination.placed(focal)))
        names = attempt.run.names if attempt.run else None
        return cargo_mutants.score(self._sandbox, attempt.crate, focal, names or (), timeout)

    def _attempt_of(self, focal: Focal, code: str, timeout: float) -> _Attempt:
        if self._latest is None or self._latest[0] is not focal or self._latest[1] != code:
            self.judge(focal, code, timeout)
        assert self._latest
        return self._latest[2]

    def _attempts(self, focal: Focal, code: str, timeout: float) -> Iterator[_Attempt]:
        """One for each build that the test may belong in."""
        destinations = placement.destinations(self._sandbox, focal, code)
        for crate in self._crates.for_test(focal):
            for destination in destinations:
                attempt = self._attempt(crate, focal, destination, timeout, coverage.is_under_macro(focal.function))
                if attempt.evidence.compiled:
                    break
            yield attempt

    def _attempt(
        self, crate: Crate, focal: Focal, destination: Destination, timeout: float, by_statement: bool
    ) -> _Attempt:
        probe = crate.toolchain.probe
        probed = coverage.probed(focal.function, probe) if by_statement else None
        measures = crate.toolchain.measures_coverage
        placed = destination.placed(focal, [probes.entry_probe(focal, probe), *(probed.splices if probed else ())])
        link = partial(self._compiler.link, placed=placed, coverage=True)
        crate, build = (
            self._compiler.without_clashes(crate, focal, placed, link) if placed.lines else (crate, link(crate))
        )
        if build.program is None:
            # The probe's random name would make the same error read differently in each run.
            evidence = Evidence(compiled=False, log=build.log.replace(probe, "probe"), measures_coverage=measures)
            return _Attempt(evidence, crate, destination, errors=len(build.errors))
        function = focal.function
        covered = range(function.start_line, function.end_line + 1) if measures and not probed else range(0)
        request = driving.Request("judge", placed.lines, covered)
        run = driving.drive(self._sandbox, crate, build.program, request, timeout, focal.source)
        evidence = Evidence(
            True,
            run.done.output,
            run.done,
            run.tally,
            run.all.has("entered"),
            tampered=run.tampered,
            measures_coverage=measures,
        )
        if not (measures and run.names):
            return _Attempt(evidence, crate, destination, run)
        lines = (
            probed.lines(run.all.numbers("reached"))
            if probed
            else regions.lines(run.all, crate.file, syntax.code_lines(function))
        )
        if lines == {} and not probed and syntax.code_lines(focal.function):
            return self._attempt(crate, focal, destination, timeout, by_statement=True)
        if lines == {}:
            # A body with no statement has run in full once it is entered.
            lines = {body_of(focal.function.node).start_point.row + 1: evidence.invoked}
        return _Attempt(replace(evidence, lines=lines), crate, destination, run)
