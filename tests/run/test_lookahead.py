import threading

import pytest

from pytest_xrepotest.run.lookahead import Halted, Lookahead
from tests.support.project import wait_until

NAMES = [str(number) for number in range(100)]


def started(*arguments, **options):
    ahead = Lookahead(*arguments, **options)
    ahead.start()
    return ahead


def test_calls_run_ahead_of_each_taker_and_no_further_than_the_window():
    made = []
    ahead = started(NAMES, lambda name: made.append(int(name)) or name, threads=3, window=6)
    wait_until(lambda: len(made) == 6, "the window is full")
    assert [ahead.take("0", "first"), ahead.take("50", "second")] == ["0", "50"]
    wait_until(lambda: 53 in made, "the second taker's stretch is made")
    ahead.halt(grace=60)
    assert set(made) - {6} == {*range(6), 50, 51, 52, 53}


def test_as_many_calls_are_in_flight_as_there_are_threads():
    all_four = threading.Barrier(4, timeout=60)
    ahead = started(NAMES[:8], lambda name: all_four.wait(), threads=4, window=8)
    assert sorted(ahead.take(name, "only") for name in NAMES[:8]) == [0, 0, 1, 1, 2, 2, 3, 3]


def test_a_failure_reaches_its_taker_and_a_halt_wakes_all():
    never = threading.Event()
    ahead = started(["bad", "slow"], lambda name: never.wait() if name == "slow" else 1 / 0, threads=2, window=2)
    with pytest.raises(ZeroDivisionError):
        ahead.take("bad", "only")
    threading.Timer(0.05, ahead.halt).start()
    with pytest.raises(Halted):
        ahead.take("slow", "only")
    never.set()
