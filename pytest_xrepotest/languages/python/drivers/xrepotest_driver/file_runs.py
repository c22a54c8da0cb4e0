"""Runs the files of tests that a JSON file names.

Its keys are those of a `FileRequest`, but `shown` gives the files that hold the texts.
"""

from __future__ import annotations

import dis
import importlib.util
import json
import os
import py_compile
import shutil
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from types import CodeType, FrameType
from typing import Any, BinaryIO

import pytest

from . import own_tests


class Recorder(own_tests.Recorder):
    """Also says why a test failed, where that was not its own code's doing."""

    def __init__(self, channel: BinaryIO, counted: list[str]) -> None:
        super().__init__(channel, "")
        self._counter = LineCounter(counted) if counted else None

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self.send({"unbuilt": True})

    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> None:
        if call.excinfo and issubclass(call.excinfo.type, ImportError):
            self.send({"unloaded": item.nodeid})

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.failed and report.when != "call":
            self.send({"error": report.nodeid})
        # A test that is expected to fail turns no suite red, whatever it does.
        if not hasattr(report, "wasxfail"):
            super().pytest_runtest_logreport(report)

    def ended(self, status: int) -> None:
        # That is how pytest ends if a conftest does not load.
        if status == pytest.ExitCode.USAGE_ERROR:
            self.send({"unbuilt": True})
        if self._counter:
            self.send({"hits": self._counter.stop()})


class LineCounter:
    def __init__(self, paths: list[str]) -> None:
        self._hits = {path: dict.fromkeys(lines_of(path), 0) for path in paths}
        own, known = {os.path.realpath(path): lines for path, lines in self._hits.items()}, {}
        resolve = os.path.realpath

        def tracer_for(lines: dict[int, int]) -> Callable[..., Any]:
            def count(frame: FrameType, event: str, _: object) -> Callable[..., Any]:
                if event == "line" and frame.f_lineno in lines:
                    lines[frame.f_lineno] += 1
                return count

            return count

        def enter(frame: FrameType, *_: object) -> Callable[..., Any] | None:
            name = frame.f_code.co_filename
            if name not in known:
                known[name] = tracer_for(own[resolve(name)]) if resolve(name) in own else None
            return known[name]

        threading.settrace(enter)
        sys.settrace(enter)

    def stop(self) -> dict[str, dict[int, int]]:
        sys.settrace(None)
        return self._hits


def lines_of(path: str) -> set[int]:
    try:
        waiting = [compile(Path(path).read_bytes(), path, "exec", dont_inherit=True)]
    except (SyntaxError, ValueError):
        return set()
    for code in waiting:
        waiting += (each for each in code.co_consts if isinstance(each, CodeType))
    return {line for code in waiting for _, line in dis.findlinestarts(code) if line}


def show(path: str, text: str) -> None:
    """Python loads such bytecode without a look at the source, and so do the processes that a test starts."""
    if py_compile.compile(path, invalidation_mode=py_compile.PycInvalidationMode.UNCHECKED_HASH):
        shutil.copyfile(text, path)


def main(job_file: str, *folders: str) -> int:
    job = json.loads(Path(job_file).read_bytes())
    for path, text in job["shown"].items():
        show(path, text)
    more = [f"./{path}" for path in job["files"]]
    if job["counted"]:
        # The lines are counted in this process, and by no other tracer.
        more += own_tests.in_one_process()
        more += ["--no-cov"] if importlib.util.find_spec("pytest_cov") else []
    return own_tests.run(folders, more, lambda channel: Recorder(channel, job["counted"]))
