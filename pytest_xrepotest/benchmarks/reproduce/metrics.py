"""The rates of `reproduce`. Most are SWT-bench's."""

from collections.abc import Callable, Mapping

from pytest_xrepotest.benchmarks.averages import Verdicts, mean, only, passed, rate
from pytest_xrepotest.records import Outcome, Verdict


def rates(tasks: Verdicts) -> Mapping[str, float | None]:
    return {
        "passed_rate": rate(tasks, passed),
        "unbuilt_rate": rate(tasks, lambda verdict: bool(verdict.details.get("only_unbuilt"))),
        "enshrined_rate": rate(tasks, lambda verdict: verdict.outcome is Outcome.ENSHRINED),
        "applicable_rate": rate(tasks, is_applicable),
        "fail_to_any_rate": rate(tasks, lambda verdict: _has(verdict, "finding", "new_fail_to_fail")),
        "fail_to_pass_rate": rate(tasks, lambda verdict: _has(verdict, "finding")),
        "pass_to_pass_rate": rate(tasks, lambda verdict: _has(verdict, "new_pass_to_pass")),
        "fix_coverage": _mean_of(tasks, fix_coverage),
        "coverage_delta": _mean_of(tasks, coverage_delta),
        "coverage_delta_at_pass": _mean_of(only(tasks, passed), coverage_delta),
        "coverage_delta_at_fail": _mean_of(only(tasks, lambda verdict: not passed(verdict)), coverage_delta),
    }


def is_applicable(verdict: Verdict) -> bool:
    return bool(verdict.details.get("applicable"))


def fix_coverage(verdict: Verdict) -> float | None:
    return _percent(verdict, "coverage_pred")


def coverage_delta(verdict: Verdict) -> float | None:
    return _percent(verdict, "coverage_delta_pred")


def _percent(verdict: Verdict, key: str) -> float | None:
    """None where the fix's own tests list none of its lines, or where this answer's runs gave no counts."""
    if not verdict.details.get("fix_lines"):
        return None
    if key not in verdict.details or verdict.outcome in (Outcome.READS_SOURCE, Outcome.TIMEOUT):
        return 0.0
    share: float | None = verdict.details[key]
    return None if share is None else 100 * share


def _has(verdict: Verdict, *keys: str) -> bool:
    return verdict.outcome is not Outcome.TIMEOUT and any(map(verdict.details.get, keys))


def _mean_of(tasks: Verdicts, value: Callable[[Verdict], float | None]) -> float | None:
    return mean(only(tasks, lambda verdict: value(verdict) is not None), lambda verdict: value(verdict) or 0.0)
