"""Makes a tally and a mutant's outcome of the probe's records, which give the result of each test by its number."""

from collections import Counter
from collections.abc import Collection

from pytest_xrepotest.languages.kit.reports import Report
from pytest_xrepotest.protocols import Driven, Fate, Tally

#: From the best to the worst. A `hollow` test passed, but skipped all of its subtests.
_RESULTS = ("skipped", "hollow", "passed", "failed", "panicked")
_KILLED = 128 + 9


def tally_of(report: Report, invoked: bool = False) -> Tally | None:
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
    counts["passed" if invoked else "skipped"] += counts["hollow"]
    return Tally(counts["passed"], counts["failed"] + counts["panicked"], counts["skipped"] + missing)


def from_all_processes(driven: Driven) -> Report:
    """A test can add any record here, so believe only one that holds a mark of the build, or that earns it nothing."""
    return Report.parse(driven.run, driven.report + b"\n" + driven.unsealed)


def panics_in(driven: Driven, mark: int) -> set[str]:
    """The kinds of the panics that left the focal function."""
    return {str(each.get("panic")) for each in from_all_processes(driven).records if each.get("mark") == mark}


def outcome_of(driven: Driven, cpu_limit: int, new_panics: Collection[str] = ()) -> Fate:
    """`new_panics` left the mutant and never the original. A test that catches one has still only seen a crash."""
    report, run = Report.of(driven), driven.run
    tally = tally_of(report)
    if run.ok and tally and not tally.failed:
        return Fate.SURVIVED
    is_exhausted = from_all_processes(driven).has("exhausted")
    if report.has("failed") and not is_exhausted:
        return Fate.CRASH if new_panics else Fate.ASSERTION
    # The kernel sends the same signal when memory runs out.
    out_of_time = run.timed_out or (run.status == _KILLED and driven.cpu_seconds >= 0.9 * cpu_limit)
    return Fate.TIMEOUT if out_of_time or is_exhausted else Fate.CRASH
