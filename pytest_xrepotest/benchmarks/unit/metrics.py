"""The rates of the `unit` benchmark, in percent."""

from statistics import fmean

from pytest_xrepotest.benchmarks.averages import judged, mean, only, pass_at_ks, passed, rate
from pytest_xrepotest.benchmarks.base import Verdicts
from pytest_xrepotest.records import Fate, Verdict
from pytest_xrepotest.settings import Judging


def rates(verdicts: Verdicts, samples_asked: int, settings: Judging) -> dict[str, float | None]:
    tasks = judged(verdicts)
    has_coverage = not any("line_coverage" in verdict.unmeasured for samples in tasks for verdict in samples)
    found = {
        "compiled_rate": rate(tasks, lambda verdict: verdict.compiled),
        "line_coverage": mean(tasks, lambda verdict: verdict.line_coverage) if has_coverage else None,
        "test_pass_rate": rate(tasks, lambda verdict: verdict.tests_passed),
        "invocation_rate": rate(tasks, lambda verdict: verdict.invoked),
        "static_invocation_rate": rate(tasks, lambda verdict: verdict.statically_invoked),
        "passed_rate": rate(tasks, passed),
        **(mutation_rates(tasks) if settings.mutation else {}),
    }
    if settings.reruns:
        rerun = only(tasks, lambda verdict: verdict.flaky is not None)
        found["flaky_rate"] = rate(rerun, lambda verdict: bool(verdict.flaky))
    return found | pass_at_ks(tasks, samples_asked)


def mutation_rates(tasks: Verdicts) -> dict[str, float | None]:
    return {
        "mutation_score": mean(tasks, lambda verdict: verdict.mutation_score),
        "mutation_score_at_pass": mean(only(tasks, _has_mutants), lambda verdict: verdict.mutation_score),
        "assertion_mutation_score": mean(tasks, _assertion_score),
    }


def branch_coverage(verdicts: Verdicts) -> dict[str, float]:
    """Only where every coverage report has branches, so that it never stands for some of a run's languages."""
    tasks = judged(verdicts)
    reported = [each.coverage.branch_percent for samples in tasks for each in samples if each.coverage]
    if not reported or None in reported:
        return {}
    return {"branch_coverage": fmean(fmean(each.branch_coverage for each in samples) for samples in tasks)}


def mutation_testing(verdicts: Verdicts) -> dict[str, object]:
    """XRepoTest's block. Its average pools the mutants of passing tests, and is a fraction."""
    every = [verdict for samples in verdicts for verdict in samples]
    scored = [verdict.mutation for verdict in every if verdict.mutation and verdict.mutation.mutants]
    if not scored:
        return {}
    killed, mutants = sum(result.killed for result in scored), sum(len(result.mutants) for result in scored)
    return {
        "mutation_testing": {
            "mutation_tests_run": len(scored),
            "total_mutants_killed": killed,
            "total_mutants_count": mutants,
            "avg_mutation_score": killed / mutants,
            "mutation_run_rate": 100 * len(scored) / sum(verdict.tests_passed for verdict in every),
        }
    }


def _has_mutants(verdict: Verdict) -> bool:
    return bool(verdict.mutation and verdict.mutation.mutants)


def _assertion_score(verdict: Verdict) -> float:
    result = verdict.mutation
    return 100 * result.count(Fate.ASSERTION) / len(result.mutants) if result and result.mutants else 0.0
