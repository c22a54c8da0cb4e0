"""Under xdist: the channels between the controller and its workers, and what follows a worker's crash."""

import threading
from collections import Counter
from contextlib import suppress
from typing import Any

import pytest

from pytest_xrepotest.plugin.controlling import STOPPED, ControllingPlugin
from pytest_xrepotest.plugin.junit import junit_writer
from pytest_xrepotest.plugin.working import Setup
from pytest_xrepotest.records import Outcome, Verdict

WORKER_INPUT = "xrepotest"
_ATTEMPTS_AFTER_A_CRASH = 2


class DistributionPlugin:
    def __init__(self, config: pytest.Config, controlling: ControllingPlugin, setup: Setup) -> None:
        self._config = config
        self._controlling = controlling
        self._setup = setup
        self._alarms: list[Any] = []
        self._crashes: Counter[str] = Counter()
        self._retried: list[tuple[str, object]] = []

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        channel, alarm = node.gateway.newchannel(), node.gateway.newchannel()
        self._alarms.append(alarm)
        node.workerinput[WORKER_INPUT] = {"setup": self._setup.model_dump_json(), "channel": channel, "alarm": alarm}
        threading.Thread(target=self._serve, args=(channel, node.gateway.id), name="xrepotest", daemon=True).start()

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
        self._forget(node.gateway.id)

    @pytest.hookimpl(optionalhook=True)
    def pytest_handlecrashitem(self, crashitem: str, report: Any, sched: Any) -> None:
        name = next((name for node_id, name, _ in self._controlling.collected or () if node_id == crashitem), None)
        controller = self._controlling.controller
        session = self._config.pluginmanager.get_plugin("dsession")
        if (
            not controller
            or name not in controller.to_judge
            or "keyboard-interrupt" in str(getattr(session, "shouldstop", ""))
        ):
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
        if name not in controller.results:
            controller.record_fault(name, Verdict(outcome=Outcome.HARNESS_ERROR, reason="the xdist worker crashed"))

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
        """A worker first says which tests it collected. All else is a message for the controller."""
        with suppress(OSError, EOFError, channel.RemoteError):
            self._controlling.select(channel.receive())
            channel.send(b"")
            for request in channel:
                channel.send(self._controlling.serve(worker, request))
        self._forget(worker)

    def _forget(self, worker: str) -> None:
        if self._controlling.controller:
            self._controlling.controller.forget(worker)

    def _drop_retried_junit_cases(self) -> None:
        """The report of a crash that was retried would leave a second, nameless case for its task."""
        writer = junit_writer(self._config)
        for key, case in list(writer.node_reporters.items() if writer else ()):
            if (str(key[0]), key[1]) in self._retried:
                writer.node_reporters_ordered.remove(case)


def exchange(channel: Any, request: object) -> bytes:
    """A worker's end of the channel."""
    try:
        channel.send(request)
        return bytes(channel.receive())
    except (OSError, EOFError):
        return STOPPED
