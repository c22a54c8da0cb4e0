"""Precompiles a package once, then judges each answer in one Julia process."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from pytest_xrepotest.errors import HarnessError
from pytest_xrepotest.languages.julia import reports
from pytest_xrepotest.languages.julia.command import Commands
from pytest_xrepotest.languages.julia.projects import Project, project_of
from pytest_xrepotest.languages.kit.mutants import run_in_turns
from pytest_xrepotest.protocols import Completed, Evidence, Focal, Mutant, Runner, Sandbox
from pytest_xrepotest.records import Fate

#: Most tests end sooner in the interpreter than they would compile. One that needs more time is run again.
_INTERPRETED_CPU_SECONDS, _INTERPRETED_WALL_SECONDS = 3.0, 20.0
_SET_UP_SECONDS = 300
_CONTROL_TEST = "@test isdir(pwd())"
#: The driver would reject an interpreted run of these, so none is made.
_NEEDS_COMPILER = re.compile(r"@(allocated|allocations|elapsed|timed)\b")
#: The compiler may reorder such a method's sums, unless there are probes in its loops.
_REORDERS = re.compile(r"@(simd|fastmath)\b")
#: The interpreter needs more stack. Julia says this even if the test catches the error.
_OVERFLOW = "detected a stack overflow"
_BAD_SYNTAX = re.compile(r"^ERROR: (LoadError: )+(syntax: |ParseError)", re.MULTILINE)
#: A mutant gets the spare seconds of CPU time, plus so many for each second of the clean run.
_SPARE_SECONDS, _SECONDS_PER_CLEAN_SECOND = 2.0, 4


@dataclass(frozen=True)
class _Way:
    compiler: bool = False
    probes: bool = True


_INTERPRETED, _COMPILED, _UNPROBED = _Way(), _Way(compiler=True), _Way(compiler=True, probes=False)


@dataclass(frozen=True)
class _Run:
    process: Completed
    report: reports.Report
    marks: reports.Marks | None

    @property
    def holds_for_compiled_code(self) -> bool:
        is_whole = self.report.tally is not None and not self.report.doubtful
        return self.report.bad_syntax or (is_whole and _OVERFLOW not in self.process.output)


class JuliaRunner(Runner):
    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        self._commands = Commands(sandbox)
        self._projects: dict[PurePosixPath, Project] = {}
        #: What starting Julia, loading the package and the test set-up take. Tests are not charged them.
        self._load_seconds: dict[Project, float] = {}
        #: The last answer, and the way in which it got its verdict. Its mutants run in that way too.
        self._latest = "", _INTERPRETED

    def judge(self, focal: Focal, code: str, timeout: float) -> Evidence:
        return self._judge("judge", focal, code, timeout)

    def control(self, focal: Focal, timeout: float) -> Evidence:
        return self._judge("control", focal, _CONTROL_TEST, timeout)

    def _judge(self, action: str, focal: Focal, code: str, timeout: float) -> Evidence:
        project = self._project(focal)
        run, way = self._deciding_run(action, project, focal, code, timeout)
        self._latest = code, way
        if run.marks is None and not self._compiles_without_answer(project, focal, timeout):
            return Evidence(compiled=False, log=run.process.output)
        if run.report.bad_syntax:
            return Evidence(compiled=False, log=run.process.output)
        tally = run.report.tally
        summary = f"{tally.passed} passed, {tally.failed} failed, {tally.skipped} skipped or broken\n" if tally else ""
        return Evidence(
            compiled=True,
            log=run.process.output + summary,
            run=run.process,
            tally=tally,
            invoked=run.marks is not None and run.marks.entered,
            lines=run.marks.lines if run.marks else None,
        )

    def _deciding_run(
        self, action: str, project: Project, focal: Focal, code: str, timeout: float
    ) -> tuple[_Run, _Way]:
        """The quickest one whose result is that of a plain run."""
        way = _COMPILED if _NEEDS_COMPILER.search(code) else _INTERPRETED
        run = self._run(action, project, focal, code, timeout, compiler=way.compiler)
        if not way.compiler and not run.holds_for_compiled_code:
            way, run = _COMPILED, self._run(action, project, focal, code, timeout, compiler=True)
        if run.report.may_blame_probes or (way.compiler and run.report.tally and _REORDERS.search(focal.function.text)):
            plain = self._run("unprobed", project, focal, code, timeout, compiler=True)
            return replace(plain, marks=run.marks), _UNPROBED
        return run, way

    def viable(self, focal: Focal, mutants: Sequence[Mutant]) -> set[str]:
        project = self._project(focal)
        self._stage("mutants", _methods(mutants))
        listed = self._sandbox.run(
            self._commands.drive("viable", project, focal, (), compiler=False),
            timeout=self._load_seconds[project] + 60 + len(mutants),
        )
        lowers = reports.parse_viable(self._read("viable"), len(mutants))
        if lowers is None:
            raise HarnessError(f"Julia could not check the mutants of {focal.path}:\n{listed.output}")
        return {mutant.id for mutant, viable in zip(mutants, lowers, strict=True) if viable}

    def run_mutants(
        self, focal: Focal, code: str, mutants: Sequence[Mutant], clean: Evidence, timeout: float
    ) -> dict[str, Fate]:
        cpu = _SPARE_SECONDS + _SECONDS_PER_CLEAN_SECOND * (clean.run.seconds if clean.run else timeout)
        way = self._latest[1] if code == self._latest[0] else _COMPILED
        fates, doubts = self._fates(focal, code, mutants, way, cpu, timeout)
        if doubtful := [mutant for mutant in mutants if mutant.id in doubts]:
            fates |= self._fates(focal, code, doubtful, _COMPILED, cpu + timeout, timeout)[0]
        return fates

    def _fates(
        self, focal: Focal, code: str, mutants: Sequence[Mutant], way: _Way, cpu: float, timeout: float
    ) -> tuple[dict[str, Fate], set[str]]:
        """Also the ids of those whose fate the interpreter may have changed."""
        # Wall time only ends a mutant that waits for ever, so it leaves room for a busy machine.
        wall = max(timeout, 10 * cpu)
        action = "mutants" if way.probes else "unprobed-mutants"
        command = self._commands.drive(action, self._project(focal), focal, (cpu, wall), compiler=way.compiler)
        doubts: set[str] = set()

        def fork_each(answer: str, waiting: Sequence[Mutant]) -> tuple[Completed, bytes | None]:
            self._stage("answer.jl", answer.encode())
            self._stage("mutants", _methods(waiting))
            ended = self._sandbox.run(f"exec >/dev/null 2>&1; {command}", timeout=(len(waiting) + 2) * wall)
            return ended, self._read("fates")

        def run(waiting: Sequence[Mutant]) -> tuple[Completed, bytes]:
            ended, written = fork_each(code, waiting)
            if written is None and fork_each("", waiting[:1])[1] is None:
                raise HarnessError(f"Julia could not run the mutants of {focal.path}")
            doubts.update(reports.parse_doubts(written or b""))
            return ended, written or b""

        return run_in_turns(mutants, run), doubts

    def _project(self, focal: Focal) -> Project:
        """One of the repository's own tests runs in its own package, which may hold the focal file's."""
        path = focal.test_file or focal.path
        folder = PurePosixPath(path).parent
        if folder not in self._projects:
            project = project_of(self._sandbox, path)
            if project not in self._load_seconds:
                self._load_seconds[project] = self._precompile(project, focal)
            self._projects[folder] = project
        return self._projects[folder]

    def _precompile(self, project: Project, focal: Focal) -> float:
        """Return the seconds that an empty answer then takes."""
        built = self._sandbox.build(self._commands.precompile(project))
        if not built.ok:
            raise HarnessError(f"the package in {project.folder} does not load:\n{built.output}")
        self._stage("answer.jl", b"")
        command = self._commands.drive("judge", project, replace(focal, test_file=None), (0,), compiler=True)
        empty = self._sandbox.run(command, timeout=_SET_UP_SECONDS)
        if empty.timed_out:
            raise HarnessError(f"the test set-up in {project.folder} takes over {_SET_UP_SECONDS} s:\n{empty.output}")
        return empty.seconds

    def _run(self, action: str, project: Project, focal: Focal, code: str, timeout: float, *, compiler: bool) -> _Run:
        loading = self._load_seconds[project]
        cpu = 0.0 if compiler else loading + min(_INTERPRETED_CPU_SECONDS, timeout / 2)
        wall = timeout if compiler else min(_INTERPRETED_WALL_SECONDS, timeout)
        self._stage("answer.jl", code.encode())
        command = self._commands.drive(action, project, focal, (cpu,), compiler=compiler)
        process = self._sandbox.run(command, timeout=loading + wall)
        marks = reports.parse_marks(self._read("marks"), focal.function.start_line, focal.function.end_line)
        return _Run(process, reports.parse_report(self._read("report")), marks)

    def _compiles_without_answer(self, project: Project, focal: Focal, timeout: float) -> bool:
        """The driver's files are missing. Either the test removed them, or the driver never got as far as the test."""
        run = self._run("judge", project, focal, "", timeout + 60, compiler=True)
        if run.marks is not None:
            return True
        if focal.is_mutant and _BAD_SYNTAX.search(run.process.output):
            return False
        raise HarnessError(f"{focal.function.name} in {focal.path} cannot be measured:\n{run.process.output}")

    def _stage(self, name: str, content: bytes) -> None:
        self._sandbox.write({f"{self._sandbox.paths.stage}/{name}": content})

    def _read(self, name: str) -> bytes | None:
        return self._sandbox.read(f"{self._sandbox.paths.out}/{name}")


def _methods(mutants: Sequence[Mutant]) -> bytes:
    return b"\0".join(b"%s %s" % (mutant.id.encode(), mutant.focal.function.node.text or b"") for mutant in mutants)
