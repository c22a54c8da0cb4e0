"""Scores from runs, with values worked out from the definitions."""

import threading
from contextlib import contextmanager, nullcontext
from random import Random
from statistics import fmean

import pytest

from pytest_xrepotest.benchmarks.suite.confirming import confirmed
from pytest_xrepotest.benchmarks.suite.runner import Run
from pytest_xrepotest.benchmarks.suite.schedule import Schedule, order_of
from pytest_xrepotest.benchmarks.suite.scoring import unskipped, validity_of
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
    return judged(trials, runs, lambda subject: runs.get(subject, trials[0]))


def judged(trials, runs, run_on):
    """`run_on` makes the runs that confirm the kills."""
    kills = confirmed(runs, validity_of(trials), lambda _, subjects: list(map(run_on, subjects)), "")
    return verdict_of(trials, runs, [ToolMutant(id=name) for name in runs], kills)


def played(run_on, mutants):
    return judged([run_on(each) for each in range(3)], {name: run_on(name) for name in mutants}, run_on)


def failing(tests, failed):
    statuses = {str(each): "failure" if each in failed else "passed" for each in tests}
    return Run.model_construct(statuses=statuses, errors={}, invoked=True)


def test_only_a_test_that_passes_every_usable_trial_can_kill():
    kills = [run("F.FK"), run("K.FK"), run("-.FK"), Run()]
    survivors = [run("..FK"), run(".FFK"), run("...."), LATE]
    found = verdict([run("..FK"), LATE, run(".FFK")], *kills, *survivors)
    assert [each.fate.is_kill for each in found.mutation.mutants] == [True] * 4 + [False] * 4
    assert (found.details["validity_rate"], found.details["flaky_tests"]) == (25, ["b"])


def test_a_test_that_is_only_absent_kills_without_pay_and_one_that_gives_way_to_another_does_not_kill():
    found = verdict([run("..K")], run("F.K"), run("K.K"), run("-.K"), run("K.."), run("-.K."), run("F..."))
    fates = ["assertion", "crash", "crash", "survived", "survived", "assertion"]
    assert ([each.fate for each in found.mutation.mutants], found.flags) == (fates, ())
    silent = verdict([run("..")], run(".-"), run("K."))
    assert (silent.mutation_score, silent.flags, silent.reward) == (100, ("no_assertion",), 0)


def test_a_suite_is_paid_for_its_kills_and_hardly_for_passing():
    rewards = [verdict([run(".")], *runs).reward for runs in ([], [run(".")], [run("."), run("F")], [run("F")])]
    assert rewards == pytest.approx([0.05, 0.05, 0.525, 1])


@pytest.mark.parametrize("rate", [0.02, 0.07, 0.15, 0.3, 0.5, 0.8])
@pytest.mark.parametrize(("tests", "mutants"), [(1, "a"), (1, "abcdefgh"), (20, "a"), (100, "abcd")])
def test_tests_that_fail_at_random_earn_at_most_3_points(rate, tests, mutants):
    chance = Random(0)

    def run_on(_):
        return failing(range(tests), {each for each in range(tests) if chance.random() < rate})

    assert fmean(played(run_on, mutants).mutation_score for _ in range(200)) <= 3


def test_a_flaky_test_neither_adds_to_a_suites_kills_nor_takes_from_them():
    chance = Random(0)

    def run_on(subject):
        return failing([*"abcd", "shaky"], {subject, "shaky" if chance.random() < 0.3 else None})

    found = [played(run_on, "abcdefgh") for _ in range(200)]
    assert (min(each.mutation_score for each in found), fmean(each.mutation_score for each in found) < 51) == (50, True)
    later = [each for each in found if "but not a later run" in each.reason]
    assert {(each.outcome, each.details["validity_rate"], each.reward) for each in later} == {("flaky", 100, 0)}


def test_a_steady_suite_repeats_a_quarter_of_its_kills_among_three_controls_each_in_a_new_container():
    names, opened = [f"m{number}" for number in range(20)], []

    @contextmanager
    def open_runner():
        opened.append([])
        yield opened[-1]

    def run_on(seen, subject):
        seen.append(subject)
        return failing(names, {subject})

    schedule = Schedule(open_runner, run_on, NoCache(), "")
    trials, runs = schedule.runs(3, names, 1)
    kills = confirmed(runs, validity_of(trials), lambda *more: schedule.repeat(*more, workers=1), "")
    assert (list(kills.killers), list(map(len, opened))) == (names, [24, *[1] * 8])
    assert sum(subject in names for (subject,) in opened[1:]) == 5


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
