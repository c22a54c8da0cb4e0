"""Runs one answer, once or against mutants. As a fork server, it first takes pytest as far as all answers share."""

from __future__ import annotations

import importlib.machinery
import os
import sys
import tempfile
import time
import traceback
from contextlib import suppress
from pathlib import Path
from typing import Any

from . import events, libraries
from .channel import Channel
from .holdings import Captures, Privacy, holds_more_than
from .job import Job
from .judging import Judging
from .mutating import Mutating
from .serving import Server

# Tests patch `os`.
_EXIT = os._exit


class Testing:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._channel = Channel(os.environ["XREPOTEST_CHANNEL"])
        self._privacy = Privacy()
        self._work: Judging | Mutating | None = None
        self._server: Server | None = None
        self._is_bare = False

    def run(self) -> int:
        kind, request = self._channel.connect()
        self._job.enter()
        events.prepare()
        if kind == "serve":
            self._guard = libraries.Guard(self._job.repository)
            # This makes no file, and fuse-overlayfs is faster for root, who owns what it reads.
            importlib.import_module("pytest")
            self._server = Server(self._channel, int(request))
            # pytest looks for its settings from there.
            Path(self._job.answer).touch(exist_ok=False)
        else:
            self._begin(request)
        from .session import Settings, run_pytest
        from .stops import Stops

        self._settings = Settings(self._job)
        self._stops = Stops(self._job, self._configured, self._collecting)
        try:
            return run_pytest(self._job, *self._stops.plugins, settings=self._settings)
        finally:
            if self._work:
                self._work.finish()

    def _configured(self, config: Any) -> None:
        """pytest has loaded its plugins, and no conftest file yet."""
        self._is_bare = self._has_no_set_up(config)
        if self._server:
            self._generators = libraries.load(self._job.libraries)
        if not self._is_bare:
            self._pause(config)

    def _collecting(self, collector: Any) -> None:
        """pytest is about to import the answer."""
        if self._is_bare:
            self._pause(collector.config)
        assert self._work
        self._work.before_answer(collector)

    def _has_no_set_up(self, config: Any) -> bool:
        """Whether nothing but pytest's own code runs until the answer is imported."""
        homes = {getattr(each, "__name__", type(each).__module__) for each in config.pluginmanager.get_plugins()}
        if not all(str(home).startswith(("_pytest.", f"{__package__}.", "builtins")) for home in homes):
            return False
        options = config.known_args_namespace
        with suppress(ValueError):
            if config.getini("log_file") or options.log_file or options.debug:
                return False
        answer = Path(self._job.answer)
        has_conftest = not options.noconftest and any((each / "conftest.py").exists() for each in answer.parents)
        is_django = self._job.support != "none" and importlib.machinery.PathFinder.find_spec("django")
        return not has_conftest and not is_django

    def _pause(self, config: Any) -> None:
        """The last point before anything of the repository's runs."""
        if self._server:
            self._begin(self._serve(self._server, config))
        assert self._work
        self._settings.seed(self._job.seed)
        self._work.before_repository(config, self._stops)

    def _serve(self, server: Server, config: Any) -> str:
        # The first call writes a file.
        tempfile.gettempdir()
        captures = Captures(config)
        captures.release()
        if holds_more_than([0, self._channel.descriptor]):
            _EXIT(1)
        self._guard.lift()
        Path(self._job.answer).unlink()
        request = server.serve()
        self._server = None
        captures.renew()
        # Changing its user has closed this process's own files in /proc to it.
        self._privacy.set(is_private=False)
        for generator in self._generators:
            generator.seed()
        if "numpy.random" in sys.modules:
            sys.modules["numpy.random"].seed()
        for folder in [each for each in sys.path_importer_cache if f"{each}/".startswith(f"{self._job.repository}/")]:
            del sys.path_importer_cache[folder]
        _restart_clock(config.pluginmanager.get_plugin("terminalreporter"))
        return request

    def _begin(self, request: str) -> None:
        job = self._job = self._job.with_request(request)
        self._work = Mutating(job, self._channel, self._privacy) if job.delivery else Judging(job, self._channel)
        self._work.begin()


def _restart_clock(reporter: Any) -> None:
    """For the time on the log's last line."""
    if hasattr(reporter, "_session_start"):
        reporter._session_start = type(reporter._session_start)()
    elif hasattr(reporter, "_sessionstarttime"):
        reporter._sessionstarttime = time.time()


def main(job: Job) -> None:
    status = 1
    try:
        status = Testing(job).run()
    except BaseException:
        traceback.print_exc()
    finally:
        # Threads that a test left running must not hold the process up.
        _EXIT(status)
