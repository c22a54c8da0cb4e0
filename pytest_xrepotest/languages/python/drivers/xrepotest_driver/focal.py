"""The focal function: its text, its code objects, and the moment when it is entered."""

from __future__ import annotations

import ast
import os
import sys
import threading
from collections.abc import Callable
from importlib.util import decode_source
from pathlib import Path
from types import CodeType, FrameType
from typing import Any

from .job import Job

_MONITORING_ID = 4
# Tests often patch `os`, and a mock must not see these calls.
_STAT = os.stat


class Focal:
    def __init__(self, job: Job) -> None:
        self.path = os.path.realpath(job.focal)
        self._identity = _STAT(self.path)[1:3]
        self.source = Path(job.focal).read_bytes()
        self._before, self._after = self.source[: job.start], self.source[job.end :]
        self.original = self.source[job.start : job.end]
        self.first_line = self._before.count(b"\n") + 1
        self.last_line = self.first_line + self.original.count(b"\n")

    def file_with(self, function: bytes) -> str:
        return decode_source(self._before + function + self._after)

    def alone(self, function: bytes) -> str:
        """The function on its own lines, without the rest of its file, which can take long to analyse."""
        lines = self.file_with(function).split("\n")[self.first_line - 1 : self.last_line]
        is_indented = lines[0][:1] in (" ", "\t")
        if any("nonlocal " in line for line in lines):
            return self.file_with(function)
        opening = "\n" * (self.first_line - 2) + "if __name__:\n" if is_indented else "\n" * (self.first_line - 1)
        return opening + "\n".join(lines) + "\n"

    def node_in(self, tree: ast.AST) -> ast.FunctionDef | ast.AsyncFunctionDef:
        functions = (node for node in ast.walk(tree) if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)))
        return next(each for each in functions if first_line(each) == self.first_line)

    def is_code(self, code: CodeType) -> bool:
        """Lambdas and comprehensions can start on the same line, but their names are in angle brackets."""
        if code.co_firstlineno != self.first_line or code.co_name.startswith("<"):
            return False
        return self.is_file(code.co_filename)

    def is_file(self, path: str) -> bool:
        try:
            return _STAT(path)[1:3] == self._identity
        except (OSError, ValueError):
            return False

    def watch(self, on_entry: Callable[[FrameType], bool]) -> None:
        """`on_entry` gets the function's frame each time, until it returns True."""
        monitoring: Any = getattr(sys, "monitoring", None)
        if monitoring is None:
            self._watch_by_profiling(on_entry)
            return

        def on_start(code: CodeType, _offset: int) -> object:
            return None if self.is_code(code) and not on_entry(sys._getframe(1)) else monitoring.DISABLE

        monitoring.use_tool_id(_MONITORING_ID, "xrepotest")
        monitoring.register_callback(_MONITORING_ID, monitoring.events.PY_START, on_start)
        monitoring.set_events(_MONITORING_ID, monitoring.events.PY_START)

    def stop_watching(self) -> None:
        monitoring: Any = getattr(sys, "monitoring", None)
        if monitoring is None:
            sys.setprofile(None)
            threading.setprofile(None)
        else:
            monitoring.set_events(_MONITORING_ID, 0)

    def _watch_by_profiling(self, on_entry: Callable[[FrameType], bool]) -> None:
        def on_event(frame: FrameType, event: str, _argument: object) -> None:
            if event == "call" and self.is_code(frame.f_code) and on_entry(frame):
                self.stop_watching()

        threading.setprofile(on_event)
        sys.setprofile(on_event)


def first_line(definition: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) -> int:
    return min([definition.lineno, *(decorator.lineno for decorator in definition.decorator_list)])
