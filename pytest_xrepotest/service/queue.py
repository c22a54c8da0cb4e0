"""Shares answers out among threads: a task's answers to one thread, and equal answers once."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field

from pytest_xrepotest.errors import HarnessError
from pytest_xrepotest.service.messages import Reply, Result

#: Of all the replies that wait, so that a queue of huge ones cannot use up the memory.
_MOST_CHARACTERS = 1 << 28
_LONGEST_WAIT = 30
#: The weight of the latest answer in the mean time that one takes.
_SMOOTHING = 0.02


class QueueFull(Exception):
    def __init__(self, seconds: int) -> None:
        #: About when there will be room.
        self.seconds = seconds


@dataclass(eq=False)
class _Group:
    """One batch's answers to one task."""

    waiting: deque[Reply] = field(default_factory=deque)
    is_taken: bool = False


class Queue:
    def __init__(self, judge: Callable[[Reply], Result], workers: int, capacity: float = math.inf) -> None:
        """`capacity` is how many different answers may wait or be judged at once."""
        self._judge, self._workers, self.capacity = judge, workers, capacity
        self._changed = threading.Condition()
        self._groups: list[_Group] = []
        self._unfinished: dict[Reply, Future[Result]] = {}
        self._mean_seconds = 1.0
        self._is_closed = False
        for number in range(workers):
            threading.Thread(target=self._work, name=f"xrepotest-judge-{number}", daemon=True).start()

    def __len__(self) -> int:
        return len(self._unfinished)

    def submit(self, replies: Sequence[Reply]) -> list[Future[Result]]:
        """Take all of them, or none and raise `QueueFull`."""
        with self._changed:
            if self._is_closed:
                raise HarnessError("the judge was closed")
            new = [each for each in dict.fromkeys(replies) if each not in self._unfinished]
            self._check_room(new)
            groups: dict[Hashable, _Group] = {}
            for reply in new:
                self._unfinished[reply] = Future()
                # Several callers can wait for it, so none may cancel it.
                self._unfinished[reply].set_running_or_notify_cancel()
                groups.setdefault((reply.language, reply.task_id), _Group()).waiting.append(reply)
            self._groups += groups.values()
            self._changed.notify(len(new))
            return [self._unfinished[each] for each in replies]

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            for reply in (each for group in self._groups for each in group.waiting):
                self._unfinished.pop(reply).set_exception(HarnessError("the judge was closed"))
            self._groups = []
            self._changed.notify_all()

    def _check_room(self, new: Sequence[Reply]) -> None:
        if not new or self.capacity == math.inf:
            return
        excess = len(self) + len(new) - self.capacity
        if excess > 0 or sum(len(each.reply) for each in (*self._unfinished, *new)) > _MOST_CHARACTERS:
            raise QueueFull(min(_LONGEST_WAIT, max(1, math.ceil(excess * self._mean_seconds / self._workers))))

    def _work(self) -> None:
        group = _Group()
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._groups or self._is_closed)
                if self._is_closed:
                    return
                if not group.waiting:
                    # Another thread's task is shared only if this thread would otherwise be idle.
                    group = next((each for each in self._groups if not each.is_taken), self._groups[0])
                    group.is_taken = True
                reply = group.waiting.popleft()
                if not group.waiting:
                    self._groups.remove(group)
                future = self._unfinished[reply]
            started = time.monotonic()
            try:
                result: Result | Exception = self._judge(reply)
            except Exception as error:
                result = error
            with self._changed:
                self._mean_seconds += _SMOOTHING * (time.monotonic() - started - self._mean_seconds)
                del self._unfinished[reply]
            if isinstance(result, Exception):
                future.set_exception(result)
            else:
                future.set_result(result)
