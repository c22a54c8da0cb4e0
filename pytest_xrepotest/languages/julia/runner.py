"""Judges each answer in a fork of a Julia that has loaded the package."""

import re
import secrets
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from pytest_xrepotest.errors import HarnessError
from pytest_xrepotest.languages.julia.assertions import makes_an_assertion
from pytest_xrepotest.languages.julia.precompiling import (
    is_quick_to_load,
    make_test_folder,
    precompile_package,
    prepare_driver,
)
from pytest_xrepotest.languages.julia.projects import Project, project_of
from pytest_xrepotest.languages.julia.requests import Mode, Request, method_text
from pytest_xrepotest.languages.kit.mutants import batch_limit, run_trials
from pytest_xrepotest.languages.kit.reports import Report
from pytest_xrepotest.protocols import Driven, Evidence, Focal, Mutant, Runner, Sandbox, Trial
from pytest_xrepotest.records import Fate

#: Most tests end sooner in the interpreter than they would compile. One that needs more time is run again.
_INTERPRETED_CPU_SECONDS, _INTERPRETED_WALL_SECONDS = 3.0, 20.0
_SET_UP_SECONDS, _LOADING_SOURCE_SECONDS = 300, 15
_CONTROL_TEST = "@test isdir(pwd())"
#: The driver would reject an interpreted run of these, so none is made.
_NEEDS_COMPILER = re.compile(r"@(allocated|allocations|elapsed|timed)\b")
#: A fork lacks the thread that handles signals and takes the profiler's samples.
_SEES_A_FORK = re.compile(r"sigint|InterruptException|\bProfile\b|\bSIG[A-Z]+\b|:(raise|kill)\b|uv_kill")
#: The compiler may reorder such a method's sums, unless there are probes in its loops.
_REORDERS = re.compile(r"@(simd|fastmath)\b")
#: The interpreter needs more stack, and so does a watched method. Julia says this even if the test catches the error.
_OVERFLOW = "detected a stack overflow"
_BAD_SYNTAX = re.compile(r"^ERROR: (LoadError: )+(syntax: |ParseError)", re.MULTILINE)
#: A mutant gets the spare seconds of CPU time, plus so many for each second of the clean run. Likewise for its steps.
_SPARE_SECONDS, _SECONDS_PER_CLEAN_SECOND = 2.0, 4
_SPARE_STEPS, _STEPS_PER_CLEAN_STEP = 20_000, 50

_INTERPRETED, _COMPILED = Mode(), Mode(compiler=True)
_UNWATCHED, _PLAIN = Mode(compiler=True, watched=False), Mode(compiler=True, probes=False, watched=False)


@dataclass(frozen=True)
class _Run:
    """An answer's run against the function as it is."""

    request: Request
    report: Report

    @property
    def is_whole(self) -> bool:
        return self.report.tally is not None and not self.overflowed

    @property
    def overflowed(self) -> bool:
        return _OVERFLOW in self.report.run.output


@dataclass(frozen=True)
class _Runs:
    #: The quickest one whose result is that of a plain run.
    deciding: _Run
    #: The one that gives the coverage.
    probed: _Run
    #: Trials are first made as this one was.
    quickest: _Run


@dataclass(frozen=True)
class _Overhead:
    """The seconds that tests are not charged."""

    loading: float
    #: Of an empty answer. Without a fork server, this includes the loading.
    set_up: float


class JuliaRunner(Runner):
    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        self._commands = prepare_driver(sandbox)
        self._projects: dict[PurePosixPath, Project] = {}
        self._from_source: set[Project] = set()
        self._overheads: dict[tuple[Project, bool], _Overhead] = {}
        self._latest: _Runs | None = None

    def judge(self, focal: Focal, code: str, timeout: float) -> Evidence:
        return self._judge("judge", focal, code, timeout)

    def control(self, focal: Focal, timeout: float) -> Evidence:
        return self._judge("control", focal, _CONTROL_TEST, timeout)

    def _judge(self, action: str, focal: Focal, code: str, timeout: float) -> Evidence:
        self._latest = self._runs(action, focal, code, timeout)
        report, probed = self._latest.deciding.report, self._latest.probed
        if report.has("syntax_error") or not (report.has("executable") or self._loads(focal, timeout)):
            return Evidence(compiled=False, log=report.run.output)
        evidence, measured = report.evidence(focal.function), probed.report.evidence(focal.function)
        evidence = replace(evidence, invoked=measured.invoked, lines=measured.lines)
        if not (tally := evidence.tally):
            return evidence
        erased = "the test took a failure out of the tally" if report.has("failure") and not tally.failed else ""
        return replace(
            evidence,
            log=f"{evidence.log}{tally.passed} passed, {tally.failed} failed, {tally.skipped} skipped or broken\n",
            tampered=evidence.tampered or measured.tampered or erased,
            asserts=makes_an_assertion(code, sum(report.numbers("checks"))),
        )

    def _runs(self, action: str, focal: Focal, code: str, timeout: float) -> _Runs:
        seed = secrets.randbits(62)

        def run_in(mode: Mode) -> _Run:
            return self._run(Request(action, [code.encode()], mode, seed), focal, timeout)

        probed = interpreted = None
        if not _NEEDS_COMPILER.search(code):
            run = run_in(_INTERPRETED)
            report = run.report
            if report.has("syntax_error") or (run.is_whole and not report.has("doubtful")):
                probed = run
            elif run.is_whole and not report.has("failure") and not report.has("always_doubtful"):
                interpreted = run
        reorders = probed is None and _REORDERS.search(focal.function.text)
        probed = probed or (interpreted if reorders else None) or run_in(_COMPILED)
        if probed.overflowed and probed.request.mode == _COMPILED:
            probed = run_in(_UNWATCHED)
        is_disturbed = (reorders and probed.report.tally) or probed.report.has("may_blame_probes")
        deciding = run_in(_PLAIN) if is_disturbed else probed
        return _Runs(deciding, probed, interpreted or deciding)

    def viable(self, focal: Focal, mutants: Sequence[Mutant]) -> set[str]:
        request = Request("viable", [method_text(each.focal) for each in mutants], _INTERPRETED)
        report = Report.of(self._drive(request, focal, 60 + len(mutants)))
        if not report.has("viable"):
            raise HarnessError(f"Julia could not check the mutants of {focal.path}:\n{report.run.output}")
        return {mutants[index].id for index in report.numbers("viable")}

    def run_mutants(
        self, focal: Focal, code: str, mutants: Sequence[Mutant], clean: Evidence, timeout: float
    ) -> dict[str, Fate]:
        runs = self._latest
        if runs is None or runs.deciding.request.texts != [code.encode()]:
            runs = self._runs("judge", focal, code, timeout)
        # A Julia that the test starts loads the function from the disk.
        if runs.deciding.report.has("starts_julia"):
            mutants = [replace(each, decoy=None) for each in mutants]
        request, usual = _for_trials(runs.quickest), runs.quickest.report
        fates, reports = self._trials(request, focal, mutants, timeout)
        if doubtful := [each for each in mutants if each.id in reports and reports[each.id].has("doubtful")]:
            mode = runs.deciding.request.mode if runs.deciding.request.mode.compiler else _COMPILED
            again = replace(request, mode=mode, cpu_seconds=_for_trials(runs.deciding).cpu_seconds + timeout)
            compiled_fates, compiled_reports = self._trials(again, focal, doubtful, timeout)
            fates |= compiled_fates
            reports |= compiled_reports if mode.watched else {}
        asserted = [each for each in mutants if fates.get(each.id) is Fate.ASSERTION and not each.is_control]
        if asserted and not request.mode.watched:
            # A watched method may fail an assertion that the plain one passes, so these runs go on to their end.
            again = replace(request, action="escapes", mode=_COMPILED)
            unchanged = replace(asserted[0], id="unchanged", focal=focal, decoy=None)
            reports = self._trials(again, focal, [unchanged, *asserted], timeout)[1]
            usual = reports.get(unchanged.id, usual)
        crashed = (each.id for each in asserted if each.id in reports and _escapes(reports[each.id]) - _escapes(usual))
        return fates | dict.fromkeys(crashed, Fate.CRASH)

    def _trials(
        self, request: Request, focal: Focal, mutants: Sequence[Mutant], timeout: float
    ) -> tuple[dict[str, Fate], dict[str, Report]]:
        # Wall time only ends a mutant that waits for ever, so it leaves room for a busy machine.
        request = replace(request, wall_seconds=max(timeout, 10 * request.cpu_seconds))
        reports: dict[str, Report] = {}

        def start(waiting: Sequence[Mutant]) -> Driven:
            trials = [Trial(method_text(each.focal).hex(), each.shown) for each in waiting]
            driven = self._drive(request, focal, batch_limit(waiting, request.wall_seconds), trials)
            if not Report.of(driven).has("ready"):
                empty = self._drive(replace(request, texts=[b""]), focal, request.wall_seconds)
                if not Report.of(empty).has("ready"):
                    raise HarnessError(f"Julia could not run the mutants of {focal.path}:\n{empty.run.output}")
            for mutant, lines in zip(waiting, driven.trials, strict=False):
                reports[mutant.id] = Report.parse(driven.run, lines)
            return driven

        return run_trials(mutants, start, _fate), reports

    def _run(self, request: Request, focal: Focal, timeout: float) -> _Run:
        if request.mode.compiler:
            return _Run(request, Report.of(self._drive(request, focal, timeout)))
        cpu = self._overhead(focal, compiler=False).set_up + min(_INTERPRETED_CPU_SECONDS, timeout / 2)
        driven = self._drive(replace(request, cpu_seconds=cpu), focal, min(_INTERPRETED_WALL_SECONDS, timeout))
        return _Run(request, Report.of(driven))

    def _drive(self, request: Request, focal: Focal, timeout: float, trials: Sequence[Trial] = ()) -> Driven:
        overhead = self._overhead(focal, compiler=request.mode.compiler)
        return self._start(request, self._project(focal), focal, overhead.loading + overhead.set_up + timeout, trials)

    def _start(
        self, request: Request, project: Project, focal: Focal, limit: float, trials: Sequence[Trial] = ()
    ) -> Driven:
        sees_a_fork = request.action == "judge" and _SEES_A_FORK.search(request.texts[0].decode())
        driver = self._commands.driver(project, compiler=request.mode.compiler)
        # The variable only makes it another driver, with a server of its own.
        variables = {"XREPOTEST_FROM_SOURCE": "1"} if project in self._from_source else {}
        driver = replace(driver, env=variables, serves=not (focal.is_mutant or sees_a_fork))
        line = request.line(self._sandbox.paths, project, focal)
        return self._sandbox.drive(driver, line, timeout=limit, trials=trials)

    def _project(self, focal: Focal) -> Project:
        """One of the repository's own tests runs in its own package, which may hold the focal file's."""
        path = focal.test_file or focal.path
        folder = PurePosixPath(path).parent
        if folder not in self._projects:
            project = project_of(self._sandbox, path)
            if project not in self._projects.values():
                make_test_folder(self._sandbox, project)
                if is_quick_to_load(self._sandbox, self._commands, project):
                    self._from_source.add(project)
                elif project.package:
                    precompile_package(self._sandbox, self._commands, project)
            self._projects[folder] = project
        return self._projects[folder]

    def _overhead(self, focal: Focal, *, compiler: bool) -> _Overhead:
        project = self._project(focal)
        if (project, compiler) not in self._overheads:
            report = self._empty_run(project, focal, Mode(compiler=compiler))
            if report.run.timed_out:
                problem = f"the test set-up in {project.folder} takes over {_SET_UP_SECONDS} s"
                raise HarnessError(f"{problem}:\n{report.run.output}")
            if not report.has("executable") and not focal.is_mutant:
                raise HarnessError(f"the package in {project.folder} does not load:\n{report.run.output}")
            self._overheads[project, compiler] = _Overhead(sum(report.numbers("loading")) / 1000, report.run.seconds)
        return self._overheads[project, compiler]

    def _empty_run(self, project: Project, focal: Focal, mode: Mode) -> Report:
        empty, focal = Request("judge", [b""], mode), replace(focal, test_file=None)
        if project in self._from_source and not focal.is_mutant:
            report = Report.of(self._start(empty, project, focal, _LOADING_SOURCE_SECONDS))
            if report.tally and sum(report.numbers("loading")) < 1000 * _LOADING_SOURCE_SECONDS:
                return report
            # What the package computes while it loads may be too much for the interpreter.
            precompile_package(self._sandbox, self._commands, project)
            self._from_source.remove(project)
        return Report.of(self._start(empty, project, focal, _SET_UP_SECONDS))

    def _loads(self, focal: Focal, timeout: float) -> bool:
        """For a driver that never got as far as the test. Only a mutant may be to blame for that."""
        report = self._run(Request("judge", [b""], _COMPILED), focal, timeout + 60).report
        if report.has("executable"):
            return True
        if focal.is_mutant and _BAD_SYNTAX.search(report.run.output):
            return False
        raise HarnessError(f"{focal.function.name} in {focal.path} cannot be measured:\n{report.run.output}")


def _for_trials(run: _Run) -> Request:
    cpu = _SPARE_SECONDS + _SECONDS_PER_CLEAN_SECOND * run.report.run.seconds
    # Rounded up, since a test could compare its steps with those of the clean run.
    taken = 2 ** max(sum(run.report.numbers("steps")).bit_length(), 8) if run.request.mode.probes else 2**50
    steps = min(_SPARE_STEPS + _STEPS_PER_CLEAN_STEP * taken, 2**62)
    return replace(run.request, action="mutants", cpu_seconds=cpu, steps=steps)


def _fate(report: Report) -> Fate:
    """A control that the interpreter could not judge must not end the trials."""
    return Fate.SURVIVED if report.has("doubtful") else report.outcome()


def _escapes(report: Report) -> Counter[str]:
    """Each exception that left the method, by its type and by the number of results before it."""
    return Counter(report.strings("escapes"))
