"""From evidence to outcomes, and from verdicts to rates."""

import itertools

import pytest

from pytest_xrepotest import Answer, Outcome, Verdict
from pytest_xrepotest.benchmarks.averages import pass_at_k
from pytest_xrepotest.benchmarks.replies import MOST_REPLY_CHARACTERS
from pytest_xrepotest.benchmarks.unit.benchmark import UnitBenchmark
from pytest_xrepotest.benchmarks.unit.evaluation import classify
from pytest_xrepotest.protocols import Completed, Evidence, Tally
from pytest_xrepotest.records import Coverage, Fate, MutantResult, MutationResult
from pytest_xrepotest.settings import Judging


def evidence(status=0, tally=Tally(passed=1), invoked=True, **run):  # noqa: B008
    return Evidence(True, "", Completed(status, "", 0.1, **run), tally, invoked)


@pytest.mark.parametrize(
    ("shown", "outcome"),
    [
        (Evidence(False, ""), "compile_error"),
        (Evidence(True, ""), "no_tests"),
        (evidence(tally=Tally(skipped=2)), "no_tests"),
        (evidence(tally=Tally(passed=1, skipped=2)), "passed"),
        (evidence(tally=Tally(passed=9, failed=1)), "failed"),
        (evidence(tally=None), "crashed"),
        (evidence(status=1), "crashed"),
        (evidence(timed_out=True), "timeout"),
        (evidence(tampered=True), "tampered"),
        (evidence(invoked=False), "not_invoked"),
    ],
)
def test_outcome(shown, outcome):
    assert classify(shown)[0].value == outcome


def verdict(outcome, *fates, **fields):
    mutants = tuple(MutantResult(id="1", operator="logic", line=1, fate=fate) for fate in fates)
    return Verdict(outcome=outcome, mutation=MutationResult(mutants=mutants) if fates else None, **fields)


def test_rates_count_missing_answers_and_leave_out_harness_errors():
    half = Coverage(covered=(1,), missed=(2,))
    tasks = [
        [
            verdict(
                "passed",
                Fate.ASSERTION,
                Fate.TIMEOUT,
                Fate.CRASH,
                Fate.SURVIVED,
                compiled=True,
                invoked=True,
                coverage=half,
            )
        ],
        [verdict("not_invoked", Fate.UNREACHED, compiled=True, statically_invoked=True)],
        [verdict("failed", compiled=True, invoked=True, coverage=half)],
        [verdict("no_code")],
        [verdict("harness_error")],
    ]
    assert UnitBenchmark(Judging(mutation=True)).metrics(tasks, 1) == {
        "compiled_rate": 75,
        "line_coverage": 25,
        "test_pass_rate": 50,
        "invocation_rate": 50,
        "static_invocation_rate": 25,
        "passed_rate": 25,
        "mutation_score": 18.75,
        "mutation_score_at_pass": 37.5,
        "assertion_mutation_score": 6.25,
        "brittle_rate": 0,
    }


def test_what_was_not_measured_is_none_rather_than_zero():
    assert (
        UnitBenchmark(Judging()).metrics([[verdict("passed", unmeasured=("line_coverage",))]], 1)["line_coverage"]
        is None
    )
    assert set(UnitBenchmark(Judging()).metrics([[verdict("harness_error")]], 1).values()) == {None}


@pytest.mark.parametrize(("passes", "k"), list(itertools.product(range(6), range(1, 6))))
def test_pass_at_k_is_the_share_of_draws_that_hold_a_pass(passes, k):
    draws = list(itertools.combinations([True] * passes + [False] * (5 - passes), k))
    assert pass_at_k(5, passes, k) == pytest.approx(sum(map(any, draws)) / len(draws))


def test_an_endless_reply_is_refused_unread():
    found = UnitBenchmark(Judging()).submission(None, Answer(text="x" * (MOST_REPLY_CHARACTERS + 1)), None)
    assert (found.outcome, found.reason) == (Outcome.NO_CODE, "the reply has over 2,000,000 characters")
