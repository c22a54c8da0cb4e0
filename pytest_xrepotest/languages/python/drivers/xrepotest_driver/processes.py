"""Starts forks, and waits for them."""

from __future__ import annotations

import os
import random
import signal
import traceback
from collections.abc import Callable

_SIGNAL_OFFSET = 128


def exact_fork() -> Callable[[], int]:
    """A fork whose child goes on as if it were the parent, for a process with one thread.

    Python's own runs the hooks of `os.register_at_fork`. They seed `random` anew, and take longer than most tests.
    """
    try:
        fork: Callable[[], int] = __import__("ctypes").PyDLL(None).fork
    except (ImportError, OSError, AttributeError):
        return _fork_keeping_seed
    return fork


def _fork_keeping_seed() -> int:
    state = random.getstate()
    if not (child := os.fork()):
        random.setstate(state)
    return child


def start(work: Callable[[], int]) -> int:
    leave = os._exit
    if child := os.fork():
        # A test may signal its whole process group.
        for each in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2):
            signal.signal(each, signal.SIG_IGN)
        return child
    status = 1
    try:
        status = work()
    except BaseException:
        traceback.print_exc()
    finally:
        # Threads that a test left running must not hold the process up.
        leave(status)


def wait(child: int, seconds: float = 0) -> int:
    """Returns the child's status as a shell gives it. If `seconds` is given, the child is killed after that time."""
    signal.signal(signal.SIGALRM, lambda *_: os.kill(child, signal.SIGKILL))
    signal.setitimer(signal.ITIMER_REAL, seconds)
    status = os.waitpid(child, 0)[1]
    signal.setitimer(signal.ITIMER_REAL, 0)
    return shell_status(status)


def shell_status(status: int) -> int:
    return _SIGNAL_OFFSET + os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)
