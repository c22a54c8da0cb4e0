"""run_own_tests.py FOLDER...: runs the repository's tests, with the folders on the search path."""

from __future__ import annotations

import json
import os
import socket
import sys
from typing import BinaryIO

# Before the repository is on the path, where a file could take its name.
import pytest


class Recorder:
    """Sends a line as each test ends, so that a crash or a timeout keeps what came before."""

    def __init__(self, channel: BinaryIO) -> None:
        self._channel, self._secret = channel, channel.readline().split()[1]
        self._statuses: dict[str, str] = {}

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        # A doctest is part of the source, so it changes with the fix.
        items[:] = [item for item in items if type(item).__name__ != "DoctestItem"]

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.failed or (report.when == "call" and self._statuses.get(report.nodeid) != "failed"):
            self._statuses[report.nodeid] = report.outcome
        if report.when == "teardown":
            result = json.dumps([report.nodeid, self._statuses.pop(report.nodeid, "skipped")])
            self._channel.write(b"%s %s\n" % (self._secret, result.encode()))


def main(*folders: str) -> int:
    sys.path[:1] = folders
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [*folders, os.environ.get("PYTHONPATH")]))
    arguments = ["--continue-on-collection-errors", "--maxfail=0", "--rootdir=.", "--color=no", "--tb=short", "-q"]
    # The local sandbox has the host's plugins, but not the checkout that an editable install of ours points to.
    arguments += ["-p", "no:xrepotest"]
    connection = socket.socket(socket.AF_UNIX)
    connection.connect(os.environ.pop("XREPOTEST_CHANNEL"))
    # As a plain file, it is out of the way of tests that patch or forbid sockets.
    with open(connection.detach(), "r+b", buffering=0) as channel:  # noqa: PTH123
        return int(pytest.main(arguments, [Recorder(channel)]))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
