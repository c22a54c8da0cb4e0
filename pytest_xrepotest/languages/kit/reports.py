"""Reads the reports of test runs.

A driver reports in JSON objects, one a line, over its channel or in the file at `report_path`. It writes each as soon
as it knows it, so that it outlives a crash. `docs/writing-a-language.md` lists the keys.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, get_args
from xml.etree import ElementTree

from pytest_xrepotest.errors import HarnessError
from pytest_xrepotest.protocols import Completed, Driven, Evidence, Fate, Function, Sandbox, Status, Tally
from pytest_xrepotest.store.jsonl import json_lines

_OUTCOMES = {fate.value: fate for fate in Fate if fate is not Fate.UNREACHED}
_SHOWN_CHARACTERS = 2000


def report_path(sandbox: Sandbox) -> str:
    return f"{sandbox.paths.out}/report.jsonl"


@dataclass(frozen=True)
class Report:
    """How a driver ended, and what it wrote. A test may have had a hand in it, so any value may be there."""

    run: Completed
    records: Sequence[Mapping[str, Any]]

    @classmethod
    def read(cls, sandbox: Sandbox, run: Completed) -> "Report":
        return cls.parse(run, sandbox.read(report_path(sandbox)))

    @classmethod
    def parse(cls, run: Completed, content: bytes | None) -> "Report":
        return cls(run, [record for record in json_lines(content) if isinstance(record, dict)])

    @classmethod
    def of(cls, driven: Driven) -> "Report":
        """What a driver sealed outside of its trials."""
        return cls.parse(driven.run, driven.report)

    def has(self, key: str) -> bool:
        return any(record.get(key, False) is not False for record in self.records)

    def values(self, key: str) -> list[Any]:
        """The values of a key in all the records, in order. A list contributes its items."""
        found = (record[key] for record in self.records if key in record)
        return [item for value in found for item in (value if isinstance(value, list) else [value])]

    def numbers(self, key: str) -> list[int]:
        return [value for value in self.values(key) if type(value) is int and 0 <= value < 2**63]

    def strings(self, key: str) -> list[str]:
        return [value for value in self.values(key) if isinstance(value, str)]

    @property
    def tally(self) -> Tally | None:
        """The driver writes one. With two, there is no telling which of them the test wrote."""
        counts, written = self.numbers("tally"), [record["tally"] for record in self.records if "tally" in record]
        return Tally(*counts) if len(counts) == 3 and written == [counts] else None

    def evidence(self, function: Function) -> Evidence:
        if self.records == [{"syntax_error": True}]:
            return Evidence(compiled=False, log=self.run.output)
        own, lines, branches = range(function.start_line, function.end_line + 1), None, None
        if self.has("executable"):
            ran = set(self.numbers("ran"))
            lines = {line: line in ran for line in self.numbers("executable") if line in own}
        if self.has("branches"):
            taken = set(self._jumps("taken"))
            branches = {jump: jump in taken for jump in self._jumps("branches") if jump[0] in own}
        facts = Evidence(True, self.run.output, self.run, self.tally, self.has("entered"), lines, branches=branches)
        assertions = self.numbers("assertions")
        asserts = any(assertions) if assertions else None
        return replace(facts, tampered=next(iter(self.strings("tampered")), ""), asserts=asserts)

    def outcome(self) -> Fate:
        """The outcome of a run against one mutant. Unless the driver names it, it follows from how the run ended."""
        if named := [name for name in self.strings("outcome") if name in _OUTCOMES]:
            return _OUTCOMES[named[-1]]
        if self.run.timed_out:
            return Fate.TIMEOUT
        return Fate.SURVIVED if self.run.ok and self.tally and not self.tally.failed else Fate.CRASH

    def _jumps(self, key: str) -> list[tuple[int, int]]:
        pairs = (value for value in self.values(key) if isinstance(value, list))
        return [(pair[0], pair[1]) for pair in pairs if [*map(type, pair)] == [int, int]]


def require_success(done: Completed, problem: str) -> Completed:
    """Use this only on a command that runs no answer, since its failure becomes a harness error."""
    if not done.ok:
        raise HarnessError(f"{problem}: {done.output.strip()[-_SHOWN_CHARACTERS:]}")
    return done


def reported(report: bytes | None) -> Iterator[tuple[str, Status]]:
    """The drivers for a repository's own tests write `[name, status]` as each test ends."""
    for line in json_lines(report):
        if isinstance(line, list) and len(line) == 2 and line[1] in get_args(Status):
            yield str(line[0]), line[1]


def junit_results(report: bytes | None) -> Iterator[tuple[str, Status]]:
    for case in xml_elements(report, "testcase"):
        marks = {child.tag for child in case}
        status: Status = "failed" if marks & {"failure", "error"} else "skipped" if "skipped" in marks else "passed"
        yield junit_name(case), status


def junit_name(case: ElementTree.Element) -> str:
    return "::".join(filter(None, (case.get("classname"), case.get("name"))))


def xml_elements(report: bytes | None, tag: str) -> list[ElementTree.Element]:
    """A report that is missing or cut short has none."""
    try:
        return list(ElementTree.fromstring(report or b"").iter(tag))
    except (ElementTree.ParseError, LookupError, ValueError):
        return []
