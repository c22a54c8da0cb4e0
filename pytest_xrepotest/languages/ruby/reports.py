"""Reads what the drivers wrote. A test can write there too, so any bytes may come."""

import re
from dataclasses import dataclass

from pytest_xrepotest.languages.kit.reports import tally_in
from pytest_xrepotest.protocols import Tally

_LINE_COUNT = re.compile(rb"(\d{1,9}):(\d{1,20})")


@dataclass(frozen=True)
class Report:
    compiled: bool
    entered: bool
    tally: Tally | None
    lines: dict[int, bool] | None
    #: The method was entered where only a change to its file reaches it: under `eval`, or in another process.
    apart: bool = False


def parse_report(content: bytes, first_line: int, last_line: int) -> Report:
    records = content.split(b"\n")[:-1]
    entered = b"entered" in records
    coverage = next((record for record in reversed(records) if record.split(b" ", 1)[0] == b"lines"), None)
    lines = None
    if coverage is not None:
        found = filter(None, map(_LINE_COUNT.fullmatch, coverage.split(b" ")))
        lines = {int(each[1]): int(each[2]) > 0 for each in found if first_line < int(each[1]) <= last_line}
        written = set(records)
        lines = {line: ran or b"ran %d" % line in written for line, ran in lines.items()}
        # Ruby counts the `def` line when the file loads. It stands for entering the method instead.
        lines[first_line] = entered
    return Report(records != [b"syntax-error"], entered, tally_in(records), lines, b"apart" in records)
