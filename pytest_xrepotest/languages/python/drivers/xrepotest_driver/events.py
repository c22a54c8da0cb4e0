"""Calls and jumps in chosen code, seen so that a test can neither notice it nor turn it off by accident."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType, FrameType
    from typing import Any

_MONITORING: Any = getattr(sys, "monitoring", None)
_TOOL = 4
#: Following a line takes many times as long as running it. After so many, each line is reported only once more.
_MOST_LINES = 500_000
#: Opcodes before Python 3.12.
_YIELD_VALUE, _YIELD_FROM = 86, 72


class Calls:
    """`on_call` gets each frame of the wanted code, until it returns True for that code."""

    def __init__(self, wants: Callable[[CodeType], bool], on_call: Callable[[FrameType], bool]) -> None:
        self._wants, self._on_call = wants, on_call
        #: Holding a code object keeps its id from being used again.
        self._settled: dict[int, CodeType] = {}
        self._is_on = False

    def start(self) -> None:
        self._is_on = True
        if _MONITORING is None:
            _trace_beside_others(self._trace)
            return
        if _MONITORING.get_tool(_TOOL) is None:
            _MONITORING.use_tool_id(_TOOL, "xrepotest")
        _MONITORING.register_callback(_TOOL, _MONITORING.events.PY_START, self._on_start)
        _MONITORING.set_events(_TOOL, _MONITORING.events.PY_START)
        self.start_over()

    def start_over(self) -> None:
        self._settled.clear()
        if _MONITORING:
            _MONITORING.restart_events()

    def stop(self) -> None:
        self._is_on = False
        if _MONITORING:
            _MONITORING.set_events(_TOOL, 0)

    def _on_start(self, code: CodeType, _offset: int) -> object:
        return _MONITORING.DISABLE if not self._wants(code) or self._on_call(sys._getframe(1)) else None

    def _trace(self, frame: FrameType) -> Any:
        code = frame.f_code
        if self._is_on and id(code) not in self._settled and (not self._wants(code) or self._on_call(frame)):
            self._settled[id(code)] = code


class Jumps(Calls):
    """Follows code from the call on for which `on_call` returns True. `on_jump` hears of each jump once.

    As in coverage.py, entering and leaving are jumps from and to a negative line. A jump from 0 has an unknown start.
    """

    def __init__(
        self,
        wants: Callable[[CodeType], bool],
        on_call: Callable[[FrameType], bool],
        on_jump: Callable[[CodeType, int, int], None],
    ) -> None:
        super().__init__(wants, on_call)
        self._on_jump = on_jump
        self._followed: dict[int, CodeType] = {}
        self._latest: dict[int, int] = {}
        self._seen: set[tuple[int, int]] = set()
        self._lines_left = _MOST_LINES

    def start(self) -> None:
        super().start()
        if _MONITORING:
            events = _MONITORING.events
            _MONITORING.register_callback(_TOOL, events.LINE, self._on_line)
            _MONITORING.register_callback(_TOOL, events.PY_RETURN, self._on_return)
            _MONITORING.register_callback(_TOOL, events.PY_UNWIND, self._on_unwind)
            _MONITORING.set_events(_TOOL, events.PY_START | events.PY_UNWIND)

    def _on_start(self, code: CodeType, _offset: int) -> object:
        if not self._wants(code):
            return _MONITORING.DISABLE
        if not self._on_call(sys._getframe(1)):
            return None
        self._followed[id(code)] = code
        _MONITORING.set_local_events(_TOOL, code, _MONITORING.events.LINE | _MONITORING.events.PY_RETURN)
        return _MONITORING.DISABLE

    def _on_line(self, code: CodeType, line: int) -> object:
        self._lines_left -= 1
        if self._lines_left < 0:
            self._note(code, 0, line)
            return _MONITORING.DISABLE
        self._step(sys._getframe(1), line)
        return None

    def _on_return(self, code: CodeType, _offset: int, _value: object) -> object:
        if self._lines_left < 0:
            self._note(code, sys._getframe(1).f_lineno, -code.co_firstlineno)
            return _MONITORING.DISABLE
        self._leave(sys._getframe(1))
        return None

    def _on_unwind(self, code: CodeType, _offset: int, _error: object) -> None:
        if id(code) in self._followed and self._lines_left >= 0:
            self._leave(sys._getframe(1))

    def _trace(self, frame: FrameType) -> Any:
        code = frame.f_code
        if id(code) not in self._settled:
            if not self._wants(code):
                self._settled[id(code)] = code
            elif self._on_call(frame):
                self._settled[id(code)] = self._followed[id(code)] = code
        return self._trace_lines if id(code) in self._followed else None

    def _trace_lines(self, frame: FrameType, event: str, _argument: object) -> Any:
        if event == "line":
            self._step(frame, frame.f_lineno)
        elif event == "return":
            ahead = frame.f_code.co_code[frame.f_lasti : frame.f_lasti + 3 : 2]
            if ahead[0] != _YIELD_VALUE and ahead[1:] != bytes([_YIELD_FROM]):
                self._leave(frame)
        return self._trace_lines

    def _step(self, frame: FrameType, line: int) -> None:
        key = id(frame)
        start = self._latest.get(key) or -frame.f_code.co_firstlineno
        self._latest[key] = line
        if (start, line) not in self._seen:
            self._note(frame.f_code, start, line)

    def _leave(self, frame: FrameType) -> None:
        if start := self._latest.pop(id(frame), 0):
            self._note(frame.f_code, start, -frame.f_code.co_firstlineno)

    def _note(self, code: CodeType, start: int, end: int) -> None:
        if start is not None and end is not None and (start, end) not in self._seen:
            self._seen.add((start, end))
            self._on_jump(code, start, end)


class _Tracing:
    """Before Python 3.12 a thread has one trace function. This one also serves whichever a test sets."""

    def __init__(self) -> None:
        threading = __import__("threading")
        self.ours: Callable[[FrameType], Any] = lambda frame: None
        self._theirs, self._set = threading.local(), sys.settrace
        threading.settrace(self)
        self._set(self)
        vars(sys).update(settrace=self.settrace, gettrace=self.gettrace)

    def settrace(self, function: Any) -> None:
        self._theirs.function = None if function is self else function
        self._set(self)

    def gettrace(self) -> Any:
        return getattr(self._theirs, "function", None)

    def __call__(self, frame: FrameType, event: str, argument: object) -> Any:
        theirs = getattr(self._theirs, "function", None)
        if theirs is None or frame.f_globals is globals():
            return self.ours(frame)
        return _both(self.ours(frame), theirs(frame, event, argument))


def _trace_beside_others(ours: Callable[[FrameType], Any]) -> None:
    installed = getattr(sys.settrace, "__self__", None)
    (installed if isinstance(installed, _Tracing) else _Tracing()).ours = ours


def _both(ours: Any, theirs: Any) -> Any:
    def trace(frame: FrameType, event: str, argument: object) -> Any:
        ours(frame, event, argument)
        return _both(ours, theirs(frame, event, argument) or theirs)

    return trace if ours and theirs else ours or theirs
