"""Reads what libtest, llvm-cov and rustc write. A test may have overwritten any of it."""

import posixpath
import re
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from pytest_xrepotest.languages.kit.manifests import table
from pytest_xrepotest.languages.kit.reports import Report
from pytest_xrepotest.protocols import Tally
from pytest_xrepotest.records import Fate
from pytest_xrepotest.store.jsonl import json_lines

_RESULT = re.compile(r"(ok|failed|ignored)[ :]")
_LINE_COUNT = re.compile(r"DA:([0-9]{1,9}),([0-9]{1,20})")
# The exit status of `timeout`, and that after SIGXCPU.
_OUT_OF_TIME = (124, 128 + 24)


def decoded(content: bytes | None) -> str:
    return (content or b"").decode(errors="replace")


def results(log: str, names: Collection[str]) -> dict[str, str]:
    """`ok`, `failed` or `ignored` for each test in a `--logfile`. A message of many lines may precede the name."""
    pending, found = set(names), {}
    result = None
    for line in log.split("\n")[:-1]:
        opening = _RESULT.match(line)
        result = result or (opening[1] if opening else None)
        name = line.rpartition(" ")[2]
        if result and name in pending and (result != "ok" or line == f"ok {name}"):
            found[name], result = result, None
            pending.remove(name)
    return found


def tally(log: str, names: Collection[str]) -> Tally | None:
    """None unless every test that the program listed has a result."""
    found = list(results(log, names).values())
    if len(found) < len(set(names)):
        return None
    return Tally(found.count("ok"), found.count("failed"), found.count("ignored"))


def line_hits(lcov: str, file: str) -> dict[int, bool]:
    """Whether each line of a file ran, from an LCOV report. The whole path must match."""
    records = (record.strip().split("\n") for record in lcov.split("end_of_record")[:-1])
    lines = next((lines for lines in records if posixpath.normpath(lines[0].removeprefix("SF:")) == file), [])
    counts = filter(None, map(_LINE_COUNT.fullmatch, lines))
    # A count that is derived by subtraction wraps around when a panic leaves the function midway.
    return {int(count[1]): 0 < int(count[2]) < 2**63 for count in counts}


def outcome_of(report: Report, names: Collection[str], is_test_code: Callable[[str, int], bool]) -> Fate:
    """The outcome of one mutant's run. `is_test_code` is asked about a file and a line."""
    ended = results("".join(f"{line}\n" for line in report.strings("log")), names)
    if failed := next((name for name, result in ended.items() if result == "failed"), None):
        # A panic in the code under test, such as an overflow, is no merit of the test's assertions.
        match [panic for panic in map(table, report.values("panic")) if panic.get("test") == failed]:
            case [*_, {"file": str(file), "line": int(line)}] if not is_test_code(file, line):
                return Fate.CRASH
        return Fate.ASSERTION
    status = report.records[-1].get("status")
    if status in _OUT_OF_TIME or report.has("exhausted"):
        return Fate.TIMEOUT
    return Fate.SURVIVED if status == 0 and len(ended) == len(names) else Fate.CRASH


@dataclass(frozen=True)
class Diagnostic:
    """An error from rustc."""

    message: str
    rendered: str
    #: File and line: the main places first, each followed by the macro calls that it came from.
    places: tuple[tuple[str, int], ...]


def errors(stream: str) -> list[Diagnostic]:
    """Reads the output of `--error-format=json`."""
    found = []
    for entry in json_lines(stream.encode(errors="replace")):
        with suppress(ValueError, KeyError, TypeError, AttributeError):
            if entry["level"].startswith("error"):
                spans = sorted(entry["spans"], key=lambda span: not span["is_primary"])
                places = tuple(place for span in spans for place in _places(span))
                found.append(Diagnostic(str(entry["message"]), str(entry["rendered"]), places))
    return found


def _places(span: Any) -> Iterator[tuple[str, int]]:
    while span:
        yield str(span["file_name"]), int(span["line_start"])
        span = (span["expansion"] or {}).get("span")
