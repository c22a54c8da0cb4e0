"""The side of the plugin that owns the run: xdist's controller, or the only process."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from pytest_xrepotest.analysis.reports import write_reports
from pytest_xrepotest.errors import XRepoTestError
from pytest_xrepotest.options.core import DEFAULT_BENCHMARK
from pytest_xrepotest.plugin.brevity import BrevityPlugin
from pytest_xrepotest.plugin.junit import JunitPlugin, junit_writer
from pytest_xrepotest.plugin.working import Collected
from pytest_xrepotest.records import printable
from pytest_xrepotest.results import terminal
from pytest_xrepotest.results.layout import DETAILED, variant_name
from pytest_xrepotest.results.totals import Totals
from pytest_xrepotest.run.controller import Controller
from pytest_xrepotest.run.interrupts import sigterm_as_interrupt
from pytest_xrepotest.run.messages import REPLY, Stopped
from pytest_xrepotest.run.plan import Plan

#: After `-x`, calls in flight are already paid for, so they get this many seconds to be saved.
_GRACE_SECONDS = 5.0
#: The reply to a worker that has no controller.
STOPPED = REPLY.dump_json(Stopped())


@contextmanager
def usage_errors() -> Iterator[None]:
    try:
        yield
    except XRepoTestError as error:
        raise pytest.UsageError(f"xrepotest: {printable(str(error))}") from None


class ControllingPlugin:
    def __init__(self, config: pytest.Config, plan: Plan, module_id: str) -> None:
        self._config, self._plan, self._settings = config, plan, plan.settings
        self._own_prefix = f"{module_id}::"
        self._model = plan.model
        #: There is none until pytest has said which items run.
        self.controller: Controller | None = None
        self.collected: Collected | None = None
        self._interrupted = self._other_tests_failed = False
        self._failures = 0
        self._totals: Totals | None = None
        self._report_line = ""

    def select(self, collected: Collected) -> None:
        self.collected = self.collected or collected

    def start(self) -> None:
        if self.collected is not None and not self.controller:
            to_answer = dict.fromkeys(name for _, name, _ in self.collected)
            to_judge = [name for _, name, wants_verdict in self.collected if wants_verdict]
            with usage_errors():
                controller = Controller(self._plan, list(to_answer), to_judge)
                controller.start()
            self.controller = controller

    def serve(self, worker: str, request: str) -> bytes:
        return self.controller.serve(worker, request) if self.controller else STOPPED

    def pytest_report_header(self) -> list[str]:
        plan = self._plan
        count = len(plan.entries())
        noun = "task" if count == 1 else "tasks"
        mode, benchmark = self._settings.mode_folder, self._settings.benchmark
        kind = "" if benchmark == DEFAULT_BENCHMARK else f"{benchmark} "
        return [
            f"xrepotest: model {variant_name(self._settings)} ({self._model.description})",
            f"xrepotest: {count} {kind}{noun} of {plan.task_set.name}, mode {mode}, sandbox {plan.provider.name}",
        ]

    def pytest_sessionstart(self) -> None:
        until_the_end = ExitStack()
        until_the_end.enter_context(sigterm_as_interrupt())
        self._config.add_cleanup(until_the_end.close)
        plugins = self._config.pluginmanager
        if terminal := plugins.get_plugin("terminalreporter"):
            plugins.register(BrevityPlugin(self._config, terminal, self._own_prefix), "xrepotest-brevity")
        if writer := junit_writer(self._config):
            plugins.register(JunitPlugin(writer), "xrepotest-junit")

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> None:
        if not session.testsfailed or self._config.getoption("continue_on_collection_errors"):
            self.start()

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        self._other_tests_failed = self._other_tests_failed or report.failed

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "teardown" and self.controller and (status := self.controller.status()):
            self._plan.resources.progress(status)
        if not report.failed:
            return
        self._other_tests_failed = self._other_tests_failed or not report.nodeid.startswith(self._own_prefix)
        self._failures += 1
        # xdist lets the other workers finish their queues, which here would cost money.
        if self.controller and 0 < (self._config.getoption("maxfail") or 0) <= self._failures:
            self.controller.halt()

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        # pytest and xdist stop a run with subclasses of their own.
        self._interrupted = excinfo.type is KeyboardInterrupt

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        totals = self.controller and self.controller.finish(0 if self._interrupted else _GRACE_SECONDS)
        if totals and (totals.selected or totals.stop_reason):
            self._totals = totals
            session.exitstatus = self._exit_status(totals, session.exitstatus)
            if self._settings.html and totals.folders:
                self._write_report(self._settings.html, totals, session)
        elif self._settings.fail_under and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.NO_TESTS_COLLECTED

    @pytest.hookimpl(trylast=True)
    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        totals = self._totals
        if totals is None:
            return
        terminalreporter.section(printable(f"xrepotest: {variant_name(self._settings)}, {self._settings.mode_folder}"))
        for line in terminal.summary_lines(totals, self._settings):
            terminalreporter.line(line)
        if self._report_line:
            terminalreporter.line(printable(self._report_line))
        if totals.stop_reason:
            terminalreporter.line(printable(f"stopped early: {totals.stop_reason}"), red=True, bold=True)
        if self._settings.fail_under:
            missed = terminal.missed_thresholds(totals, self._settings)
            terminalreporter.line(f"fail-under: {'; '.join(missed) or 'met'}", red=bool(missed), green=not missed)

    def _write_report(self, path: Path, totals: Totals, session: pytest.Session) -> None:
        try:
            write_reports((folder / DETAILED for folder in totals.folders), {"html": path}, self._plan.registry)
            self._report_line = f"report: {path}"
        except XRepoTestError as error:
            self._report_line, session.exitstatus = f"no report: {error}", pytest.ExitCode.INTERRUPTED

    def _exit_status(self, totals: Totals, status: int | pytest.ExitCode) -> int | pytest.ExitCode:
        if status not in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED):
            return status
        if totals.stop_reason:
            return pytest.ExitCode.INTERRUPTED
        if not self._settings.fail_under:
            return status
        failed = self._other_tests_failed or terminal.missed_thresholds(totals, self._settings)
        return pytest.ExitCode.TESTS_FAILED if failed else pytest.ExitCode.OK
