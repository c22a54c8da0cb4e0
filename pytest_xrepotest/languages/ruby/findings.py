"""Reads what the driver reports of a clean run and of a trial."""

import json
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from pytest_xrepotest.languages.kit.reports import Report
from pytest_xrepotest.protocols import Driven, Evidence, Function
from pytest_xrepotest.records import Fate

_FROM_OTHER_PROCESSES = {"entered", "ran", "from_disk", "raised"}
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
    sealed = Report.of(driven)
    if sealed.has("syntax_error"):
        return Evidence(compiled=False, log=driven.run.output)
    joined = [each for each in _marked(driven, mark).records if each.keys() <= _FROM_OTHER_PROCESSES]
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
        raised=frozenset(_decoded(report, "raised")),
        steps=sum(report.numbers("steps")),
        cpu_seconds=sum(report.numbers("cpu_ms")) / 1000,
        peak_bytes=sum(report.numbers("peak_kib")) * 1024,
        differs=report.has("differs"),
    )


def with_other_processes(driven: Driven, marks: Sequence[str]) -> Driven:
    """Adds to each trial what the test's other Ruby processes saw raised in it."""
    raised = ({"raised": _marked(driven, mark).strings("raised")} for mark in marks)
    trials = [lines + f"\n{json.dumps(more)}\n".encode() for lines, more in zip(driven.trials, raised, strict=False)]
    return replace(driven, trials=trials)


def fate_of(trial: Report, clean: CleanRun) -> Fate:
    """A test that catches a new kind of exception, and then fails an assertion, has only seen a crash."""
    said = "".join(_decoded(trial, "said"))
    if not (ending := _ENDING.search(said)):
        return trial.outcome()
    raised = {*re.findall(r"^raised (.*)", said, re.MULTILINE), *_decoded(trial, "raised")}
    return Fate.CRASH if ending[1] == "assertion" and raised - clean.raised else Fate(ending[1])


def _marked(driven: Driven, mark: str) -> Report:
    """The lines of the test's other Ruby processes. They start with their request's mark, backwards."""
    start = f"{mark[::-1]} ".encode()
    lines = (line.removeprefix(start) for line in driven.unsealed.splitlines() if line.startswith(start))
    return Report.parse(driven.run, b"\n".join(lines))


def _decoded(report: Report, key: str) -> list[str]:
    texts = (each for each in report.strings(key) if re.fullmatch(r"([0-9a-f]{2})*", each))
    return [bytes.fromhex(each).decode(errors="replace") for each in texts]


def _coarse(number: float) -> int:
    return 1 << math.ceil(math.log2(number))
