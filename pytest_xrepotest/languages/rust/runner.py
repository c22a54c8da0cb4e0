"""One build and one run of an answer."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass

from tree_sitter import Node

from pytest_xrepotest.errors import HarnessError
from pytest_xrepotest.languages.rust import cargo_mutants, instrument, placement, reports, syntax
from pytest_xrepotest.languages.rust.compiler import Compiler, Crate
from pytest_xrepotest.languages.rust.mutation import Mutator
from pytest_xrepotest.languages.rust.program import run_driver
from pytest_xrepotest.protocols import Evidence, Focal, Mutant, Runner, Sandbox, Tally
from pytest_xrepotest.records import Fate, MutationResult

_SOUND_TEST = "#[test] fn runs() {}"
_SOUND_TEST_SECONDS = 60


@dataclass(frozen=True)
class _Attempt:
    evidence: Evidence
    #: The module that the answer went into.
    home: Node
    names: Sequence[str] = ()


class RustRunner(Runner):
    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        self._compiler = Compiler(sandbox)
        self._mutator = Mutator(sandbox, self._compiler)
        self._sound_files: set[tuple[str, tuple[str, ...]]] = set()
        self._latest: tuple[Focal, str, _Attempt] | None = None

    def judge(self, focal: Focal, code: str, timeout: float) -> Evidence:
        crate = self._compiler.crate_of(focal)
        for home in placement.homes(focal):
            attempt = self._attempt(crate, focal, home, code, timeout)
            if attempt.evidence.compiled:
                break
        self._latest = focal, code, attempt
        evidence = attempt.evidence
        if not _is_complete(evidence) and not (evidence.run and evidence.run.timed_out):
            self._demand_soundness(crate, focal)
        return evidence

    def control(self, focal: Focal, timeout: float) -> Evidence:
        return self.judge(focal, _SOUND_TEST, timeout)

    def viable(self, focal: Focal, mutants: Sequence[Mutant]) -> set[str]:
        return self._mutator.viable(focal, mutants)

    def run_mutants(
        self, focal: Focal, code: str, mutants: Sequence[Mutant], clean: Evidence, timeout: float
    ) -> dict[str, Fate]:
        home = self._passed(focal, code, timeout).home
        return self._mutator.run(focal, home, code, mutants, clean.run.seconds if clean.run else timeout, timeout)

    def run_mutation_tool(self, tool: str, focal: Focal, code: str, timeout: float) -> MutationResult:
        attempt = self._passed(focal, code, timeout)
        crate = self._compiler.crate_of(focal)
        self._sandbox.write({**crate.overrides, crate.file: placement.place(focal.source, attempt.home, code).source})
        return cargo_mutants.score(self._sandbox, crate, focal, attempt.names, timeout)

    def _passed(self, focal: Focal, code: str, timeout: float) -> _Attempt:
        if self._latest is None or self._latest[0] is not focal or self._latest[1] != code:
            self.judge(focal, code, timeout)
        assert self._latest
        return self._latest[2]

    def _attempt(self, crate: Crate, focal: Focal, home: Node, code: str, timeout: float) -> _Attempt:
        measures = crate.toolchain.llvm is not None
        placed = placement.place(focal.source, home, code, [instrument.entry_probe(focal, crate.toolchain.probe)])
        build = self._compiler.link(crate, placed.source, coverage=True)
        if not build.ok:
            # The probe's random name would make the same error read differently in each run.
            log = build.log.replace(crate.toolchain.probe, "probe")
            return _Attempt(Evidence(compiled=False, log=log, measures_coverage=measures), home)
        run = run_driver(self._sandbox, crate, self._compiler.program, placed.lines, ["test.sh"], timeout)
        out = self._sandbox.paths.out
        listed, log, notes = (
            reports.decoded(self._sandbox.read(f"{out}/{name}")) for name in ("names", "log", "notes")
        )
        names, invoked = listed.replace("\0", "").split(), "entered" in notes.split("\n")
        evidence = Evidence(
            compiled=True,
            log=run.output,
            run=run,
            tally=reports.tally(log, names) if listed else None,
            invoked=invoked,
            lines=self._lines(crate, focal, invoked) if measures and names else None,
            measures_coverage=measures,
        )
        return _Attempt(evidence, home, names)

    def _lines(self, crate: Crate, focal: Focal, invoked: bool) -> dict[int, bool] | None:
        paths, llvm = self._sandbox.paths, crate.toolchain.llvm
        profile, report = f"{paths.stage}/profile", f"{paths.stage}/lcov"
        merge = shlex.join([f"{llvm}/llvm-profdata", "merge", "--sparse", "--num-threads=1", "-o", profile])
        options = ["--format=lcov", "--skip-functions", "--num-threads=1", f"--instr-profile={profile}"]
        export = shlex.join([f"{llvm}/llvm-cov", "export", *options, self._compiler.program, crate.file])
        done = self._sandbox.build(f"{merge} {shlex.quote(paths.out)}/*.profraw && {export} >{shlex.quote(report)}")
        if not done.ok:
            return None
        hits = reports.line_hits(reports.decoded(self._sandbox.read(report)), crate.file)
        opening = syntax.body_of(focal.function.node).start_point.row + 1
        lines = {line: hits[line] for line in syntax.code_lines(focal.function) & hits.keys()}
        return lines or {opening: invoked}

    def _demand_soundness(self, crate: Crate, focal: Focal) -> None:
        """Before an answer takes the blame, see a test that cannot fail build, run and be measured."""
        if focal.is_mutant or (crate.file, crate.target.options) in self._sound_files:
            return
        evidence = self._attempt(crate, focal, placement.homes(focal)[0], _SOUND_TEST, _SOUND_TEST_SECONDS).evidence
        if evidence.tally != Tally(passed=1):
            raise HarnessError(f"even an empty test fails in {focal.path}:\n{evidence.log.strip()[:4000]}")
        if not _is_complete(evidence):
            raise HarnessError(f"llvm-cov and llvm-profdata cannot measure even an empty test in {focal.path}")
        self._sound_files.add((crate.file, crate.target.options))


def _is_complete(evidence: Evidence) -> bool:
    if evidence.tally is None:
        return False
    return evidence.lines is not None or not evidence.measures_coverage or evidence.tally == Tally()
