"""Runs one answer against each mutant, in a fork of one process.

That process collects the answer first, unless doing so leaves something that its children could not share.
It writes `switchable` once it has seen that every call of the function gets the code that it puts in, and else stops.
"""

from __future__ import annotations

import gc
import json
import os
import random
import subprocess
import sys
import threading
from collections.abc import Iterator
from pathlib import Path
from types import FrameType
from typing import Any

from . import children
from .events import Calls
from .focal import Focal
from .job import Job
from .outcomes import MutantOutcome
from .switching import Switch, is_switched
from .trial import Limits, Trial
from .watching import Notes

# The answer has been imported by the time that this is called, and may have patched it.
_DUMPS = json.dumps
_FORK_AT_ONCE = "XREPOTEST_FORK_AT_ONCE"
_NOT_WATCHED = (".git", "vendor", "node_modules", "__pycache__")
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT
_MAY_MAKE_FILES = {
    *("os.mkdir", "os.rename", "os.link", "os.symlink", "sqlite3.connect", "socket.bind"),
    *("os.chmod", "os.remove", "os.rmdir", "os.truncate", "os.utime"),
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
        self._execute, self._change_folder = os.execve, os.chdir
        self._early_calls = Calls(self._focal.target.is_code, self._entered_early)
        self._early_calls.start()

    def pytest_load_initial_conftests(self) -> None:
        sys.addaudithook(self._audit)
        if self._forks_at_once:
            self._early_calls.stop()
            if not (self._can_share and self._switch.find_loaded()):
                os._exit(0)
            self._branch()

    def pytest_collection_finish(self) -> None:
        if self._trial is None:
            self._early_calls.stop()
            if not (self._can_share and threading.active_count() == 1 and self._switch.find_loaded()):
                self._tidy()
                self._change_folder(self._home)
                self._execute(sys.executable, self._restart, {**self._environment, _FORK_AT_ONCE: "1"})
            self._branch()

    def conclude(self, outcome: str) -> None:
        if self._trial:
            self._trial.finish(outcome)

    def _branch(self) -> None:
        """Returns in each child, and never in the parent."""
        edits, limits = self._job.read_edits(), Limits(self._job.timeout)
        report, elsewhere = Notes(self._job.report), Notes(f"{self._job.report}.children")
        children.invite(self._job, elsewhere, self._focal.target)
        # A collection in a child would copy every page that it looks at.
        gc.freeze()
        # A fork seeds `random` anew, which would undo a seed that the answer set as it was imported.
        chance = random.getstate()
        paths = [self._environment["TMPDIR"], *_paths_in(self._job.repository)]
        untouched = _change_times(paths)
        for name, function in [("", self._focal.original), *edits]:
            code = self._switch.compile(function)
            trial = Trial(limits)
            if trial.is_child:
                self._trial = trial
                random.setstate(chance)
                self._switch.turn_on(function, code, trial.step)
                if not name:
                    Calls(self._focal.target.is_code, self._demand_switched).start()
                return
            ending = trial.wait()
            # Tidying costs more than most runs, so it is done only where a file may have changed.
            if ending.wrote_files or _change_times(paths) != untouched:
                self._tidy()
                untouched = _change_times(paths)
            if name:
                report.add(_DUMPS({"mutant": name, "outcome": ending.outcome}))
            elif ending.outcome == "survived" and ending.steps and not Path(elsewhere.path).exists():
                limits = trial.limits_after(ending)
                children.invite(self._job)
                report.record("switchable")
            else:
                break
        os._exit(0)

    def _demand_switched(self, frame: FrameType) -> bool:
        if not is_switched(frame.f_code):
            self.conclude("crash")
        return True

    def _tidy(self) -> None:
        subprocess.run(self._environment.get("XREPOTEST_TIDY", ""), shell=True, env=self._environment, check=False)

    def _entered_early(self, _frame: FrameType) -> bool:
        self._can_share = False
        return True

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if (arguments[2] & _WRITING and arguments[0] != os.devnull) if event == "open" else event in _MAY_MAKE_FILES:
            if self._trial:
                self._trial.wrote_files = True
            else:
                self._can_share = False


def _paths_in(repository: str) -> Iterator[str]:
    for folder, folders, files in os.walk(repository):
        folders[:] = [name for name in folders if name not in _NOT_WATCHED]
        yield from (folder, *(f"{folder}/{name}" for name in files))


def _change_times(paths: list[str]) -> list[int] | None:
    """They show what compiled code did to files, which no audit event tells of."""
    try:
        return [os.lstat(path).st_ctime_ns for path in paths]
    except OSError:
        return None


def main(job: Job) -> None:
    nowhere = os.open(os.devnull, os.O_WRONLY)
    for stream in (1, 2):
        os.dup2(nowhere, stream)
    children.invite(job)
    job.enter()
    import unittest  # noqa: F401 (once, rather than in each child)

    import pytest

    from .comparing import Comparison
    from .session import run_pytest

    mutation = Mutation(job)
    # Our hook must run before Django and the conftest files, which load the repository.
    pytest.hookimpl(tryfirst=True)(Mutation.pytest_load_initial_conftests)
    try:
        run_pytest(job, mutation, MutantOutcome(mutation.conclude), *([Comparison(job, None)] if job.original else []))
    finally:
        mutation.conclude("crash")
