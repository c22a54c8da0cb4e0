"""Precompiles a package once, then judges each answer in one Julia process."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from pytest_xrepotest.errors import HarnessError
from pytest_xrepotest.languages.julia.command import Commands
from pytest_xrepotest.languages.julia.coverage import Marks, parse_marks
from pytest_xrepotest.languages.julia.projects import Project, project_of
from pytest_xrepotest.languages.kit.mutants import batch_limit, run_in_batches
from pytest_xrepotest.languages.kit.reports import Report
from pytest_xrepotest.protocols import Evidence, Focal, Mutant, Runner, Sandbox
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
class _Mode:
    compiler: bool = False
    probes: bool = True


_INTERPRETED, _COMPILED, _UNPROBED = _Mode(), _Mode(compiler=True), _Mode(compiler=True, probes=False)


@dataclass(frozen=True)
class _Run:
    report: Report
    marks: Marks | None

    @property
    def holds_for_compiled_code(self) -> bool:
        is_whole = self.report.tally is not None and not self.report.has("doubtful")
        return self.report.has("syntax_error") or (is_whole and _OVERFLOW not in self.report.run.output)


class JuliaRunner(Runner):
    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        self._commands = Commands(sandbox)
        self._projects: dict[PurePosixPath, Project] = {}
        #: What starting Julia, loading the package and the test set-up take. Tests are not charged them.
        self._load_seconds: dict[Project, float] = {}
        #: The last answer, and the mode in which it got its verdict. Its mutants run in that mode too.
        self._latest = "", _INTERPRETED

    def judge(self, focal: Focal, code: str, timeout: float) -> Evidence:
        return self._judge("judge", focal, code, timeout)

    def control(self, focal: Focal, timeout: float) -> Evidence:
        return self._judge("control", focal, _CONTROL_TEST, timeout)

    def _judge(self, action: str, focal: Focal, code: str, timeout: float) -> Evidence:
        project = self._project(focal)
        run, mode = self._deciding_run(action, project, focal, code, timeout)
        self._latest = code, mode
        evidence = run.report.evidence(focal.function)
        if run.marks is None and not self._compiles_without_answer(project, focal, timeout):
            return Evidence(compiled=False, log=evidence.log)
        if tally := evidence.tally:
            summary = f"{tally.passed} passed, {tally.failed} failed, {tally.skipped} skipped or broken\n"
            evidence = replace(evidence, log=evidence.log + summary)
        if run.marks and evidence.compiled:
            return replace(evidence, invoked=run.marks.entered, lines=run.marks.lines)
        return replace(evidence, invoked=False, lines=None)

    def _deciding_run(
        self, action: str, project: Project, focal: Focal, code: str, timeout: float
    ) -> tuple[_Run, _Mode]:
        """The quickest one whose result is that of a plain run."""
        mode = _COMPILED if _NEEDS_COMPILER.search(code) else _INTERPRETED
        run = self._run(action, project, focal, code, timeout, compiler=mode.compiler)
        if not mode.compiler and not run.holds_for_compiled_code:
            mode, run = _COMPILED, self._run(action, project, focal, code, timeout, compiler=True)
        may_reorder = mode.compiler and run.report.tally and _REORDERS.search(focal.function.text)
        if may_reorder or run.report.has("may_blame_probes"):
            plain = self._run("unprobed", project, focal, code, timeout, compiler=True)
            return replace(plain, marks=run.marks), _UNPROBED
        return run, mode

    def viable(self, focal: Focal, mutants: Sequence[Mutant]) -> set[str]:
        project = self._project(focal)
        self._stage("mutants", _methods(mutants))
        listed = self._sandbox.run(
            self._commands.drive("viable", project, focal, (), compiler=False),
            timeout=self._load_seconds[project] + 60 + len(mutants),
        )
        report = Report.read(self._sandbox, listed)
        if not report.has("viable"):
            raise HarnessError(f"Julia could not check the mutants of {focal.path}:\n{listed.output}")
        return set(report.strings("viable"))

    def run_mutants(
        self, focal: Focal, code: str, mutants: Sequence[Mutant], clean: Evidence, timeout: float
    ) -> dict[str, Fate]:
        cpu = _SPARE_SECONDS + _SECONDS_PER_CLEAN_SECOND * (clean.run.seconds if clean.run else timeout)
        mode = self._latest[1] if code == self._latest[0] else _COMPILED
        outcomes, doubts = self._outcomes(focal, code, mutants, mode, cpu, timeout)
        if doubtful := [mutant for mutant in mutants if mutant.id in doubts]:
            outcomes |= self._outcomes(focal, code, doubtful, _COMPILED, cpu + timeout, timeout)[0]
        return outcomes

    def _outcomes(
        self, focal: Focal, code: str, mutants: Sequence[Mutant], mode: _Mode, cpu: float, timeout: float
    ) -> tuple[dict[str, Fate], set[str]]:
        """Also returns the ids of the mutants whose outcome the interpreter may have changed."""
        # Wall time only ends a mutant that waits for ever, so it leaves room for a busy machine.
        wall = max(timeout, 10 * cpu)
        action = "mutants" if mode.probes else "unprobed-mutants"
        command = self._commands.drive(action, self._project(focal), focal, (cpu, wall), compiler=mode.compiler)
        doubts: set[str] = set()

        def fork_each(answer: str, waiting: Sequence[Mutant]) -> Report:
            self._stage("answer.jl", answer.encode())
            self._stage("mutants", _methods(waiting))
            run = self._sandbox.run(f"exec >/dev/null 2>&1; {command}", timeout=batch_limit(waiting, wall))
            return Report.read(self._sandbox, run)

        def start(waiting: Sequence[Mutant]) -> Report:
            report = fork_each(code, waiting)
            if not report.has("ready") and not fork_each("", waiting[:1]).has("ready"):
                raise HarnessError(f"Julia could not run the mutants of {focal.path}")
            doubts.update(name for name, run in report.by_mutant().items() if run.has("doubtful"))
            return report

        return run_in_batches(mutants, start), doubts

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
        marks, function = self._sandbox.read(f"{self._sandbox.paths.out}/marks"), focal.function
        return _Run(Report.read(self._sandbox, process), parse_marks(marks, function.start_line, function.end_line))

    def _compiles_without_answer(self, project: Project, focal: Focal, timeout: float) -> bool:
        """The driver's files are missing. Either the test removed them, or the driver never got as far as the test."""
        run = self._run("judge", project, focal, "", timeout + 60, compiler=True)
        if run.marks is not None:
            return True
        if focal.is_mutant and _BAD_SYNTAX.search(run.report.run.output):
            return False
        raise HarnessError(f"{focal.function.name} in {focal.path} cannot be measured:\n{run.report.run.output}")

    def _stage(self, name: str, content: bytes) -> None:
        self._sandbox.write({f"{self._sandbox.paths.stage}/{name}": content})


def _methods(mutants: Sequence[Mutant]) -> bytes:
    return b"\0".join(b"%s %s" % (mutant.id.encode(), mutant.focal.function.node.text or b"") for mutant in mutants)
