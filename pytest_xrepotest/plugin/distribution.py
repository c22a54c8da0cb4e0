"""Under xdist: the channels between the controller and its workers, and what follows a worker's crash."""

import threading
from collections import Counter
from contextlib import suppress
from typing import Any

import pytest

from pytest_xrepotest.plugin.controlling import ControllingPlugin
from pytest_xrepotest.plugin.judging import Selection
from pytest_xrepotest.plugin.junit import junit_writer
from pytest_xrepotest.records import Outcome, Verdict
from pytest_xrepotest.run.desk import Desk, Reply, Request
from pytest_xrepotest.run.lookahead import Halted

WORKER_INPUT = "xrepotest"
_SELECT = "select"
_ATTEMPTS_AFTER_A_CRASH = 2


class DistributionPlugin:
    def __init__(self, config: pytest.Config, controlling: ControllingPlugin, briefing: dict[str, Any]) -> None:
        self._config = config
        self._controlling = controlling
        self._briefing = briefing
        self._alarms: list[Any] = []
        self._crashes: Counter[str] = Counter()
        self._retried: list[tuple[str, object]] = []

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        desk, alarm = node.gateway.newchannel(), node.gateway.newchannel()
        self._alarms.append(alarm)
        node.workerinput[WORKER_INPUT] = {**self._briefing, "desk": desk, "alarm": alarm}
        threading.Thread(target=self._serve, args=(desk, node.gateway.id), name="xrepotest-desk", daemon=True).start()

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_make_scheduler(self, config: pytest.Config, log: Any) -> Any:
        """Each worker gets one stretch of the items, and so whole repositories, until it must help another."""
        from xdist.scheduler import WorkStealingScheduling

        self._survive_lost_machines()
        return WorkStealingScheduling(config, log) if config.getvalue("dist") == "load" else None

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self) -> None:
        self._controlling.start()

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        self._controlling.controller.forget(node.gateway.id)

    @pytest.hookimpl(optionalhook=True)
    def pytest_handlecrashitem(self, crashitem: str, report: Any, sched: Any) -> None:
        name = self._controlling.selection[2].get(crashitem) if self._controlling.selection else None
        session = self._config.pluginmanager.get_plugin("dsession")
        if name is None or "keyboard-interrupt" in str(getattr(session, "shouldstop", "")):
            return
        self._crashes[crashitem] += 1
        if self._crashes[crashitem] <= _ATTEMPTS_AFTER_A_CRASH:
            with suppress(NotImplementedError):
                sched.mark_test_pending(crashitem)
                report.outcome = "rerun"
                self._retried.append((crashitem, report.node))
                return
        report.when = "setup"
        report.longrepr = f"{Outcome.HARNESS_ERROR}: {report.longrepr}"
        controller = self._controlling.controller
        if name not in controller.ledger.results:
            controller.record(name, Verdict(outcome=Outcome.HARNESS_ERROR, reason="the xdist worker crashed"))

    @pytest.hookimpl(tryfirst=True)
    def pytest_report_teststatus(self, report: Any) -> tuple[str, str, str] | None:
        return ("rerun", "R", "RERUN") if report.outcome == "rerun" and report.when == "???" else None

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self) -> None:
        # A signal to this process alone does not reach the workers, which may be deep in a test.
        for alarm in self._alarms:
            with suppress(OSError):
                alarm.close()
        self._drop_retried_junit_cases()

    def _survive_lost_machines(self) -> None:
        """xdist replaces a lost worker, and ends the run if it cannot, as when the worker's machine is gone."""
        session: Any = self._config.pluginmanager.get_plugin("dsession")
        replace = session._clone_node

        def replace_if_possible(node: Any) -> None:
            try:
                replace(node)
            except Exception as error:
                session.report_line(
                    f"xrepotest: going on without that worker, which cannot be started again: {error!r}"
                )

        session._clone_node = replace_if_possible

    def _serve(self, channel: Any, worker: str) -> None:
        desk = Desk(self._controlling.controller, worker)
        with suppress(OSError, EOFError, channel.RemoteError):
            for method, arguments in channel:
                if method == _SELECT:
                    self._controlling.select(arguments)
                channel.send((None, None) if method == _SELECT else desk.serve((method, arguments)))
        self._controlling.controller.forget(worker)

    def _drop_retried_junit_cases(self) -> None:
        """The report of a crash that was retried would leave a second, nameless case for its task."""
        writer = junit_writer(self._config)
        for key, case in list(writer.node_reporters.items() if writer else ()):
            if (str(key[0]), key[1]) in self._retried:
                writer.node_reporters_ordered.remove(case)


class Line:
    """A worker's end of the channel."""

    def __init__(self, channel: Any) -> None:
        self._channel = channel

    def exchange(self, request: Request) -> Reply:
        try:
            self._channel.send(request)
            reply: Reply = self._channel.receive()
        except (OSError, EOFError):
            return Halted.__name__, ""
        return reply

    def announce(self, selection: Selection) -> None:
        self.exchange((_SELECT, selection))
