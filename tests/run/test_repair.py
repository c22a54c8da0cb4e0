import itertools
import threading
from collections import Counter

import pytest

from pytest_xrepotest.errors import EndpointError
from pytest_xrepotest.run.repair import Quorum
from tests.support import stand_in
from tests.support.project import NEVER_CALLS, spec


def test_a_worker_that_waits_for_a_round_judges_other_items_meanwhile(runs, monkeypatch):
    runs.project.write_tasks(30)
    last_is_judged = threading.Event()

    def reply(task_id, round):
        if task_id == 0 and round == 2:
            assert last_is_judged.wait(60)
        return "I give up." if (task_id, round) == (0, 1) else spec(task_id)

    runs.reply = reply
    watch = staticmethod(lambda code: "add_29" in code and last_is_judged.set())
    monkeypatch.setattr(stand_in.ArithmeticRunner, "before", watch)
    assert runs.run(1, repair=1, concurrency=2).overall["outcomes"] == {"passed": 30}


def test_a_worse_round_does_not_replace_a_better_one(runs):
    runs.project.write_tasks(1)
    replies = ["```ruby\nRSpec.describe(\n```", NEVER_CALLS, spec(0, expected=9), "I give up."]
    runs.reply = lambda task_id, round: replies[round - 1]
    runs.run(repair=3)
    (row,) = runs.project.rows()
    assert [each["verdict"]["outcome"] for each in row["rounds"][0]] == [
        *("compile_error", "not_invoked", "failed", "no_code")
    ]
    assert (row["outcomes"], row["answers"][0]["round"]) == (["not_invoked"], 2)
    assert "expected: 9, got: 1" in row["rounds"][0][3]["answer"]["feedback"]


@pytest.mark.parametrize("workers", [1, 4])
@pytest.mark.parametrize(("least", "calls"), [(40, [5]), (60, [5, 3]), (80, [5, 3, 2]), (100, [5, 3, 2, 1, 1, 1])])
def test_rounds_end_once_enough_of_all_items_are_good(runs, least, workers, calls):
    runs.project.write_tasks(5)
    # The items that fall short come first, so they must wait for the others.
    good_from = {0: 9, 1: 3, 2: 2, 3: 1, 4: 1}
    runs.reply = lambda task_id, round: spec(task_id) if round >= good_from[task_id] else "I give up."
    totals = runs.run(workers, repair=5, min_valid=least, concurrency=1)
    assert list(Counter(round for _, round in runs.calls).values()) == calls
    assert (totals.overall["passed_rate"], totals.overall["judged"]) == (min(least, 80), 5)


@pytest.mark.parametrize(("good", "another_round"), [(1, True), (2, False)])
def test_whether_a_round_follows_does_not_depend_on_the_order_of_the_verdicts(good, another_round):
    for order in itertools.permutations(range(4)):
        quorum, decided = Quorum(4, 50), {}
        for number in order:
            decided |= quorum.ended(1, is_good=True) if number < good else quorum.fell_short(str(number), 1)
        assert decided == dict.fromkeys(map(str, range(good, 4)), another_round)


def test_an_item_whose_repair_call_fails_is_not_scored_and_goes_on_later(runs):
    def failing(task_id, round):
        if round == 2:
            raise EndpointError("HTTP 500")
        return NEVER_CALLS

    runs.project.write_tasks(1)
    runs.reply = failing
    assert runs.run(repair=1).overall["outcomes"] == {"harness_error": 1}
    runs.reply = lambda task_id, round: spec(0)
    assert (runs.run(repair=1).overall["outcomes"], runs.calls) == ({"passed": 1}, [(0, 1), (0, 2), (0, 2)])
