"""Reads the probe's events. A test can write to their file, so any bytes may be there."""

import re
from collections import Counter
from dataclasses import dataclass

from pytest_xrepotest.protocols import Tally
from pytest_xrepotest.records import Fate

_EVENT = re.compile(rb"^([a-z]{1,10}) (\d{1,18})\n", re.MULTILINE)
# The shell's `times` ends with the user and system time of all its children so far.
_RUN_END = re.compile(rb"^(\d{1,6})m(\d\d?\.\d+)s (\d{1,6})m(\d\d?\.\d+)s\nexit (\d{1,3})\n", re.MULTILINE)
#: From the best to the worst. A `hollow` test passed, but skipped all of its subtests.
_RESULTS = ("skipped", "hollow", "passed", "failed", "panicked")
_KILLED = 128 + 9


@dataclass(frozen=True)
class Report:
    events: tuple[tuple[str, int], ...]

    @classmethod
    def parse(cls, content: bytes) -> "Report":
        return cls(tuple((name.decode(), int(number)) for name, number in _EVENT.findall(content)))

    def numbers(self, event: str) -> list[int]:
        return [number for name, number in self.events if name == event]

    def tally(self) -> Tally | None:
        """None unless each test has a result, or it is known why not."""
        totals = self.numbers("tests")
        # A TestMain can run the tests more than once. The worst result stands.
        results = {number: result for result in _RESULTS for number in self.numbers(result)}
        if len(totals) != 1 or any(number >= totals[0] for number in results):
            return None
        counts, missing = Counter(results.values()), totals[0] - len(results)
        if missing and not counts["panicked"] and not self.numbers("returned"):
            return None
        # Outside its subtests, a hollow test may still have checked the focal function.
        counts["passed" if self.numbers("block") else "skipped"] += counts["hollow"]
        return Tally(counts["passed"], counts["failed"] + counts["panicked"], counts["skipped"] + missing)


def parse_fates(content: bytes, cpu_limit: int) -> list[Fate]:
    """The fate of each mutant whose run ended, in order."""
    fates = []
    start, used_before = 0, 0.0
    for end in _RUN_END.finditer(content):
        used = 60 * (int(end[1]) + int(end[3])) + float(end[2]) + float(end[4])
        status = int(end[5])
        # The kernel sends the same signal when memory runs out.
        out_of_time = status == _KILLED and used - used_before >= 0.9 * cpu_limit
        fates.append(_fate(Report.parse(content[start : end.start()]), status, out_of_time))
        start, used_before = end.end(), used
    return fates


def _fate(report: Report, status: int, out_of_time: bool) -> Fate:
    if report.numbers("failed"):
        return Fate.ASSERTION
    if out_of_time or report.numbers("exhausted"):
        return Fate.TIMEOUT
    tally = report.tally()
    return Fate.CRASH if status or tally is None or tally.failed else Fate.SURVIVED
