"""Scores from runs, with values worked out from the definitions."""

import threading
from contextlib import nullcontext

import pytest

from pytest_xrepotest.benchmarks.suite.runner import Run
from pytest_xrepotest.benchmarks.suite.schedule import Schedule, order_of
from pytest_xrepotest.benchmarks.suite.scoring import unskipped
from pytest_xrepotest.benchmarks.suite.tasks.records import ToolMutant
from pytest_xrepotest.benchmarks.suite.tests import SuiteBenchmark, verdict_of
from pytest_xrepotest.records import Outcome, Verdict
from pytest_xrepotest.settings import Judging
from pytest_xrepotest.store.cache import NoCache

LATE = Run(errors={"": ("run_tests_timeout", "too slow")})


def run(marks):
    """One mark for each of the tests a, b, c and so on."""
    statuses = {".": "passed", "F": "failure", "K": "skipped"}
    return Run(
        statuses={name: statuses[mark] for name, mark in zip("abcd", marks, strict=False) if mark != "-"}, invoked=True
    )


def verdict(trials, *mutants):
    runs = {f"m{number}": each for number, each in enumerate(mutants)}
    return verdict_of(trials, runs, [ToolMutant(id=name) for name in runs])


def test_only_a_test_that_passes_every_usable_trial_can_kill():
    kills = [run("F.FK"), run("K.FK"), run("-.FK"), Run()]
    survivors = [run("..FK"), run(".FFK"), run("...."), LATE]
    found = verdict([run("..FK"), LATE, run(".FFK")], *kills, *survivors)
    assert [each.fate.is_kill for each in found.mutation.mutants] == [True] * 4 + [False] * 4
    assert (found.details["validity_rate"], found.details["flaky_tests"]) == (25, ["b"])


def test_a_subtest_that_is_absent_takes_its_parents_status():
    listed = Run(statuses={"a": "passed", "a (n=1)": "passed"})
    found = verdict([listed, run(".")], run("."), Run(statuses={"a": "passed", "a (n=1)": "failure"}))
    assert (found.details["validity_rate"], [each.fate.is_kill for each in found.mutation.mutants]) == (
        100,
        [False, True],
    )


@pytest.mark.parametrize(
    ("trials", "outcome", "validity"),
    [
        ([run(".K")], "passed", 50),
        ([run("KK")], "no_tests", 0),
        ([run(".."), run(".F")], "flaky", 50),
        ([run(".."), LATE], "flaky", 100),
        ([LATE, LATE], "timeout", 0),
    ],
)
def test_the_outcome_follows_the_trials(trials, outcome, validity):
    found = verdict(trials)
    assert (found.outcome.value, found.details["validity_rate"]) == (outcome, validity)


def test_a_task_without_a_suite_lowers_validity_and_drops_out_of_the_published_score():
    half, late = verdict([run(".F")], run("F"), run(".")), verdict([LATE], LATE)
    tasks = [
        [half],
        [late],
        [verdict([run(".")])],
        [Verdict(outcome=Outcome.NO_CODE)],
        [Verdict(outcome=Outcome.HARNESS_ERROR)],
    ]
    metrics = SuiteBenchmark(Judging(benchmark="suite")).metrics(tasks, 1)
    assert (metrics["validity_rate"], metrics["mutation_score"], metrics["overall_mutation_score"]) == (
        37.5,
        25,
        50 / 3,
    )


def test_a_skip_list_names_functions():
    tests = ["b/t.a[1]", "b/t.a (n=1)", "b/t.a@group", "b/t.ab", "c/t.a"]
    assert unskipped(tests, ["b/t.a[2]"]) == ["b/t.ab", "c/t.a"]


def test_trials_are_spread_among_the_mutants_at_no_fixed_place():
    orders = [order_of(3, list("abcdef")) for _ in range(200)]
    assert {"".join(sorted(map(str, order))) for order in orders} == {"012abcdef"}
    assert [{order.index(trial) for order in orders} for trial in range(3)] == [{0, 1, 2}, {3, 4, 5}, {6, 7, 8}]


def test_mutants_run_at_the_same_time():
    together = threading.Barrier(3, timeout=60)

    def run_on(_, subject):
        if subject != -1:
            together.wait()
        return run(".")

    assert Schedule(nullcontext, run_on, NoCache(), "").runs(1, ["a", "b"], 3) == (
        [run(".")],
        {"a": run("."), "b": run(".")},
    )


def test_a_suite_that_hangs_is_not_run_on_every_mutant():
    subjects = []
    _, runs = Schedule(nullcontext, lambda _, subject: subjects.append(subject) or LATE, NoCache(), "").runs(
        3, list("abcdefghi"), 1
    )
    assert (len(subjects), {each.error[0] for each in runs.values()}) == (3, {"not_run"})


def test_a_suite_that_passes_only_at_first_has_no_valid_test():
    answers = iter([LATE, LATE, run(".")])
    trials, runs = Schedule(nullcontext, lambda *_: next(answers, run("F")), NoCache(), "").runs(3, ["a", "b"], 1)
    assert verdict(trials, *runs.values()).mutation.killed == 0
