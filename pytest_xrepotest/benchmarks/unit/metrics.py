"""Branch coverage and mutation scores, in percent."""

from statistics import fmean

from pytest_xrepotest.benchmarks.averages import Verdicts, judged, mean, only, rate
from pytest_xrepotest.records import Fate, Flag, Verdict


def mutation_rates(tasks: Verdicts) -> dict[str, float | None]:
    tasks = only(tasks, lambda verdict: not verdict.lacks_mutants)
    return {
        "mutation_score": mean(tasks, lambda verdict: verdict.mutation_score),
        "mutation_score_at_pass": mean(only(tasks, _has_mutants), lambda verdict: verdict.mutation_score),
        "assertion_mutation_score": mean(tasks, _assertion_score),
        "brittle_rate": rate(only(tasks, _met_controls), lambda verdict: Flag.BRITTLE in verdict.flags),
    }


def branch_coverage(verdicts: Verdicts) -> dict[str, float]:
    """It is given only where every report has branches, so that it never stands for just some languages."""
    tasks = judged(verdicts)
    reported = [each.coverage.branch_percent for samples in tasks for each in samples if each.coverage]
    if not reported or None in reported:
        return {}
    return {"branch_coverage": fmean(fmean(each.branch_coverage for each in samples) for samples in tasks)}


def mutation_testing(verdicts: Verdicts) -> dict[str, object]:
    """The block that XRepoTest's summary has. Its average pools the mutants of passing tests, and is a fraction."""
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


def _met_controls(verdict: Verdict) -> bool:
    return verdict.invoked and _has_mutants(verdict)


def _assertion_score(verdict: Verdict) -> float:
    result = verdict.mutation
    return 100 * result.count(Fate.ASSERTION) / len(result.mutants) if result and result.mutants else 0.0
