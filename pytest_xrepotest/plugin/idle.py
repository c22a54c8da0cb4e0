"""A run whose task file is empty on purpose. It says so and succeeds, with pytest's usual reports."""

import pytest

from pytest_xrepotest.records import printable


class IdlePlugin:
    def __init__(self, config: pytest.Config, reason: str) -> None:
        self._reason = reason
        # As in any benchmark run, the user's own tests are collected only where they are named.
        if config.args_source is not pytest.Config.ArgsSource.ARGS:
            config.args = []

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if session.exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED:
            session.exitstatus = pytest.ExitCode.OK

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        terminalreporter.line(printable(f"xrepotest: {self._reason}"))
