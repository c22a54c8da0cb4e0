"""Notes who calls the reference, and on request with what."""

from __future__ import annotations

import ast
import builtins
import functools
import inspect
import json
import re
import sys
from collections.abc import Callable, Generator
from types import FrameType
from typing import Any

from .channel import Notes
from .job import Job
from .watching import REFERENCE_FILE, Target

_ENTERED, _OBSERVED = "__xrepotest_entered__", "__xrepotest_observed__"
_MOST_CALLS, _MOST_YIELDS, _MOST_CHARACTERS = 500, 20, 180
_ADDRESS = re.compile(r" at 0x[0-9a-f]+")
# Tests often patch it, and a mock must not see our calls.
_DUMPS = json.dumps


class CallRecorder:
    def __init__(self, job: Job, target: Target, notes: Notes) -> None:
        self._answer, self._observes = job.answer, job.observes
        self._target, self._notes = target, notes
        self._callers: set[str] = set()
        self._calls = 0
        self._is_busy = False

    def instrument(self, function: Any) -> None:
        """A wrapper changes the stack's depth and `repr` can have effects, so an observing run decides nothing."""
        if self._observes:
            setattr(builtins, _OBSERVED, self._observed)
            function.decorator_list.append(ast.Name(_OBSERVED, ast.Load()))
        else:
            setattr(builtins, _ENTERED, self._entered)
            call = ast.Expr(ast.Call(ast.Name(_ENTERED, ast.Load()), [], []))
            function.body.insert(int(ast.get_docstring(function) is not None), call)
        ast.fix_missing_locations(function)

    def _entered(self) -> None:
        caller = self._caller(sys._getframe(2))
        if caller not in self._callers:
            self._callers.add(caller)
            self._notes.record("caller", f'"{caller}"')

    def _caller(self, frame: FrameType | None) -> str:
        """The nearest that matters. A thread's stack may hold none, and then the test is taken to have started it."""
        while frame and frame.f_code.co_filename != self._answer:
            if self._target.is_code(frame.f_code):
                return "function"
            if frame.f_code.co_filename == REFERENCE_FILE and frame.f_code.co_name == "<module>":
                return "definition"
            frame = frame.f_back
        return "test"

    def _observed(self, function: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(function)
        def observed(*arguments: Any, **named: Any) -> Any:
            if self._is_busy or self._calls >= _MOST_CALLS:
                return function(*arguments, **named)
            self._is_busy, self._calls = True, self._calls + 1
            try:
                return self._call(function, arguments, named)
            finally:
                self._is_busy = False

        return observed

    def _call(self, function: Callable[..., Any], arguments: tuple[Any, ...], named: dict[str, Any]) -> Any:
        given = inspect.signature(function).bind(*arguments, **named).arguments
        call = {"arguments": {name: _described(value) for name, value in given.items()}}
        try:
            result = function(*arguments, **named)
        except Exception as error:
            self._note({**call, "ending": "raises", "result": _described(error)})
            raise
        if inspect.isgenerator(result):
            return self._yields(call, result)
        self._note({**call, "ending": "returns", "result": _described(result)})
        return result

    def _yields(self, call: dict[str, Any], generator: Generator[Any, Any, Any]) -> Generator[Any, Any, Any]:
        items: list[Any] = []
        try:
            for item in generator:
                if len(items) < _MOST_YIELDS:
                    items.append(item)
                yield item
        except Exception as error:
            self._note({**call, "ending": "raises", "result": _described(error)})
            raise
        if len(items) < _MOST_YIELDS:
            self._note({**call, "ending": "yields", "result": {**_described(items), "type": "generator"}})

    def _note(self, note: dict[str, Any]) -> None:
        self._notes.record("call", _DUMPS(note))


def _described(value: object) -> dict[str, str]:
    try:
        text = _ADDRESS.sub("", repr(value))
    except Exception:
        text = f"<{type(value).__name__}>"
    half = _MOST_CHARACTERS // 2
    text = text if len(text) <= _MOST_CHARACTERS else f"{text[:half]} ... {text[-half:]}"
    return {"type": type(value).__name__, "text": text}
