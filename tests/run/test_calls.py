import threading

import pytest

from pytest_xrepotest.errors import Halted, RunRefused
from pytest_xrepotest.run.calls import CallLoop
from tests.support.project import wait_until

NAMES = [str(number) for number in range(100)]


def started(*arguments, **options):
    calls = CallLoop(*arguments, **options)
    calls.start()
    return calls


def taken(calls, name, taker="only"):
    calls.want(name, taker)
    return calls.take(name)


def test_calls_run_ahead_of_each_taker_and_no_further_than_the_window():
    made = []
    calls = started(NAMES, lambda name: made.append(int(name)) or name, threads=3, window=6)
    wait_until(lambda: len(made) == 6, "the window is full")
    assert [taken(calls, "0", "first"), taken(calls, "50", "second")] == ["0", "50"]
    wait_until(lambda: 53 in made, "the second taker's stretch is made")
    calls.halt(grace=60)
    assert set(made) - {6} == {*range(6), 50, 51, 52, 53}


def test_as_many_calls_are_in_flight_as_there_are_threads():
    all_four = threading.Barrier(4, timeout=60)
    calls = started(NAMES[:8], lambda name: all_four.wait(), threads=4, window=8)
    assert sorted(taken(calls, name) for name in NAMES[:8]) == [0, 0, 1, 1, 2, 2, 3, 3]
    calls.halt()


def test_an_answer_is_asked_for_once_unless_another_round_is_wanted():
    made = []
    calls = started(["a"], lambda name: made.append(name) or len(made), threads=2, window=2)
    assert [taken(calls, "a"), taken(calls, "a", "another")] == [1, 1]
    calls.ask_again("a")
    assert taken(calls, "a") == 2
    calls.halt()


def test_a_failure_reaches_its_taker_and_a_halt_wakes_all():
    never = threading.Event()
    calls = started(["bad", "slow"], lambda name: never.wait() if name == "slow" else 1 / 0, threads=2, window=2)
    with pytest.raises(ZeroDivisionError):
        taken(calls, "bad")
    threading.Timer(0.05, calls.halt).start()
    with pytest.raises(Halted):
        taken(calls, "slow")
    never.set()


def test_a_refusal_of_the_whole_run_is_the_last_call():
    made = []

    def refused(name):
        made.append(name)
        raise RunRefused("wrong key")

    calls = started(NAMES, refused, threads=1, window=10)
    with pytest.raises(Halted):
        taken(calls, "0")
    assert (made, calls.stop_reason) == (["0"], "wrong key")
