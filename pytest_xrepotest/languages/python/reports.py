"""Reads what the driver wrote. A test can write there too, so any bytes may come."""

import re
from dataclasses import dataclass, replace
from typing import TypeVar

from pytest_xrepotest.languages.kit.reports import tally_in
from pytest_xrepotest.protocols import Tally

_LINE = re.compile(rb"(\d{1,9}):([01])")
_BRANCH = re.compile(rb"(\d{1,9})>(-?\d{1,9}):([01])")
_Key = TypeVar("_Key")


@dataclass(frozen=True)
class Report:
    compiled: bool
    entered: bool
    tally: Tally | None
    lines: dict[int, bool] | None
    branches: dict[tuple[int, int], bool] | None
    #: numba was loaded, so the function may have run as machine code, unseen.
    may_be_jitted: bool = False

    def with_coverage_of(self, other: "Report") -> "Report":
        lines, branches = _united(self.lines, other.lines), _united(self.branches, other.branches)
        return replace(self, entered=self.entered or other.entered, lines=lines, branches=branches)


def parse_report(content: bytes, first_line: int, last_line: int) -> Report:
    records = content.split(b"\n")[:-1]
    words = next((record.split(b" ") for record in reversed(records) if record.startswith(b"coverage ")), None)
    lines = branches = None
    if words is not None:
        own = range(first_line, last_line + 1)
        lines = {int(each[1]): each[2] == b"1" for each in map(_LINE.fullmatch, words) if each and int(each[1]) in own}
        jumps = (each for each in map(_BRANCH.fullmatch, words) if each and int(each[1]) in own)
        branches = {(int(each[1]), int(each[2])): each[3] == b"1" for each in jumps}
    is_compiled, is_entered = records != [b"syntax-error"], b"entered" in records
    return Report(is_compiled, is_entered, tally_in(records), lines, branches, b"jit" in records)


def _united(first: dict[_Key, bool] | None, second: dict[_Key, bool] | None) -> dict[_Key, bool] | None:
    return first and {key: ran or (second or {}).get(key, False) for key, ran in first.items()}
