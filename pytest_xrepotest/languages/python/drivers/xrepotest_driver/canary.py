"""A hidden test that fails. If pytest reports anything else of it, the answer has changed how pytest reports."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from types import FunctionType
from typing import Any

import pytest

from .outcomes import Tally

#: They run a test and make its report. All other plugins of the set-up never hear of the canary.
_REPORTING = ("runner", "python")
_FIXTURE_HOOKS = ("pytest_runtest_setup", "pytest_runtest_teardown")
_CURRENT_TEST = "PYTEST_CURRENT_TEST"


def test_result() -> None:
    found = 1
    if found != 2:
        raise AssertionError


def _hears_of_failure(item: Any) -> bool:
    """The item of a `unittest` case is also the result that the case reports to."""
    case: Any = sys.modules["unittest"].FunctionTestCase(lambda: case.assertEqual(1, 2))
    case.run(item)
    return bool(vars(item).pop("_excinfo", None))


class _Hooks:
    """Stands for `item.ihook`."""

    def __init__(self, manager: Any, trusted: set[int], tally: Tally) -> None:
        self._manager, self._tally = manager, tally
        reporting = [manager.get_plugin(name) for name in _REPORTING]
        self._deaf = [each for each in manager.get_plugins() if id(each) in trusted and each not in reporting]

    def __getattr__(self, name: str) -> Any:
        if name in _FIXTURE_HOOKS:
            return lambda **_arguments: None
        hook = self._manager.subset_hook_caller(name, self._deaf)
        if name != "pytest_runtest_logreport":
            return hook

        def log(report: Any) -> None:
            hook(report=report)
            self._tally.pytest_runtest_logreport(report)

        return log


class _Hidden(pytest.Function):
    ihook: Any = None

    def repr_failure(self, *_arguments: Any, **_named: Any) -> str:
        """The usual description takes longer than most tests."""
        return "AssertionError"


class Canary:
    """A pytest plugin. It runs after the last test, when no fixture is active."""

    def __init__(self, answer: str) -> None:
        self._answer = answer
        self._trusted: set[int] = set()
        self.was_misreported = False

    def trust(self, plugins: Iterable[object]) -> None:
        """Those that are there before the answer is imported."""
        self._trusted = set(map(id, plugins))

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Iterator[None]:
        yield
        if session.items and not session.testsfailed:
            # A mock that a test left on may break the canary, which shows nothing.
            with suppress(Exception):
                self.was_misreported = self._outcome(session.items[-1]) != "failed"
            if case := next((each for each in session.items if hasattr(each, "addFailure")), None):
                with suppress(Exception):
                    self.was_misreported |= not _hears_of_failure(case)

    def _outcome(self, last: Any) -> str:
        module, tally = last.getparent(pytest.Module), Tally()
        code = test_result.__code__.replace(co_filename=self._answer)
        function = FunctionType(code, {"__name__": module.obj.__name__, "__builtins__": sys.modules["builtins"]})
        item = _Hidden.from_parent(module, name=code.co_name, callobj=function)
        item.ihook = _Hooks(last.config.pluginmanager, self._trusted, tally)
        try:
            item.ihook.pytest_runtest_protocol(item=item, nextitem=None)
        finally:
            os.environ.pop(_CURRENT_TEST, None)
        return tally.outcome_of(item.nodeid)
