"""Intervals and tests, from SciPy. Values are in percent, one for each task."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from statistics import fmean, stdev
from typing import Any

import numpy as np
from scipy import stats

Interval = tuple[float, float]
_DRAWS = 10_000
_DRAWS_AT_ONCE = 500


@dataclass(frozen=True)
class Estimate:
    value: float
    #: At 95%. None for a single value.
    interval: Interval | None


def is_binary(*samples: Sequence[float]) -> bool:
    return all(value in (0, 100) for values in samples for value in values)


def estimate(values: Sequence[float], weights: Sequence[float] | None = None) -> Estimate | None:
    """Wilson's interval for a rate, the bootstrap's for a weighted mean, and Student's for any other mean."""
    if not values:
        return None
    if weights and len(set(weights)) > 1:
        return Estimate(fmean(weighted(values, weights)), bootstrap(values, 0, weights=weights))
    mean = fmean(values)
    if is_binary(values):
        low, high = stats.binomtest(values.count(100), len(values)).proportion_ci(method="wilson")
        return Estimate(mean, (100 * float(low), 100 * float(high)))
    if len(values) == 1:
        return Estimate(mean, None)
    reach = float(stats.t.ppf(0.975, len(values) - 1)) * stdev(values) / len(values) ** 0.5
    return Estimate(mean, (max(0.0, mean - reach), min(100.0, mean + reach)))


def mean_of(parts: Sequence[Estimate | None]) -> Estimate | None:
    """Of independent estimates, if none is missing. Their intervals are combined by the MOVER method."""
    known = [each for each in parts if each]
    if len(known) < len(parts):
        return None
    mean = fmean(each.value for each in known)
    reaches = [(each.value - each.interval[0], each.interval[1] - each.value) for each in known if each.interval]
    if len(reaches) < len(known):
        return Estimate(mean, None)
    below, above = (math.hypot(*side) / len(known) for side in zip(*reaches, strict=True))
    return Estimate(mean, (mean - below, mean + above))


def weighted(values: Sequence[float], weights: Sequence[float]) -> list[float]:
    """Scales the values, so that their plain mean is the weighted one."""
    usual = fmean(weights or [1])
    return [value * (weight / usual) for value, weight in zip(values, weights, strict=True)]


def mcnemar(won: int, lost: int) -> float:
    """The exact two-sided p-value, from the pairs that differ."""
    return float(stats.binomtest(won, won + lost).pvalue) if won + lost else 1.0


def paired_test(first: Sequence[float], second: Sequence[float]) -> tuple[str, float]:
    """The test's name and its p-value."""
    changes = [round(after - before, 9) for before, after in zip(first, second, strict=True)]
    if is_binary(first, second) or not any(changes):
        return "exact McNemar", mcnemar(sum(each > 0 for each in changes), sum(each < 0 for each in changes))
    return "Wilcoxon signed-rank", float(stats.wilcoxon([each for each in changes if each]).pvalue)


def unpaired_test(first: Sequence[float], second: Sequence[float]) -> float | None:
    """Fisher's exact test for rates, and Mann and Whitney's for other scores."""
    if not (first and second):
        return None
    if is_binary(first, second):
        return float(
            stats.fisher_exact(np.array([[each.count(100), each.count(0)] for each in (first, second)])).pvalue
        )
    return float(stats.mannwhitneyu(first, second).pvalue)


def bootstrap(
    values: Sequence[float],
    seed: int,
    clusters: Sequence[Hashable] | None = None,
    weights: Sequence[float] | None = None,
) -> Interval | None:
    """The 95% percentile interval of the mean. With `clusters`, those are drawn whole. None with under two."""
    members: dict[Hashable, list[tuple[float, float]]] = defaultdict(list)
    for cluster, value, weight in zip(
        clusters or range(len(values)), values, weights or [1] * len(values), strict=True
    ):
        members[cluster].append((value * weight, weight))
    if len(members) < 2:
        return None
    sums, sizes = np.array([np.sum(each, axis=0) for each in members.values()], float).T
    found = stats.bootstrap(
        (sums, sizes),
        lambda drawn, counts, axis: drawn.sum(axis) / counts.sum(axis),
        paired=True,
        method="percentile",
        n_resamples=_DRAWS,
        batch=_DRAWS_AT_ONCE,
        rng=np.random.default_rng(seed),
    ).confidence_interval
    return float(found.low), float(found.high)


def corrected(p_values: Sequence[float]) -> list[float]:
    """Benjamini and Hochberg's adjustment for many comparisons."""
    return [float(each) for each in np.atleast_1d(stats.false_discovery_control(p_values))] if p_values else []


def correlations(first: Sequence[float], second: Sequence[float]) -> list[float | None]:
    """Pearson's, Spearman's and Kendall's. None with under three pairs, or where one side never varies."""
    if len(first) < 3 or len(set(first)) == 1 or len(set(second)) == 1:
        return [None] * 3
    tests: list[Callable[..., Any]] = [stats.pearsonr, stats.spearmanr, stats.kendalltau]
    return [float(test(first, second).statistic) for test in tests]
