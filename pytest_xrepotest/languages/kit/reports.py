"""Reads the reports of test runs."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, get_args
from xml.etree import ElementTree

from pytest_xrepotest.protocols import Status, Tally


def json_lines(report: bytes | None) -> Iterator[Any]:
    """Without the lines that are something else, such as a last one that was cut short."""
    for line in (report or b"").split(b"\n"):
        with suppress(ValueError, RecursionError):
            yield json.loads(line.decode(errors="replace"))


def reported(report: bytes | None) -> Iterator[tuple[str, Status]]:
    """Our drivers write `[name, status]` as each test ends."""
    for line in json_lines(report):
        if isinstance(line, list) and len(line) == 2 and line[1] in get_args(Status):
            yield str(line[0]), line[1]


def junit_results(report: bytes | None) -> Iterator[tuple[str, Status]]:
    """Names are `classname::name`. A report that is missing or cut short gives nothing."""
    try:
        cases = ElementTree.fromstring(report or b"").iter("testcase")
    except (ElementTree.ParseError, LookupError, ValueError):
        return
    for case in cases:
        marks = {child.tag for child in case}
        name = "::".join(filter(None, (case.get("classname"), case.get("name"))))
        yield name, "failed" if marks & {"failure", "error"} else "skipped" if "skipped" in marks else "passed"


_TALLY = re.compile(rb"tally (\d{1,9}) (\d{1,9}) (\d{1,9})")


def tally_in(records: Iterable[bytes]) -> Tally | None:
    tallies = [record for record in records if record.startswith(b"tally")]
    # The driver writes one. With two, there is no telling which is the test's own.
    counts = _TALLY.fullmatch(tallies[0]) if len(tallies) == 1 else None
    return Tally(*map(int, counts.groups())) if counts else None
