"""Makes a tally and a mutant's outcome of the probe's records, which give the result of each test by its number."""

import re
from collections import Counter

from pytest_xrepotest.languages.kit.reports import Report
from pytest_xrepotest.protocols import Fate, Tally

#: A duration, as the shell's `times` prints it.
_TIME = re.compile(r"(\d{1,6})m(\d\d?\.\d+)s")
#: From the best to the worst. A `hollow` test passed, but skipped all of its subtests.
_RESULTS = ("skipped", "hollow", "passed", "failed", "panicked")
_KILLED = 128 + 9


def tally_of(report: Report) -> Tally | None:
    """None unless each test has a result, or it is known why not."""
    totals = report.numbers("tests")
    # A TestMain can run the tests more than once. The worst result stands.
    results = {number: result for result in _RESULTS for number in report.numbers(result)}
    if len(totals) != 1 or any(number >= totals[0] for number in results):
        return None
    counts, missing = Counter(results.values()), totals[0] - len(results)
    if missing and not counts["panicked"] and not report.has("returned"):
        return None
    # Outside its subtests, a hollow test may still have checked the focal function.
    counts["passed" if report.has("block") else "skipped"] += counts["hollow"]
    return Tally(counts["passed"], counts["failed"] + counts["panicked"], counts["skipped"] + missing)


def outcome_of(report: Report, cpu_limit: int) -> Fate:
    if report.has("failed"):
        return Fate.ASSERTION
    status, tally = report.records[-1].get("status"), tally_of(report)
    # The kernel sends the same signal when memory runs out.
    out_of_time = (
        status == _KILLED and _seconds(report, "cpu_after") - _seconds(report, "cpu_before") >= 0.9 * cpu_limit
    )
    if out_of_time or report.has("exhausted"):
        return Fate.TIMEOUT
    return Fate.CRASH if status != 0 or tally is None or tally.failed else Fate.SURVIVED


def _seconds(report: Report, key: str) -> float:
    return sum(
        60 * int(minutes) + float(seconds) for minutes, seconds in _TIME.findall(str(report.records[-1].get(key)))
    )
