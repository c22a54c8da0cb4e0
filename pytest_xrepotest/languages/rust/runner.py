"""One build and one run of an answer."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from pytest_xrepotest.languages.kit.reports import Report
from pytest_xrepotest.languages.kit.syntax import body_of
from pytest_xrepotest.languages.rust import cargo_mutants, coverage, placement, probes, reports, syntax
from pytest_xrepotest.languages.rust.cargo import Cargo, Program
from pytest_xrepotest.languages.rust.command import run_driver, selected
from pytest_xrepotest.languages.rust.compiler import Compiler, Crate
from pytest_xrepotest.languages.rust.crates import Crates
from pytest_xrepotest.languages.rust.mutation import Mutator
from pytest_xrepotest.languages.rust.placement import Destination
from pytest_xrepotest.protocols import Evidence, Focal, Mutant, Runner, Sandbox, Tally
from pytest_xrepotest.records import Fate, MutationResult

_SOUND_TEST = "#[test] fn runs() {}"


@dataclass(frozen=True)
class _Attempt:
    evidence: Evidence
    crate: Crate
    destination: Destination
    names: Sequence[str] = ()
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
        return best.evidence

    def control(self, focal: Focal, timeout: float) -> Evidence:
        return self.judge(focal, _SOUND_TEST, timeout)

    def viable(self, focal: Focal, mutants: Sequence[Mutant]) -> set[str]:
        return self._mutator.viable(self._crates.of(focal), focal, mutants)

    def run_mutants(
        self, focal: Focal, code: str, mutants: Sequence[Mutant], clean: Evidence, timeout: float
    ) -> dict[str, Fate]:
        attempt, seconds = self._passed(focal, code, timeout), clean.run.seconds if clean.run else timeout
        return self._mutator.run(attempt.crate, focal, attempt.destination, mutants, seconds, timeout)

    def run_mutation_tool(self, tool: str, focal: Focal, code: str, timeout: float) -> MutationResult:
        attempt = self._passed(focal, code, timeout)
        self._sandbox.write(self._compiler.files(attempt.crate, attempt.destination.placed(focal)))
        return cargo_mutants.score(self._sandbox, attempt.crate, focal, attempt.names, timeout)

    def _passed(self, focal: Focal, code: str, timeout: float) -> _Attempt:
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
        measures = crate.toolchain.llvm is not None
        placed = destination.placed(focal, [probes.entry_probe(focal, probe), *(probed.splices if probed else ())])
        link = partial(self._compiler.link, placed=placed, coverage=True)
        crate, build = (
            self._compiler.without_clashes(crate, focal, placed, link) if placed.lines else (crate, link(crate))
        )
        if build.program is None:
            # The probe's random name would make the same error read differently in each run.
            evidence = Evidence(compiled=False, log=build.log.replace(probe, "probe"), measures_coverage=measures)
            return _Attempt(evidence, crate, destination, errors=len(build.errors))
        run = run_driver(self._sandbox, crate, build.program, placed.lines, ["test.sh"], timeout)
        names = selected(self._sandbox)
        log = reports.decoded(self._sandbox.read(f"{self._sandbox.paths.out}/log"))
        report = Report.read(self._sandbox, run)
        tally = None if names is None else reports.tally(log, names)
        evidence = Evidence(True, run.output, run, tally, report.has("entered"), measures_coverage=measures)
        if not (measures and names):
            return _Attempt(evidence, crate, destination, names or ())
        lines = probed.lines(report.numbers("reached")) if probed else self._counted_lines(crate, build.program, focal)
        if lines == {} and not probed and syntax.code_lines(focal.function):
            return self._attempt(crate, focal, destination, timeout, by_statement=True)
        if lines == {}:
            # A body with no statement has run in full once it is entered.
            lines = {body_of(focal.function.node).start_point.row + 1: evidence.invoked}
        return _Attempt(replace(evidence, lines=lines), crate, destination, names)

    def _counted_lines(self, crate: Crate, program: Program, focal: Focal) -> dict[int, bool] | None:
        paths, llvm = self._sandbox.paths, crate.toolchain.llvm
        profile, report = f"{paths.stage}/profile", f"{paths.stage}/lcov"
        merge = shlex.join([f"{llvm}/llvm-profdata", "merge", "--sparse", "--num-threads=1", "-o", profile])
        options = ["--format=lcov", "--skip-functions", "--num-threads=1", f"--instr-profile={profile}"]
        export = shlex.join([f"{llvm}/llvm-cov", "export", *options, *program.objects, program.path, crate.file])
        done = self._sandbox.build(f"{merge} {shlex.quote(paths.out)}/*.profraw && {export} >{shlex.quote(report)}")
        if not done.ok:
            return None
        hits = reports.line_hits(reports.decoded(self._sandbox.read(report)), crate.file)
        return {line: hits[line] for line in syntax.code_lines(focal.function) & hits.keys()}
