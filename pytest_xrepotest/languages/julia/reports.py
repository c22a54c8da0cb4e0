"""Reads what the driver wrote. The test could write there too, so nothing here trusts it."""

import re
from dataclasses import dataclass

from pytest_xrepotest.protocols import Tally

_COUNTS = re.compile(
    rb"passed=(\d{1,18}) failed=(\d{1,18}) skipped=(\d{1,18}) doubtful=([01]) may_blame_probes=([01])\n"
)
_EXECUTABLE, _RAN = 1, 2


@dataclass(frozen=True)
class Report:
    #: None unless the answer ran to its end.
    tally: Tally | None = None
    bad_syntax: bool = False
    #: If it was interpreted, compiled code might have ended otherwise.
    doubtful: bool = False
    #: It failed, and it looks at allocation or inference, which the probes can change.
    may_blame_probes: bool = False


@dataclass(frozen=True)
class Marks:
    entered: bool
    lines: dict[int, bool]


def parse_report(content: bytes | None) -> Report:
    counts = _COUNTS.fullmatch(content or b"")
    if counts is None:
        return Report(bad_syntax=content == b"bad syntax\n")
    passed, failed, skipped, doubtful, may_blame_probes = map(int, counts.groups())
    return Report(Tally(passed, failed, skipped), doubtful=bool(doubtful), may_blame_probes=bool(may_blame_probes))


def parse_marks(content: bytes | None, first_line: int, last_line: int) -> Marks | None:
    """One byte for entering the method, then one for each line. None if the answer was never started."""
    if not content or len(content) != last_line - first_line + 2 or not content[0] or max(content) > _RAN:
        return None
    lines = {line: mark == _RAN for line, mark in enumerate(content[1:], first_line) if mark >= _EXECUTABLE}
    return Marks(content[0] == _RAN, lines) if lines else None


def parse_doubts(content: bytes) -> set[str]:
    """Among the lines of the fates, the ids of the mutants that the compiler has to judge."""
    return {name.decode() for name in re.findall(rb"^([\w-]+) doubtful$", content, re.MULTILINE)}


def parse_viable(content: bytes | None, count: int) -> list[bool] | None:
    lines = (content or b"").split(b"\n")[:-1]
    if len(lines) != count or not set(lines) <= {b"viable", b"unviable"}:
        return None
    return [line == b"viable" for line in lines]
