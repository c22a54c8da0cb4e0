"""Reads what the driver reports of a clean run and of a trial."""

import math
import re
from dataclasses import dataclass, replace

from pytest_xrepotest.languages.kit.reports import Report
from pytest_xrepotest.protocols import Driven, Evidence, Function
from pytest_xrepotest.records import Fate

_FROM_OTHER_PROCESSES = {"entered", "ran", "from_disk"}
_ENDING = re.compile(r"^ended (survived|assertion|crash|timeout)\0\Z", re.MULTILINE)
_NO_LIMIT = 2**52


@dataclass(frozen=True)
class CleanRun(Evidence):
    #: The test may have run the method from its file: under `eval`, or in another process.
    from_disk: bool = False
    #: The kinds of exception that arose under the method.
    raised: frozenset[str] = frozenset()
    #: How many of the method's lines ran.
    steps: int = 0
    cpu_seconds: float = 0
    peak_bytes: int = 0
    #: Whether the test made RSpec compare two texts, and so may read the comparison.
    differs: bool = False

    def limits(self, timeout: float) -> dict[str, object]:
        """For each trial. They are coarse, since they are all that a trial learns of the clean run."""
        seconds = self.run.seconds if self.run else timeout
        return {
            "steps": _NO_LIMIT if self.from_disk else _coarse(100_000 + 50 * self.steps),
            "cpu_seconds": _coarse(1 + 10 * self.cpu_seconds) if self.cpu_seconds else math.ceil(timeout),
            "seconds": min(timeout, _coarse(5 + 20 * seconds)),
            "bytes": _coarse(2**30 + self.peak_bytes) if self.peak_bytes else _NO_LIMIT,
            "differs": self.differs,
            "from_disk": self.from_disk,
        }


def evidence_of(driven: Driven, function: Function, mark: str) -> Evidence:
    """`mark` is what the lines of the test's other Ruby processes start with, backwards."""
    sealed = Report.of(driven)
    if sealed.has("syntax_error") and not sealed.has("tally"):
        return Evidence(compiled=False, log=driven.run.output)
    start = f"{mark[::-1]} ".encode()
    marked = (line.removeprefix(start) for line in driven.unsealed.splitlines() if line.startswith(start))
    joined = [
        each for each in Report.parse(driven.run, b"\n".join(marked)).records if each.keys() <= _FROM_OTHER_PROCESSES
    ]
    report = Report(driven.run, [*sealed.records, *joined])
    evidence = report.evidence(function)
    if evidence.lines is not None:
        # Ruby counts the `def` line when the file loads. It stands for entering the method instead.
        evidence = replace(evidence, lines={**evidence.lines, function.start_line: evidence.invoked})
    if function.end_line + 1 in report.numbers("ran"):
        evidence = replace(evidence, tampered="a hidden line that never runs was reported as covered")
    return CleanRun(
        **vars(evidence),
        from_disk=report.has("from_disk") or report.has("had_children"),
        raised=frozenset(_decoded(report, "raised").split("\n")),
        steps=sum(report.numbers("steps")),
        cpu_seconds=sum(report.numbers("cpu_ms")) / 1000,
        peak_bytes=sum(report.numbers("peak_kib")) * 1024,
        differs=report.has("differs"),
    )


def fate_of(trial: Report, clean: CleanRun) -> Fate:
    """A test that catches a new kind of exception, and then fails an assertion, has only seen a crash."""
    said = _decoded(trial, "said")
    if not (ending := _ENDING.search(said)):
        return trial.outcome()
    raised = set(re.findall(r"^raised (.*)", said, re.MULTILINE))
    return Fate.CRASH if ending[1] == "assertion" and raised - clean.raised else Fate(ending[1])


def _decoded(report: Report, key: str) -> str:
    digits = "".join(report.strings(key))
    return bytes.fromhex(digits).decode(errors="replace") if re.fullmatch(r"([0-9a-f]{2})*", digits) else ""


def _coarse(number: float) -> int:
    return 1 << math.ceil(math.log2(number))
