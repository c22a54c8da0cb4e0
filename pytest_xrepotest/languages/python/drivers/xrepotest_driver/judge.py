"""Runs one answer. Each line of the report is written as soon as it is known, so that it outlives a crash."""

from __future__ import annotations

import os
import sys
import threading
import traceback
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from types import FrameType
from typing import TYPE_CHECKING

from .focal import Focal
from .job import REFERENCE_FILE, Job

if TYPE_CHECKING:
    import pytest

# Tests often patch `os`, and a mock must not see these calls.
_WRITE, _GETPID, _EXIT = os.write, os.getpid, os._exit


class Tally:
    def __init__(self, start_measuring: Callable[[], None]) -> None:
        self._start_measuring = start_measuring
        self._outcomes: dict[str, str] = {}
        self._unfinished: int | None = None

    def pytest_sessionstart(self) -> None:
        self._start_measuring()

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if not report.passed:
            self._outcomes[report.nodeid] = report.outcome

    def pytest_internalerror(self) -> None:
        self._unfinished = None

    def pytest_keyboard_interrupt(self) -> None:
        """pytest also stops this way after an error in collection, and that is a complete report."""
        self._unfinished = self._unfinished if "failed" in self._outcomes.values() else None

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        # After an error in collection, pytest runs nothing.
        self._unfinished = 0 if "failed" in self._outcomes.values() else len(session.items)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        # A test that is allowed to fail shows nothing by passing.
        outcome = "skipped" if hasattr(report, "wasxfail") else report.outcome
        if (report.when == "call" or outcome != "passed") and self._outcomes.get(report.nodeid) != "failed":
            self._outcomes[report.nodeid] = outcome

    def pytest_runtest_logfinish(self) -> None:
        self._unfinished = (self._unfinished or 0) - 1

    def counts(self) -> str | None:
        counted = Counter(self._outcomes.values())
        return (
            "{} {} {}".format(*map(counted.__getitem__, ("passed", "failed", "skipped")))
            if self._unfinished == 0
            else None
        )


def main(job: Job) -> None:
    report, process = os.open(job.report, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o644), _GETPID()
    try:
        for file in map(Path, [job.answer, *[job.focal] * job.is_rewritten]):
            compile(file.read_bytes(), file.name, "exec", dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        _WRITE(report, b"syntax-error\n")
        sys.exit("".join(traceback.format_exception_only(type(error), error)))
    job.enter()
    from .measuring import Meter
    from .session import run_pytest

    focal, entered, ran_before = Focal(job), threading.Event(), threading.Event()
    meter = Meter(focal)

    def on_entry(frame: FrameType) -> bool:
        if not _is_the_tests_doing(frame, job):
            ran_before.set()
        elif not entered.is_set():
            entered.set()
            _WRITE(report, b"entered\n")
            if ran_before.is_set():
                meter.forget()
        return entered.is_set()

    def start_measuring() -> None:
        meter.start()
        focal.watch(on_entry)

    tally = Tally(start_measuring)
    status = 1
    try:
        status = run_pytest(job, tally, *_comparison(job, focal))
    except BaseException:
        traceback.print_exc()
    if _GETPID() == process:
        if counts := tally.counts():
            _WRITE(report, f"tally {counts}\n".encode())
        _WRITE(report, f"coverage {meter.finish(entered.is_set())}\n".encode())
    # Threads that the test left running must not hold the process up.
    _EXIT(status)


def _comparison(job: Job, focal: Focal) -> list[object]:
    if not job.original:
        return []
    from .comparing import Comparison
    from .sightings import Sightings

    return [Comparison(job, Sightings(job, focal))]


def _is_the_tests_doing(frame: FrameType, job: Job) -> bool:
    """A library may call the function while it loads, and pytest may while it describes a failure."""
    callers = [each.f_code for each, _ in traceback.walk_stack(frame)]
    if any(code.co_filename == REFERENCE_FILE for code in callers):
        return False
    others = (code for code in callers if code.co_filename != job.answer)
    if any(code.co_name == "<module>" and code.co_filename.startswith(f"{job.repository}/") for code in others):
        return False
    in_a_thread = threading.current_thread() is not threading.main_thread()
    return in_a_thread or any(code.co_filename == job.answer for code in callers)
