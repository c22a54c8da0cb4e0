"""One forked run of the answer, and its limits."""

from __future__ import annotations

import _socket
import os
import re
import resource
import select
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, NoReturn

from .channel import Notes

_LOOK_INTERVAL = 0.25
_ENDED = re.compile(rb"\nended (survived|assertion|crash|timeout) (\d+)\n")
_LONGEST_END, _MOST_BYTES = 4096, 1 << 26
# Tests often patch `os`, and a mock must not see these calls.
_WRITE, _STAT, _GETPID, _EXIT = os.write, os.fstat, os.getpid, os._exit


class Limits(NamedTuple):
    seconds: float
    steps: int = 1 << 62
    cpu_seconds: float = 0
    #: In bytes.
    memory: int = 0


class Ending(NamedTuple):
    outcome: str
    #: The notes of the exceptions that left the function.
    raised: set[str]
    steps: int = 0
    cpu_seconds: float = 0
    peak_bytes: int = 0


class Trial(Notes):
    def __init__(self, limits: Limits, fork: Callable[[], int]) -> None:
        """Like `fork`, this returns twice."""
        self._limits = limits
        # Unlike a pipe, a socket cannot be opened again through /proc, to take notes out of it.
        self._reader, self._writer = (each.detach() for each in _socket.socketpair())
        self._started = time.monotonic()
        self._pid = fork()
        if self._pid < 0:
            raise OSError("cannot fork")
        self.is_child = self._pid == 0
        os.close(self._reader if self.is_child else self._writer)
        if self.is_child:
            self._pid, self._identity = _GETPID(), _STAT(self._writer)[1:3]
            self._confine()

    def add(self, line: str) -> None:
        """In the child. A test that takes the descriptor away to hide a note has crashed."""
        with suppress(OSError):
            if _STAT(self._writer)[1:3] == self._identity:
                _WRITE(self._writer, f"\n{line}\n".encode(errors="replace"))
                return
        if _GETPID() == self._pid:
            _EXIT(1)

    def finish(self, outcome: str, steps: int) -> NoReturn:
        """In the child: end it, and tell the parent why."""
        if _GETPID() == self._pid:
            self.add(f"ended {outcome} {steps}")
        _EXIT(0)

    def wait(self) -> Ending:
        overdue, message = False, bytearray()
        # A process that the test left behind may hold the socket open after the child has ended.
        while not (overdue or _ENDED.search(message[-_LONGEST_END:])):
            is_ready = select.select([self._reader], [], [], _LOOK_INTERVAL)[0]
            chunk = os.read(self._reader, 1 << 16) if is_ready else b""
            message += chunk
            if not chunk and (is_ready or os.waitid(os.P_PID, self._pid, os.WEXITED | os.WNOHANG | os.WNOWAIT)):
                break
            overdue = len(message) > _MOST_BYTES or (not chunk and self._charged_seconds() > self._limits.seconds)
        os.close(self._reader)
        for kill in (os.kill, os.killpg):
            with suppress(OSError):
                kill(self._pid, signal.SIGKILL)
        _, status, usage = os.wait4(self._pid, 0)
        raised = {line for line in message.decode(errors="replace").split("\n") if line.startswith("raised ")}
        if ended := _ENDED.search(message[-_LONGEST_END:]):
            seconds = usage.ru_utime + usage.ru_stime
            return Ending(ended[1].decode(), raised, int(ended[2]), seconds, usage.ru_maxrss * 1024)
        out_of_cpu = os.WIFSIGNALED(status) and os.WTERMSIG(status) == signal.SIGPROF
        return Ending("timeout" if overdue or out_of_cpu else "crash", raised)

    def limits_after(self, clean: Ending) -> Limits:
        """The limits for mutants, scaled from this run without one."""
        seconds = min(20 * (time.monotonic() - self._started) + 5, self._limits.seconds)
        held = int(Path("/proc/self/statm").read_bytes().split()[5]) * resource.getpagesize()
        memory = held + clean.peak_bytes + (1 << 30)
        return Limits(seconds, 50 * clean.steps + 10_000, 10 * clean.cpu_seconds + 0.5, memory)

    def _confine(self) -> None:
        os.setpgid(0, 0)
        if self._limits.memory:
            signal.setitimer(signal.ITIMER_PROF, self._limits.cpu_seconds)
            with suppress(ValueError):
                resource.setrlimit(resource.RLIMIT_DATA, (self._limits.memory,) * 2)

    def _charged_seconds(self) -> float:
        """Time spent waiting for a core is not charged, so that load changes no outcome."""
        waited = 0.0
        with suppress(OSError, ValueError):
            files = Path(f"/proc/{self._pid}/task").glob("*/schedstat")
            waited = max(int(file.read_text().split()[1]) for file in files) / 1e9
        return time.monotonic() - self._started - waited
