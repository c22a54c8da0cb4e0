"""run_own_tests.py REPORT FOLDER...: runs the repository's tests, with the folders on the search path."""

from __future__ import annotations

import json
import os
import sys
from typing import TextIO

# Before the repository is on the path, where a file could take its name.
import pytest


class Recorder:
    """Writes a line as each test ends, so that a crash or a timeout keeps what came before."""

    def __init__(self, report: TextIO) -> None:
        self._report = report
        self._statuses: dict[str, str] = {}

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        # A doctest is part of the source, so it changes with the fix.
        items[:] = [item for item in items if type(item).__name__ != "DoctestItem"]

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.failed or (report.when == "call" and self._statuses.get(report.nodeid) != "failed"):
            self._statuses[report.nodeid] = report.outcome
        if report.when == "teardown":
            print(json.dumps([report.nodeid, self._statuses.pop(report.nodeid, "skipped")]), file=self._report)


def main(report: str, *folders: str) -> int:
    sys.path[:1] = folders
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [*folders, os.environ.get("PYTHONPATH")]))
    arguments = ["--continue-on-collection-errors", "--maxfail=0", "--rootdir=.", "--color=no", "--tb=short", "-q"]
    # The local sandbox has the host's plugins, but not the checkout that an editable install of ours points to.
    arguments += ["-p", "no:xrepotest"]
    with open(report, "w", buffering=1) as file:  # noqa: PTH123
        return int(pytest.main(arguments, [Recorder(file)]))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
