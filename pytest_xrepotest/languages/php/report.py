"""Reads the drivers' reports: JSON Lines, written inside the test's process, and so never trusted to be sound."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from pytest_xrepotest.protocols import Tally
from pytest_xrepotest.records import Fate

_FATES = {fate.value: fate for fate in Fate if fate is not Fate.UNREACHED}


@dataclass(frozen=True)
class Report:
    #: The answer's file was compiled, and its top level ran.
    loaded: bool = False
    entered: bool = False
    #: The focal file was loaded by a route that bypassed the probe, so only coverage can tell.
    unprobed: bool = False
    #: The lines of the focal file that ran in any process. None if none of them lived to say.
    hits: frozenset[int] | None = None
    tally: Tally | None = None


def parse_report(content: bytes | None) -> Report:
    records = list(records_in(content))
    lines = [record["lines"] for record in records if _are_counts(record.get("lines"))]
    tallies = [record["tally"] for record in records if "tally" in record]
    # The driver writes one tally. A second means that the test wrote one too.
    is_complete = len(tallies) == 1 and _are_counts(tallies[0]) and len(tallies[0]) == 3
    loaded, entered, unprobed = (
        any(record.get(key) is True for record in records) for key in ("loaded", "entered", "unprobed")
    )
    return Report(
        loaded=loaded,
        entered=entered,
        unprobed=unprobed,
        hits=frozenset(line for each in lines for line in each) if lines else None,
        tally=Tally(*tallies[0]) if is_complete else None,
    )


def parse_fates(content: bytes | None) -> dict[str, Fate]:
    pairs = ((record.get("mutant"), record.get("fate")) for record in records_in(content))
    return {
        mutant: _FATES[fate]
        for mutant, fate in pairs
        if isinstance(mutant, str) and isinstance(fate, str) and fate in _FATES
    }


def names_in(content: bytes | None, key: str) -> list[str]:
    lists = (record[key] for record in records_in(content) if isinstance(record.get(key), list))
    return [name for each in lists for name in each if isinstance(name, str)]


def records_in(content: bytes | None) -> Iterator[dict[str, Any]]:
    # What follows the last line break was cut short.
    for line in (content or b"").split(b"\n")[:-1]:
        if line.startswith(b"{"):
            try:
                yield json.loads(line.decode())
            except (ValueError, RecursionError):
                continue


def _are_counts(value: object) -> bool:
    return isinstance(value, list) and all(type(each) is int and each >= 0 for each in value)
