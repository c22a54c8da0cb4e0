"""The clock that a test is held to, under simulated load."""

import pytest

from pytest_xrepotest.sandbox import limits


@pytest.fixture
def charge(monkeypatch):
    """Simulate a command that ends after `needs` seconds of wall time, whose threads run and queue at these shares."""

    def simulate(limit, needs, threads, excused=0):
        now = 0.0

        def finishes_within(seconds):
            nonlocal now
            now = min(needs, now + seconds)
            return now >= needs

        def thread_times():
            return {str(number): (now * running, now * queued) for number, (running, queued) in enumerate(threads)}

        monkeypatch.setattr(limits.time, "monotonic", lambda: now)
        return limits.wait_fairly(limit, finishes_within, thread_times, lambda: min(now, excused))[1], round(now)

    return simulate


def test_waiting_for_a_core_is_not_charged(charge):
    assert charge(limit=10, needs=30, threads=[(0.25, 0.75)]) == (False, 30)


def test_an_endless_loop_under_load_gets_its_limit_in_core_time(charge):
    assert charge(limit=10, needs=999, threads=[(0.25, 0.75)]) == (True, 40)


def test_sleep_is_charged(charge):
    assert charge(limit=10, needs=999, threads=[(0, 0)]) == (True, 10)


def test_the_sandboxs_own_work_is_not_charged(charge):
    assert charge(limit=1, needs=999, threads=[(0, 0)], excused=20) == (True, 21)


def test_load_of_a_tests_own_making_buys_no_time(charge):
    assert charge(limit=10, needs=999, threads=[(0.02, 0.98)] * 100) == (True, 10)


def test_even_a_starved_test_ends(charge):
    assert charge(limit=10, needs=999, threads=[(0, 1)]) == (True, 100)


def test_the_waits_of_processes_that_run_in_a_row_add_up(monkeypatch):
    now = 0.0

    def finishes_within(seconds):
        nonlocal now
        now += seconds
        return now >= 30

    def thread_times():
        """A new process every three seconds, which runs a quarter of its time."""
        number, age = divmod(now - 0.001, 3)
        return {str(number): (age * 0.25, age * 0.75)}

    monkeypatch.setattr(limits.time, "monotonic", lambda: now)
    assert limits.wait_fairly(10, finishes_within, thread_times)[1] is False
