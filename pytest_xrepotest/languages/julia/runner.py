"""Precompiles a package once, then judges each answer in one Julia process."""

import re
import shlex
import signal
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from pytest_xrepotest.errors import HarnessError
from pytest_xrepotest.languages.julia import reports
from pytest_xrepotest.languages.julia.command import Commands
from pytest_xrepotest.languages.julia.project import Project, project_of
from pytest_xrepotest.protocols import Completed, Evidence, Focal, Mutant, Runner, Sandbox
from pytest_xrepotest.records import Fate

#: Most tests end sooner in the interpreter than they would compile. One that needs more CPU time is run again.
_INTERPRETED_SECONDS = 3.0
_CONTROL_TEST = "@test isdir(pwd())"
_OUT_OF_CPU = 128 + signal.SIGPROF
#: What these measure is only true of compiled code.
_NEEDS_COMPILER = re.compile(r"@(allocated|allocations|elapsed|timed)\b")
_BAD_SYNTAX = re.compile(r"^ERROR: (LoadError: )+(syntax: |ParseError)", re.MULTILINE)
#: A mutant gets the spare seconds of CPU time, plus so many for each second of the clean run.
_SPARE_SECONDS, _SECONDS_PER_CLEAN_SECOND = 2.0, 4
#: Empties the files that hold the package's own tests. Their helpers and data stay.
_EMPTY_TESTS = """find test -name '*.jl' -type f -exec grep -q @test {} \\; -exec truncate -s 0 {} +"""


@dataclass(frozen=True)
class _Run:
    process: Completed
    report: reports.Report
    marks: reports.Marks | None


class JuliaRunner(Runner):
    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        self._commands = Commands(sandbox)
        self._projects: dict[PurePosixPath, Project] = {}
        self._load_seconds: dict[Project, float] = {}
        #: The last answer that had to be compiled. Its mutants are too.
        self._compiled_answer: str | None = None

    def judge(self, focal: Focal, code: str, timeout: float) -> Evidence:
        project = self._project(focal)
        run = None if _NEEDS_COMPILER.search(code) else self._run(project, focal, code, timeout, compiler=False)
        self._compiled_answer = None
        if run is None or run.process.status == _OUT_OF_CPU or run.report.doubtful:
            self._compiled_answer = code
            run = self._run(project, focal, code, timeout, compiler=True)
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

    def control(self, focal: Focal, timeout: float) -> Evidence:
        return self.judge(focal, _CONTROL_TEST, timeout)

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
        project = self._project(focal)
        cpu = _SPARE_SECONDS + _SECONDS_PER_CLEAN_SECOND * (clean.run.seconds if clean.run else timeout)
        # Wall time only ends a mutant that waits for ever, so it leaves room for a busy machine.
        wall = max(timeout, 10 * cpu)
        fates = self._fork_each(project, focal, code, mutants, (cpu, wall))
        if len(fates) < len(mutants) and not self._fork_each(project, focal, "", mutants[:1], (cpu, wall)):
            raise HarnessError(f"Julia could not run the mutants of {focal.path}")
        # It was the test that ended the process which forks it. That earns it nothing.
        fates += [Fate.SURVIVED] * (len(mutants) - len(fates))
        return {mutant.id: fate for mutant, fate in zip(mutants, fates, strict=False)}

    def _project(self, focal: Focal) -> Project:
        folder = PurePosixPath(focal.path).parent
        if folder not in self._projects:
            project = project_of(self._sandbox, focal.path)
            if project not in self._load_seconds:
                self._load_seconds[project] = self._precompile(project)
            self._projects[folder] = project
        return self._projects[folder]

    def _precompile(self, project: Project) -> float:
        """Return the seconds that starting Julia and loading the package then take. Tests are not charged them."""
        precompile = self._commands.precompile(project)
        built = self._sandbox.build(precompile)
        if not built.ok:
            raise HarnessError(f"the package in {project.folder} does not load:\n{built.output}")
        self._sandbox.build(f"cd {shlex.quote(project.folder)} && {_EMPTY_TESTS}")
        return self._sandbox.build(precompile).seconds

    def _run(self, project: Project, focal: Focal, code: str, timeout: float, *, compiler: bool) -> _Run:
        cpu = 0.0 if compiler else min(_INTERPRETED_SECONDS, timeout / 2)
        self._stage("answer.jl", code.encode())
        process = self._sandbox.run(
            self._commands.drive("judge", project, focal, (cpu,), compiler=compiler),
            timeout=timeout + self._load_seconds[project],
        )
        marks = reports.parse_marks(self._read("marks"), focal.function.start_line, focal.function.end_line)
        return _Run(process, reports.parse_report(self._read("report")), marks)

    def _fork_each(
        self, project: Project, focal: Focal, code: str, mutants: Sequence[Mutant], limits: tuple[float, float]
    ) -> list[Fate]:
        command = self._commands.drive("mutants", project, focal, limits, compiler=code == self._compiled_answer)
        self._stage("answer.jl", code.encode())
        self._stage("mutants", _methods(mutants))
        self._sandbox.run(f"exec >/dev/null 2>&1; {command}", timeout=(len(mutants) + 2) * max(limits))
        return reports.parse_fates(self._read("fates"))

    def _compiles_without_answer(self, project: Project, focal: Focal, timeout: float) -> bool:
        """The driver's files are missing. Either the test removed them, or the driver never got as far as the test."""
        run = self._run(project, focal, "", timeout + 60, compiler=False)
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
    return b"\0".join(mutant.focal.function.node.text or b"" for mutant in mutants)
