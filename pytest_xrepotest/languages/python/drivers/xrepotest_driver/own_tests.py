"""Runs the repository's tests, with the given folders on the search path.

With `$XREPOTEST_ORDER`, which holds the name of an order and a seed, doctests run too.
"""

from __future__ import annotations

import hashlib
import importlib.util
import json
import os
import socket
import sys
from collections.abc import Callable, Sequence
from typing import BinaryIO

# Before the repository is on the path, where a file could take its name.
import pytest


class Recorder:
    """Sends a line as each test ends, so that a crash or a timeout keeps what came before."""

    def __init__(self, channel: BinaryIO, order: str) -> None:
        self._order = order
        self._channel, self._secret = channel, channel.readline().split()[1]
        self._statuses: dict[str, str] = {}

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        if not self._order:
            # A doctest is part of the source, so it changes with the fix.
            items[:] = [item for item in items if type(item).__name__ != "DoctestItem"]
        elif self._order.startswith("reversed"):
            items.reverse()
        elif self._order.startswith("shuffled"):
            # A file's tests stay together, and a new test leaves the others in their order.
            items.sort(key=lambda item: [self._drawn(node.nodeid) for node in item.listchain()])

    def _drawn(self, name: str) -> bytes:
        return hashlib.sha256(f"{self._order} {name}".encode(errors="replace")).digest()

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.failed or (report.when == "call" and self._statuses.get(report.nodeid) != "failed"):
            self._statuses[report.nodeid] = report.outcome
        if report.when == "teardown":
            self.send([report.nodeid, self._statuses.pop(report.nodeid, "skipped")])

    def send(self, record: object) -> None:
        self._channel.write(b"%s %s\n" % (self._secret, json.dumps(record).encode()))

    def ended(self, status: int) -> None:
        """Called after pytest, while the channel is still open."""


def run(folders: Sequence[str], more: Sequence[str], recorder_for: Callable[[BinaryIO], Recorder]) -> int:
    sys.path[:1] = folders
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [*folders, os.environ.get("PYTHONPATH")]))
    arguments = ["--continue-on-collection-errors", "--maxfail=0", "--rootdir=.", "--color=no", "--tb=short", "-q"]
    # The local sandbox has the host's plugins, but not the checkout that an editable install of ours points to.
    arguments += ["-p", "no:xrepotest"]
    connection = socket.socket(socket.AF_UNIX)
    connection.connect(os.environ.pop("XREPOTEST_CHANNEL"))
    # As a plain file, it is out of the way of tests that patch or forbid sockets.
    with open(connection.detach(), "r+b", buffering=0) as channel:  # noqa: PTH123
        recorder = recorder_for(channel)
        status = int(pytest.main([*arguments, *more], [recorder]))
        recorder.ended(status)
    return status


def in_one_process() -> list[str]:
    """The arguments that keep xdist from starting workers."""
    return ["-p", "xdist", "-n0"] if importlib.util.find_spec("xdist") else []


def main(*folders: str) -> int:
    order = os.environ.pop("XREPOTEST_ORDER", "")
    # Its workers would choose their own order.
    return run(folders, in_one_process() if order else [], lambda channel: Recorder(channel, order))
