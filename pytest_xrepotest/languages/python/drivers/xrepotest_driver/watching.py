"""Notes what a test runs of the repository, as it happens, so that the notes outlive a crash."""

from __future__ import annotations

import _thread
import os
import sys

from .channel import Notes
from .events import Calls, Jumps, Steps

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType, FrameType

#: No file has this name, so neither coverage nor a mutant touches the reference, and no traceback quotes it.
REFERENCE_FILE = "<reference>"
_IMPORTERS = ("_call_with_frames_removed", "exec_module")
_IS_FUNCTION = 0x1
#: The opcode of `raise`, whose number changes between versions.
_RAISE = compile("raise", "", "exec").co_code[2 if sys.version_info >= (3, 11) else 0]


class Target:
    """Knows the focal function's code, even where a decorator has compiled it again."""

    def __init__(self, path: str, name: str, first_line: int, def_line: int, last_line: int) -> None:
        self.fields = path, name, first_line, def_line, last_line
        self.name, self.first_line, self._def_line, self.last_line = name, first_line, def_line, last_line
        self._stat = os.stat
        self._identity = os.stat(path)[1:3]  # noqa: PTH116
        #: Code that a test made up and gave the focal file's name, by its id.
        self.imitations: dict[int, CodeType] = {}

    def is_code(self, code: CodeType) -> bool:
        if code.co_name != self.name or not self.first_line <= code.co_firstlineno <= self._def_line:
            return False
        return id(code) not in self.imitations and self.is_file(code.co_filename)

    def holds(self, code: CodeType) -> bool:
        """The function itself, and what it defines."""
        if code.co_name == "<module>" or not self.first_line <= code.co_firstlineno <= self.last_line:
            return False
        return id(code) not in self.imitations and self.is_file(code.co_filename)

    def is_file(self, path: str) -> bool:
        try:
            return path == self.fields[0] or self._stat(path)[1:3] == self._identity
        except (OSError, ValueError):
            return False


class Credit:
    """Tells the calls that a test causes from those of a library that loads, of pytest, and of unasked fixtures."""

    def __init__(self, test_file: str = "", *, is_testing: bool = False) -> None:
        self.test_file = test_file
        #: While a test runs, or a fixture that it asked for.
        self.is_testing = is_testing
        self._main_thread = _thread.get_ident()

    def goes_to_test(self, frame: FrameType | None) -> bool:
        is_due = self.is_testing or _thread.get_ident() != self._main_thread
        while frame:
            if frame.f_code.co_filename == self.test_file:
                is_due = True
            elif frame.f_code.co_filename == REFERENCE_FILE or _is_being_imported(frame):
                return False
            frame = frame.f_back
        return is_due


def _is_being_imported(frame: FrameType) -> bool:
    """A module that is run as a program is not."""
    if frame.f_code.co_name != "<module>" or frame.f_back is None:
        return False
    return frame.f_back.f_code.co_name in _IMPORTERS and frame.f_globals.get("__name__") != "__main__"


def watch_function(target: Target, credit: Credit, notes: Notes) -> None:
    """Records that the function was entered, and from then on each jump in it."""
    is_entered = False

    def on_call(frame: FrameType) -> bool:
        nonlocal is_entered
        if not is_entered and target.is_code(frame.f_code) and credit.goes_to_test(frame):
            is_entered = True
            notes.record("entered")
        return is_entered

    def on_jump(code: CodeType, *lines: int) -> None:
        start, end = (-target.first_line if line < 0 and target.is_code(code) else line for line in lines)
        # The harness takes any other line for a forgery.
        if all(not line or target.first_line <= abs(line) <= target.last_line for line in (start, end)):
            notes.record("jump", [start, end])

    Jumps(target, on_call, on_jump).start()


class Errors:
    """Notes the kind of each exception that leaves the function, as `raised KIND`."""

    def __init__(self, target: Target, test_file: str) -> None:
        self.steps = Steps(target, self._on_error)
        self.notes: Notes | None = None
        self._test_file = test_file
        self._test = self._earlier_calls = 0
        self._seen: set[str] = set()

    def enter_test(self) -> None:
        self._test, self._earlier_calls = self._test + 1, self.steps.calls

    def _on_error(self, frame: FrameType, error: BaseException) -> None:
        origin = error.__traceback__
        while origin and origin.tb_next:
            origin = origin.tb_next
        code = origin.tb_frame.f_code if origin else frame.f_code
        is_the_tests = code.co_filename == self._test_file
        kind = f"{type(error).__module__}.{type(error).__qualname__}"
        is_failure = kind == "builtins.Failed" or (is_the_tests and isinstance(error, AssertionError))
        if is_failure or kind == "builtins.GeneratorExit" or self._is_recursive(frame):
            return
        if is_the_tests or not origin or code.co_code[origin.tb_lasti] != _RAISE:
            # A test can provoke any such error with a bad argument, so it is expected of that one call only.
            kind += f" in call {self.steps.calls - self._earlier_calls} of test {self._test}"
        if self.notes and kind not in self._seen:
            self._seen.add(kind)
            self.notes.add(f"raised {kind}")

    def _is_recursive(self, frame: FrameType) -> bool:
        caller = frame.f_back
        while caller and caller.f_code is not frame.f_code:
            caller = caller.f_back
        return caller is not None


def watch_repository(repository: str, credit: Credit, notes: Notes) -> Calls:
    """Writes `entered LINE PATH` for each function."""

    def wants(code: CodeType) -> bool:
        is_function = code.co_flags & _IS_FUNCTION and code.co_name[0] != "<" and code.co_name != "__annotate__"
        return bool(is_function) and code.co_filename.startswith(f"{repository}/")

    def on_call(frame: FrameType) -> bool:
        if is_due := credit.goes_to_test(frame):
            notes.add(f"entered {frame.f_code.co_firstlineno} {frame.f_code.co_filename[len(repository) + 1 :]}")
        return is_due

    calls = Calls(wants, on_call)
    calls.start()
    return calls
