"""pytest plugins that say how a run went."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Callable

import pytest


def fate_after(error: BaseException) -> str | None:
    """That of a mutant under which a test raised this. None if the test is only skipped."""
    skip = getattr(sys.modules.get("unittest"), "SkipTest", ())
    if isinstance(error, (pytest.skip.Exception, pytest.xfail.Exception, skip)):
        return None
    return "assertion" if isinstance(error, (AssertionError, pytest.fail.Exception)) else "crash"


class Tally:
    def __init__(self) -> None:
        self._outcomes: dict[str, str] = {}
        self._unfinished: set[str] | None = None

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if not report.passed:
            self._outcomes[report.nodeid] = report.outcome

    def pytest_internalerror(self) -> None:
        self._unfinished = None

    def pytest_keyboard_interrupt(self) -> None:
        """pytest also stops this way after an error in collection, and that is a complete report."""
        self._unfinished = self._unfinished if "failed" in self._outcomes.values() else None

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        # After an error in collection, pytest runs nothing.
        self._unfinished = set() if "failed" in self._outcomes.values() else {item.nodeid for item in session.items}

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        # A test that is allowed to fail shows nothing by passing.
        outcome = "skipped" if hasattr(report, "wasxfail") else report.outcome
        if (report.when == "call" or outcome != "passed") and self._outcomes.get(report.nodeid) != "failed":
            self._outcomes[report.nodeid] = outcome

    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        if self._unfinished:
            self._unfinished.discard(nodeid)

    def outcome_of(self, nodeid: str) -> str:
        return self._outcomes.get(nodeid, "skipped")

    def counts(self) -> list[int] | None:
        counted = Counter(self._outcomes.values())
        return None if self._unfinished != set() else [counted["passed"], counted["failed"], counted["skipped"]]


class MutantOutcome:
    """Calls `conclude` as soon as it is known what becomes of a mutant."""

    def __init__(self, conclude: Callable[[str], None], on_test: Callable[[], None]) -> None:
        self._on_test = on_test
        self._conclude = conclude
        self._unfinished: set[str] | None = None

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self._unfinished = {item.nodeid for item in session.items}

    def pytest_runtest_logstart(self) -> None:
        self._on_test()

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self._conclude("crash")

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> None:
        """Concludes before pytest describes the failure, which takes longer than most tests."""
        # pytest keeps the errors of a `unittest` case aside, until its own turn in this hook.
        info = call.excinfo or next(iter(getattr(item, "_excinfo", None) or ()), None)
        if info and (fate := fate_after(info.value)) and not item.get_closest_marker("xfail"):
            self._conclude(fate)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.failed:
            self._conclude("assertion")

    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        if self._unfinished:
            self._unfinished.discard(nodeid)
        if self._unfinished == set():
            self._conclude("survived")

    def pytest_sessionfinish(self) -> None:
        self._conclude("survived" if self._unfinished == set() else "crash")
