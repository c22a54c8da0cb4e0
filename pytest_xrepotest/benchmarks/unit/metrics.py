"""The rates of the `unit` benchmark, in percent."""

import math
from collections.abc import Callable, Sequence

from pytest_xrepotest.records import Fate, Outcome, Verdict
from pytest_xrepotest.settings import Judging

_Tasks = Sequence[Sequence[Verdict]]


def rates(verdicts: _Tasks, samples_asked: int, settings: Judging) -> dict[str, float | None]:
    """Every task weighs the same, however many of its samples were judged."""
    judged = [[each for each in samples if each.outcome is not Outcome.HARNESS_ERROR] for samples in verdicts]
    tasks = [samples for samples in judged if samples]
    has_coverage = not any("line_coverage" in verdict.unmeasured for samples in tasks for verdict in samples)
    found = {
        "compiled_rate": _mean(tasks, lambda verdict: 100 * verdict.compiled),
        "line_coverage": _mean(tasks, lambda verdict: verdict.line_coverage) if has_coverage else None,
        "test_pass_rate": _mean(tasks, lambda verdict: 100 * verdict.tests_passed),
        "invocation_rate": _mean(tasks, lambda verdict: 100 * verdict.invoked),
        "static_invocation_rate": _mean(tasks, lambda verdict: 100 * verdict.statically_invoked),
        "passed_rate": _mean(tasks, lambda verdict: 100 * (verdict.outcome is Outcome.PASSED)),
    }
    if settings.mutation:
        found["mutation_score"] = _mean(tasks, lambda verdict: verdict.mutation_score)
        found["mutation_score_at_pass"] = _mean(_only(tasks, _has_mutants), lambda verdict: verdict.mutation_score)
        found["assertion_mutation_score"] = _mean(tasks, _assertion_score)
    if settings.reruns:
        rerun = _only(tasks, lambda verdict: verdict.flaky is not None)
        found["flaky_rate"] = _mean(rerun, lambda verdict: 100 * bool(verdict.flaky))
    if samples_asked > 1:
        found.update({f"pass@{k}": _pass_at(k, tasks) for k in reported_ks(samples_asked)})
    return found


def reported_ks(samples: int) -> list[int]:
    return sorted({k for k in (1, 2, 3, 5, 10, 20, 50, 100, samples) if k <= samples})


def pass_at_k(samples: int, passes: int, k: int) -> float:
    """The chance that k of the samples, drawn without replacement, hold a pass (Chen et al., 2021)."""
    return 1 - math.comb(samples - passes, k) / math.comb(samples, k)


def _pass_at(k: int, tasks: _Tasks) -> float | None:
    chances = [
        100 * pass_at_k(len(samples), sum(verdict.outcome is Outcome.PASSED for verdict in samples), k)
        for samples in tasks
        if len(samples) >= k
    ]
    return math.fsum(chances) / len(chances) if chances else None


def _mean(tasks: _Tasks, value: Callable[[Verdict], float]) -> float | None:
    # fsum is exact, so the order in which workers finish leaves no trace in the last digits.
    means = [math.fsum(map(value, samples)) / len(samples) for samples in tasks if samples]
    return math.fsum(means) / len(means) if means else None


def _only(tasks: _Tasks, wanted: Callable[[Verdict], bool]) -> _Tasks:
    return [list(filter(wanted, samples)) for samples in tasks]


def _has_mutants(verdict: Verdict) -> bool:
    return bool(verdict.mutation and verdict.mutation.mutants)


def _assertion_score(verdict: Verdict) -> float:
    result = verdict.mutation
    return 100 * result.count(Fate.ASSERTION) / len(result.mutants) if result and result.mutants else 0.0
