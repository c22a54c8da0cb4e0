"""What a run of an answer reports, and how much of that to believe."""

import re
from dataclasses import dataclass, field
from typing import Any

from pytest_xrepotest.languages.kit.reports import Report
from pytest_xrepotest.languages.php.coverage import covered_lines
from pytest_xrepotest.languages.php.packages import Package
from pytest_xrepotest.languages.php.probes import hidden_line
from pytest_xrepotest.protocols import Driven, Evidence, Focal

#: What an isolated test's process may add to a report.
_OF_ANY_PROCESS = ("entered", "ran", "raised", "steps", "bytes", "unprobed", "exhausted")
#: Checks that PHPUnit does not count.
_CHECKS_OTHERWISE = re.compile(r"\b(assert|fail)\s*\(|\bthrow\b|->should|Mockery", re.IGNORECASE)


@dataclass(frozen=True)
class Placed:
    """An answer that is ready to run."""

    package: Package
    focal: Focal
    #: What the drivers need to know of it: see drivers/src/Job.php.
    job: dict[str, object]


@dataclass(frozen=True)
class CleanRun(Evidence):
    """Keeps the report, from which the trials of mutants take their limits."""

    report: Report = field(kw_only=True, repr=False, compare=False)


def believed(driven: Driven) -> Report:
    """An isolated test's process cannot seal its lines. They count unless more processes speak than PHPUnit started."""
    sealed = Report.of(driven)
    records = [*sealed.records, {"cpuSeconds": driven.cpu_seconds}]
    unsealed = Report.parse(driven.run, driven.unsealed)
    if len(set(unsealed.strings("process"))) <= max(sealed.numbers("isolated"), default=0):
        named = (each for each in unsealed.records if isinstance(each.get("process"), str))
        records += ({key: each[key] for key in _OF_ANY_PROCESS if key in each} for each in named)
    return Report(sealed.run, records)


def evidence_of(report: Report, focal: Focal, code: str, *, measures_coverage: bool) -> CleanRun:
    facts, hits = report.evidence(focal.function), set(report.numbers("ran"))
    is_forged = hidden_line(focal) in hits
    found: dict[str, Any] = {
        "lines": covered_lines(focal.function, hits) if report.has("ran") else None,
        "measures_coverage": measures_coverage,
        "tampered": facts.tampered or ("a line that cannot run is reported as covered" if is_forged else ""),
        "asserts": None if facts.asserts is False and _CHECKS_OTHERWISE.search(code) else facts.asserts,
    }
    return CleanRun(**(vars(facts) | found), report=report)
