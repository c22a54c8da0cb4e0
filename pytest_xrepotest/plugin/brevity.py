"""Shows a run's first failures in full and the rest in one line each. JUnit and the result files keep them all."""

import copy
from collections.abc import Generator

import pytest

SHOWN_IN_FULL = 10


class BrevityPlugin:
    """pytest keeps every report to the end, and looks through all of them for each failure that it prints."""

    def __init__(self, config: pytest.Config, terminal: pytest.TerminalReporter, own_prefix: str) -> None:
        self._terminal = terminal
        self._own_prefix = own_prefix
        self._shows_all = config.get_verbosity() >= 2
        self._lists_durations = config.getoption("durations", None) is not None
        self._times_progress = config.getini("console_output_style") == "times"
        self._shown = {"failed": 0, "error": 0}
        self._brief: set[int] = set()
        self._whole: dict[str, list[object]] = {}

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        """Only the terminal's own lists change, so other plugins get every report as it is."""
        if not report.nodeid.startswith(self._own_prefix):
            return
        for category, reports in self._terminal.stats.items():
            if not reports or reports[-1] is not report:
                continue
            if category in self._shown:
                self._shown[category] += 1
                if self._shown[category] > SHOWN_IN_FULL and not self._shows_all:
                    reports[-1] = _in_brief(report)
                    self._brief.add(id(reports[-1]))
            elif not (category or report.sections or self._lists_durations or self._times_progress):
                # A set-up or teardown that passed in silence.
                reports.pop()

    @pytest.hookimpl(wrapper=True, tryfirst=True, specname="pytest_terminal_summary")
    def pytest_terminal_summary_before_the_failures(self) -> Generator[None]:
        stats = self._terminal.stats
        self._whole = {category: stats[category] for category in self._shown if category in stats}
        for category, reports in self._whole.items():
            stats[category] = [each for each in reports if id(each) not in self._brief]
        try:
            return (yield)
        finally:
            stats.update(self._whole)

    @pytest.hookimpl(tryfirst=True, specname="pytest_terminal_summary")
    def pytest_terminal_summary_before_the_short_summary(self) -> None:
        self._terminal.stats.update(self._whole)
        if self._brief and self._terminal.config.getoption("tbstyle") != "no" and not self._terminal.no_summary:
            self._terminal.line("")
            self._terminal.line(
                f"xrepotest: {len(self._brief):,} more are shown only in brief; -vv shows all in full, "
                "and `xrepotest show NAME --result` one"
            )


def _in_brief(report: pytest.TestReport) -> pytest.TestReport:
    brief, crash = copy.copy(report), getattr(report.longrepr, "reprcrash", None)
    brief.longrepr = str(crash.message if crash else report.longrepr).partition("\n")[0]
    brief.sections, brief.user_properties, brief.keywords = [], [], {}
    return brief
