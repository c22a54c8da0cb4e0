"""Reads what the driver wrote. A test can write there too, so any bytes may come."""

import re
from dataclasses import dataclass

from pytest_xrepotest.languages.tallies import tally_in
from pytest_xrepotest.protocols import Tally

_LINE = re.compile(rb"(\d{1,9}):([01])")
_BRANCH = re.compile(rb"(\d{1,9})>(-?\d{1,9}):([01])")


@dataclass(frozen=True)
class Report:
    compiled: bool
    entered: bool
    tally: Tally | None
    lines: dict[int, bool] | None
    branches: dict[tuple[int, int], bool] | None


def parse_report(content: bytes, first_line: int, last_line: int) -> Report:
    records = content.split(b"\n")[:-1]
    words = next((record.split(b" ") for record in reversed(records) if record.startswith(b"coverage ")), None)
    lines = branches = None
    if words is not None:
        own = range(first_line, last_line + 1)
        lines = {int(each[1]): each[2] == b"1" for each in map(_LINE.fullmatch, words) if each and int(each[1]) in own}
        jumps = (each for each in map(_BRANCH.fullmatch, words) if each and int(each[1]) in own)
        branches = {(int(each[1]), int(each[2])): each[3] == b"1" for each in jumps}
    return Report(records != [b"syntax-error"], b"entered" in records, tally_in(records), lines, branches)
