"""How answers are shared out among the threads."""

from contextlib import closing

import pytest

from pytest_xrepotest import HarnessError
from pytest_xrepotest.service.queue import Queue, QueueFull
from pytest_xrepotest.store.cache import RecentCache
from tests.support.project import wait_until
from tests.support.service import Gate, reply


def rewards(futures):
    return [each.result(60).reward for each in futures]


def test_equal_answers_are_judged_once_also_across_batches():
    gate = Gate(is_open=False)
    with closing(Queue(gate, 2)) as queue:
        first, second = queue.submit([reply(1), reply(2), reply(1)]), queue.submit([reply(2), reply(2, task_id=5)])
        gate.opened.set()
        assert (rewards(first), rewards(second), len(gate.seen), len(queue)) == ([1, 2, 1], [2, 2], 3, 0)


def test_a_thread_keeps_to_its_task_while_others_have_their_own():
    gates = [Gate(is_open=False), Gate()]
    with closing(Queue(lambda given: gates[bool(given.task_id)](given), 2)) as queue:
        futures = queue.submit([reply(number, task_id=number % 3) for number in range(9)])
        # The second thread does two whole tasks before it helps with the first.
        wait_until(lambda: len(gates[0].seen) == 2, "both threads are at the first task")
        assert [given.reply for given, _ in gates[1].seen] == ["1", "4", "7", "2", "5", "8"]
        assert len({thread for _, thread in gates[1].seen}) == 1
        gates[0].opened.set()
        assert rewards(futures) == list(range(9))


def test_a_batch_is_taken_whole_or_not_at_all():
    gate = Gate(is_open=False)
    with closing(Queue(gate, 1, capacity=3)) as queue:
        taken = queue.submit([reply(1), reply(2)])
        with pytest.raises(QueueFull):
            queue.submit([reply(3), reply(4)])
        taken += queue.submit([reply(1), reply(2), reply(5)])
        gate.opened.set()
        assert (rewards(taken), len(gate.seen)) == ([1, 2, 1, 2, 5], 3)


def test_neither_a_fault_nor_closing_leaves_a_caller_waiting():
    gate = Gate(is_open=False)
    queue = Queue(gate, 1)
    running, waiting = queue.submit([reply("no number"), reply(2)])
    wait_until(lambda: gate.seen, "the first is being judged")
    queue.close()
    gate.opened.set()
    assert (type(running.exception(60)), type(waiting.exception(60))) == (ValueError, HarnessError)


def test_the_cache_forgets_the_verdict_that_was_used_least_lately_and_nothing_else():
    cache = RecentCache(most_characters=10)
    cache.put("mutants", "m", "x" * 50)
    cache.put("verdicts", "a", "aaaa")
    cache.put("verdicts", "b", "bbbb")
    cache.get("verdicts", "a")
    cache.put("verdicts", "c", "cccc")
    assert [cache.get("verdicts", key) for key in "abc"] == ["aaaa", None, "cccc"]
    assert cache.get("mutants", "m") == "x" * 50
