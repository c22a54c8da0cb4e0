"""Calls and jumps in chosen code, seen so that a test can neither notice it nor turn it off by accident."""

from __future__ import annotations

import sys

from . import audits

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType, FrameType
    from typing import Any

    from .watching import Target

_MONITORING: Any = getattr(sys, "monitoring", None)
_TOOL, _OTHER_TOOLS = 4, (0, 1, 2, 3, 5)
#: Following a line takes many times as long as running it. After so many, each line is reported only once more.
_MOST_LINES = 500_000
#: Opcodes before Python 3.12.
_YIELD_VALUE, _YIELD_FROM, _RETURN_VALUE = 86, 72, 83
#: Code comes to run in no other way.
NEW_CODE = ("exec", "function.__new__", "object.__setattr__")
_CODE = type((lambda: None).__code__)


def prepare() -> None:
    """A change of the global events makes Python look at all code anew, so a fork server does it for all its runs."""
    if _MONITORING and _MONITORING.get_tool(_TOOL) is None:
        _MONITORING.use_tool_id(_TOOL, "xrepotest")
        _MONITORING.set_events(_TOOL, _MONITORING.events.PY_UNWIND)


def nested_in(code: CodeType) -> list[CodeType]:
    found = [code]
    for each in found:
        found += [constant for constant in each.co_consts if constant.__class__ is _CODE]
    return found


def on_new_code(target: Target, found: Callable[[CodeType], None]) -> None:
    """`found` gets the code of the function, and of what it defines, each time that it is about to be loaded."""

    def listener(_event: str, arguments: tuple[Any, ...]) -> None:
        code = arguments[-1]
        if type(code) is _CODE and target.is_file(code.co_filename):
            for each in nested_in(code):
                if target.holds(each):
                    found(each)

    audits.listen(NEW_CODE, listener)


class Calls:
    """`on_call` gets each frame of the wanted code, until it returns True for that code."""

    def __init__(self, wants: Callable[[CodeType], bool], on_call: Callable[[FrameType], bool]) -> None:
        self._wants, self._on_call = wants, on_call
        #: Holding a code object keeps its id from being used again.
        self._settled: dict[int, CodeType] = {}

    def start(self) -> None:
        if _MONITORING is None:
            _trace_beside_others(self._trace)
            return
        prepare()
        _MONITORING.register_callback(_TOOL, _MONITORING.events.PY_START, self._on_start)
        self._ask_for_calls()

    def _ask_for_calls(self) -> None:
        _MONITORING.set_events(_TOOL, _MONITORING.events.PY_START)

    def start_over(self) -> None:
        self._settled.clear()
        if _MONITORING:
            _MONITORING.restart_events()

    def _on_start(self, code: CodeType, _offset: int) -> object:
        return _MONITORING.DISABLE if not self._wants(code) or self._on_call(sys._getframe(1)) else None

    def _trace(self, frame: FrameType) -> Any:
        code = frame.f_code
        if id(code) not in self._settled and (not self._wants(code) or self._on_call(frame)):
            self._settled[id(code)] = code


class Jumps(Calls):
    """Follows code from the call on for which `on_call` returns True. `on_jump` hears of each jump once.

    As in coverage.py, entering and leaving are jumps from and to a negative line. A jump from 0 has an unknown start.
    """

    def __init__(
        self,
        target: Target,
        on_call: Callable[[FrameType], bool],
        on_jump: Callable[[CodeType, int, int], None],
    ) -> None:
        super().__init__(target.holds, on_call)
        self._target, self._on_jump = target, on_jump
        self._followed: dict[int, CodeType] = {}
        self._latest: dict[int, int] = {}
        self._seen: set[tuple[int, int]] = set()
        self._lines_left = _MOST_LINES

    def _ask_for_calls(self) -> None:
        events = _MONITORING.events
        _MONITORING.register_callback(_TOOL, events.LINE, self._on_line)
        _MONITORING.register_callback(_TOOL, events.PY_RETURN, self._on_return)
        _MONITORING.register_callback(_TOOL, events.PY_UNWIND, self._on_unwind)
        on_new_code(self._target, self._ask_for_start)

    def _ask_for_start(self, code: CodeType) -> None:
        if id(code) not in self._followed:
            _MONITORING.set_local_events(_TOOL, code, _MONITORING.events.PY_START)

    def _on_start(self, code: CodeType, _offset: int) -> object:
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


class Steps:
    """Counts the function's calls and the turns of its loops, and hands on the exceptions that leave it.

    It changes no bytecode, and holds none. It hides the function's lines from a test's own tracer, since
    to check that they all ran would kill mutants whatever the function returns.
    """

    def __init__(self, target: Target, on_error: Callable[[FrameType, BaseException], None]) -> None:
        self._target, self._on_error = target, on_error
        self.calls = self.steps = 0
        #: How often the function's code has been loaded.
        self.loads = 0
        self.most_steps = float("inf")
        self.on_excess: Callable[[], None] = lambda: None

    def start(self) -> None:
        on_new_code(self._target, self._follow)
        if _MONITORING is None:
            _trace_beside_others(self._trace, is_shared=False)
            return
        prepare()
        for event, callback in self._callbacks():
            _MONITORING.register_callback(_TOOL, event, callback)

    def is_intact(self) -> bool:
        if _MONITORING is None:
            return True
        is_ours = [_MONITORING.register_callback(_TOOL, event, each) == each for event, each in self._callbacks()]
        return all(is_ours) and bool(_MONITORING.get_events(_TOOL) & _MONITORING.events.PY_UNWIND)

    def _callbacks(self) -> list[tuple[int, object]]:
        events = _MONITORING.events
        return [(events.PY_START, self._on_start), (events.JUMP, self._on_jump), (events.PY_UNWIND, self._on_unwind)]

    def _follow(self, code: CodeType) -> None:
        is_own = self._target.is_code(code)
        self.loads += is_own
        if _MONITORING:
            events = _MONITORING.events
            _MONITORING.set_local_events(_TOOL, code, events.JUMP | events.PY_START if is_own else events.JUMP)

    def _step(self) -> None:
        self.steps += 1
        if self.steps > self.most_steps:
            self.on_excess()

    def _on_start(self, code: CodeType, _offset: int) -> None:
        sys._getframe(1).f_trace_lines = False
        for tool in _OTHER_TOOLS:
            if _MONITORING.get_tool(tool):
                _MONITORING.set_local_events(tool, code, 0)
                _MONITORING.set_events(tool, _MONITORING.get_events(tool) & ~_MONITORING.events.LINE)
        self.calls += 1
        self._step()

    def _on_jump(self, _code: CodeType, start: int, end: int) -> object:
        if end > start:
            return _MONITORING.DISABLE
        self._step()
        return None

    def _on_unwind(self, code: CodeType, _offset: int, error: BaseException) -> None:
        if code.co_name == self._target.name and self._target.is_code(code):
            self._on_error(sys._getframe(1), error)

    def _trace(self, frame: FrameType) -> Any:
        """Here each line is a step."""
        if frame.f_code.co_name != self._target.name or not self._target.is_code(frame.f_code):
            return None
        self.calls += 1
        latest: Any = None

        def trace(frame: FrameType, event: str, argument: Any) -> Any:
            nonlocal latest
            if event == "line":
                self._step()
            elif event == "exception":
                latest = argument
            elif latest and frame.f_code.co_code[frame.f_lasti] not in (_RETURN_VALUE, _YIELD_VALUE, _YIELD_FROM):
                self._on_error(frame, latest[1].with_traceback(latest[2]))
            return trace

        return trace


class _Tracing:
    """Before Python 3.12 a thread has one trace function. This one also serves whichever a test sets."""

    def __init__(self) -> None:
        threading = __import__("threading")
        self.ours: Callable[[FrameType], Any] = lambda frame: None
        #: Whether a test's trace function also follows the frames that ours does.
        self.is_shared = True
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
        ours, theirs = self.ours(frame), theirs(frame, event, argument)
        return _both(ours, theirs) if self.is_shared else ours or theirs


def _trace_beside_others(ours: Callable[[FrameType], Any], *, is_shared: bool = True) -> None:
    installed = getattr(sys.settrace, "__self__", None)
    tracing = installed if isinstance(installed, _Tracing) else _Tracing()
    tracing.ours, tracing.is_shared = ours, is_shared


def _both(ours: Any, theirs: Any) -> Any:
    def trace(frame: FrameType, event: str, argument: object) -> Any:
        ours(frame, event, argument)
        return _both(ours, theirs(frame, event, argument) or theirs)

    return trace if ours and theirs else ours or theirs
