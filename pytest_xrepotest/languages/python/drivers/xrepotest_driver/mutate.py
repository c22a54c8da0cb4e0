"""Runs one answer against each mutant, in a fork of one process.

That process collects the answer first, unless doing so leaves something that its children could not share.
"""

from __future__ import annotations

import gc
import json
import os
import random
import subprocess
import sys
import threading
from pathlib import Path
from types import FrameType
from typing import TYPE_CHECKING, Any

from .focal import Focal
from .job import Job
from .switching import Switch
from .trial import Limits, Trial

if TYPE_CHECKING:
    import pytest

_FORK_AT_ONCE = "XREPOTEST_FORK_AT_ONCE"
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT
_MAY_MAKE_FILES = {
    *("os.mkdir", "os.rename", "os.link", "os.symlink", "sqlite3.connect", "socket.bind"),
    *("os.system", "os.fork", "os.posix_spawn", "subprocess.Popen"),
}


class Mutation:
    """A pytest plugin."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._restart = [sys.executable, sys.argv[0], "mutate", json.dumps(job._asdict())]
        self._environment, self._home = dict(os.environ), Path.cwd()
        self._forks_at_once = bool(os.environ.pop(_FORK_AT_ONCE, None))
        self._focal = Focal(job)
        self._switch = Switch(self._focal)
        self._trial: Trial | None = None
        self._can_share = True
        self._unfinished = -1

    def pytest_sessionstart(self) -> None:
        sys.addaudithook(self._audit)
        if self._forks_at_once:
            self._branch()
        else:
            self._focal.watch(self._entered_early)

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self._unfinished = len(session.items)
        if self._trial is None:
            self._focal.stop_watching()
            if not (self._can_share and threading.active_count() == 1 and self._switch.find_loaded()):
                self._tidy()
                os.chdir(self._home)
                os.execve(sys.executable, self._restart, {**self._environment, _FORK_AT_ONCE: "1"})
            self._branch()

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self.conclude("crash")

    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> None:
        """Before pytest describes a failure, which takes longer than most tests."""
        import unittest

        import pytest

        # pytest keeps the errors of a `unittest` case aside, until its own turn in this hook.
        info = call.excinfo or next(iter(getattr(item, "_excinfo", None) or ()), None)
        harmless = (pytest.skip.Exception, pytest.xfail.Exception, unittest.SkipTest)
        if info and not info.errisinstance(harmless) and not item.get_closest_marker("xfail"):
            self.conclude("assertion" if info.errisinstance((AssertionError, pytest.fail.Exception)) else "crash")

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.failed:
            self.conclude("assertion")

    def pytest_runtest_logfinish(self) -> None:
        self._unfinished -= 1
        if self._unfinished == 0:
            self.conclude("survived")

    def pytest_sessionfinish(self) -> None:
        self.conclude("survived" if self._unfinished == 0 else "crash")

    def conclude(self, fate: str) -> None:
        if self._trial:
            self._trial.finish(fate)

    def _branch(self) -> None:
        """Returns in each child, and never in the parent."""
        edits, limits = self._job.read_edits(), Limits(self._job.timeout)
        fates = os.open(self._job.report, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o644)
        # A collection in a child would copy every page that it looks at.
        gc.freeze()
        # A fork seeds `random` anew, which would undo a seed that the answer set as it was imported.
        chance = random.getstate()
        for name, function in [("", self._focal.original), *edits]:
            code, untouched = self._switch.compile(function), self._folder_times()
            trial = Trial(limits)
            if trial.is_child:
                self._trial = trial
                random.setstate(chance)
                self._switch.turn_on(function, code, trial.step)
                return
            ending = trial.wait()
            # Removing a run's files costs more than most runs, so it is done only where there may be some.
            if ending.wrote_files or self._folder_times() != untouched:
                self._tidy()
            if name:
                os.write(fates, f"{name} {ending.fate}\n".encode())
            elif ending.fate == "survived":
                limits = trial.limits_after(ending)
        os._exit(0)

    def _folder_times(self) -> list[int]:
        """They show files that compiled code made, which no audit event tells of."""
        return [folder.stat().st_mtime_ns for folder in (self._home, Path(self._environment["TMPDIR"]))]

    def _tidy(self) -> None:
        subprocess.run(self._environment.get("XREPOTEST_TIDY", ""), shell=True, env=self._environment, check=False)

    def _entered_early(self, _frame: FrameType) -> bool:
        self._can_share = False
        return True

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if (arguments[2] & _WRITING) if event == "open" else event in _MAY_MAKE_FILES:
            if self._trial:
                self._trial.wrote_files = True
            else:
                self._can_share = False


def main(job: Job) -> None:
    nowhere = os.open(os.devnull, os.O_WRONLY)
    for stream in (1, 2):
        os.dup2(nowhere, stream)
    mutation = Mutation(job)
    job.enter()
    import unittest  # noqa: F401 (once, rather than in each child)

    import pytest

    from .comparing import Comparison
    from .session import run_pytest

    pytest.hookimpl(tryfirst=True)(Mutation.pytest_runtest_makereport)
    try:
        run_pytest(job, mutation, *([Comparison(job, None)] if job.original else []))
    finally:
        mutation.conclude("crash")
