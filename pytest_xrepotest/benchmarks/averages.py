"""Means over tasks, in which every task weighs the same, however many of its samples were judged."""

import math
from collections.abc import Callable, Sequence

from pytest_xrepotest.records import Outcome, Verdict

#: Each task's verdicts, one for each sample.
Verdicts = Sequence[Sequence[Verdict]]


def judged(verdicts: Verdicts) -> Verdicts:
    """Leave out the verdicts that do not count, and the tasks that have no others."""
    return list(filter(None, only(verdicts, lambda verdict: verdict.counts)))


def only(tasks: Verdicts, wanted: Callable[[Verdict], bool]) -> Verdicts:
    return [list(filter(wanted, samples)) for samples in tasks]


def mean(tasks: Verdicts, value: Callable[[Verdict], float]) -> float | None:
    # fsum is exact, so the order in which workers finish leaves no trace in the last digits.
    means = [math.fsum(map(value, samples)) / len(samples) for samples in tasks if samples]
    return math.fsum(means) / len(means) if means else None


def rate(tasks: Verdicts, holds: Callable[[Verdict], bool]) -> float | None:
    return mean(tasks, lambda verdict: 100 * holds(verdict))


def passed(verdict: Verdict) -> bool:
    return verdict.outcome is Outcome.PASSED


def flaky_rate(tasks: Verdicts) -> float | None:
    """Only answers that were run again count."""
    return rate(only(tasks, lambda verdict: verdict.flaky is not None), lambda verdict: bool(verdict.flaky))


def pass_at_ks(tasks: Verdicts, samples: int) -> dict[str, float | None]:
    """With one sample there are none, since `passed_rate` says the same."""
    ks = sorted({k for k in (1, 2, 3, 5, 10, 20, 50, 100, samples) if k <= samples})
    return {f"pass@{k}": _pass_at(k, tasks) for k in ks if samples > 1}


def pass_at_k(samples: int, passes: int, k: int) -> float:
    """The chance that k of the samples, drawn without replacement, hold a pass (Chen et al., 2021)."""
    return 1 - math.comb(samples - passes, k) / math.comb(samples, k)


def _pass_at(k: int, tasks: Verdicts) -> float | None:
    chances = [100 * pass_at_k(len(samples), sum(map(passed, samples)), k) for samples in tasks if len(samples) >= k]
    return math.fsum(chances) / len(chances) if chances else None
