"""The clean run of an answer. Each line of the report is sent as soon as it is known, so that it outlives a crash."""

from __future__ import annotations

import json
import os
import sys
import traceback
from pathlib import Path
from types import CodeType
from typing import TYPE_CHECKING, Any

from . import audits, children, jit
from .channel import Channel
from .comparing import Comparison
from .events import NEW_CODE, nested_in
from .focal import FUTURE_FLAGS, compiled
from .job import Job
from .libraries import Imports
from .recorder import CallRecorder
from .watching import Credit, Target, watch_function

if TYPE_CHECKING:
    from .stops import Stops

# Tests patch these.
_GETPID, _MODULES = os.getpid, sys.modules
#: pytest's cache of failed and new tests, which no later run could read.
FOR_LATER_RUNS = ("lfplugin", "nfplugin")


class Judging:
    def __init__(self, job: Job, channel: Channel) -> None:
        self._job, self._channel = job, channel
        self._process = _GETPID()
        self._credit = Credit(job.answer)
        self._target = Target(job.focal, *job.function)
        self._stops: Stops | None = None
        self._imports: Imports | None = None

    def begin(self) -> None:
        job = self._job
        try:
            for file in map(Path, [job.answer, job.focal] if job.is_rewritten else [job.answer]):
                compiled(file.read_bytes(), file.name)
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            self._channel.record("syntax_error")
            sys.stderr.write("".join(traceback.format_exception_only(type(error), error)))
            os._exit(1)
        self._channel.record("compiled")
        if job.without_jit:
            jit.turn_off()
        children.invite(job, "function", self._channel.path)
        self._source = Path(job.focal).read_bytes()
        audits.listen(NEW_CODE, self._on_new_code)
        watch_function(self._target, self._credit, self._channel)

    def _on_new_code(self, _event: str, arguments: tuple[Any, ...]) -> None:
        """A library may compile the function with changes. What the answer itself loads must be the file's code."""
        code = arguments[-1]
        if type(code) is not CodeType or not self._target.is_file(code.co_filename):
            return
        if sys._getframe(2).f_code.co_filename == self._job.answer:
            module = compiled(self._source, self._job.focal, code.co_flags & FUTURE_FLAGS)
            real = {(each.co_name, each.co_code) for each in nested_in(module)}
            made_up = (each for each in nested_in(code) if (each.co_name, each.co_code) not in real)
            self._target.imitations.update((id(each), each) for each in made_up)

    def before_repository(self, _config: Any, stops: Stops) -> None:
        self._stops = stops
        stops.phases.credit = self._credit
        if self._job.lists_libraries:
            self._imports = Imports(self._job.repository)

    def before_answer(self, collector: Any) -> None:
        config = collector.config
        unregister(config, *map(config.pluginmanager.get_plugin, FOR_LATER_RUNS))
        if self._job.original:
            Comparison(self._job, CallRecorder(self._job, self._target, self._channel)).offer()

    def finish(self) -> None:
        stops, report = self._stops, self._channel
        if _GETPID() != self._process or stops is None:
            return
        if stops.canary.was_misreported:
            report.record("tampered", '"the test changed pytest so that a failing test is not reported"')
        elif stops.phases.is_contradicted:
            report.record("tampered", '"a test raised an exception, and was reported as passed"')
        if counts := stops.tally.counts():
            report.record("tally", counts)
        if stops.is_plain:
            report.record("plain")
        if "numba" in _MODULES:
            report.record("jit")
        if self._imports:
            report.record("libraries", json.dumps(self._imports.found()))


def unregister(config: Any, *plugins: object) -> None:
    for plugin in plugins:
        if plugin is not None:
            config.pluginmanager.unregister(plugin)
