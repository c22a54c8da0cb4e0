"""One forked run of the answer, and its limits."""

from __future__ import annotations

import marshal
import os
import resource
import select
import signal
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, NoReturn

_LOOK_INTERVAL = 0.25
# Tests often patch `os` and `time`, and a mock must not see these calls.
_WRITE, _GETPID, _EXIT, _CPU_SECONDS = os.write, os.getpid, os._exit, time.process_time


class Limits(NamedTuple):
    seconds: float
    steps: float = float("inf")
    cpu_seconds: float = 0
    #: The bytes that it may use on top of what it holds when it is forked.
    memory: int = 0


class Ending(NamedTuple):
    outcome: str
    wrote_files: bool = True
    steps: int = 0
    cpu_seconds: float = 0
    peak_bytes: int = 0


class Trial:
    def __init__(self, limits: Limits) -> None:
        """Like `fork`, this returns twice."""
        self._limits = limits
        self._reader, self._writer = os.pipe()
        self._started = time.monotonic()
        self.steps = 0
        self.wrote_files = False
        self._pid = os.fork()
        self.is_child = self._pid == 0
        os.close(self._reader if self.is_child else self._writer)
        if self.is_child:
            self._pid = _GETPID()
            self._confine()

    def step(self) -> None:
        self.steps += 1
        if self.steps > self._limits.steps:
            self.finish("timeout")

    def finish(self, outcome: str) -> NoReturn:
        """In the child: end it, and tell the parent why."""
        if _GETPID() == self._pid:
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
            _WRITE(self._writer, marshal.dumps((outcome, self.wrote_files, self.steps, _CPU_SECONDS(), peak)))
        _EXIT(0)

    def wait(self) -> Ending:
        overdue = False
        # A process that the test left behind may hold the pipe open after the child has ended.
        while not (ready := select.select([self._reader], [], [], _LOOK_INTERVAL)[0]):
            overdue = self._charged_seconds() > self._limits.seconds
            if overdue or os.waitid(os.P_PID, self._pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
                break
        message = os.read(self._reader, 4096) if ready else b""
        os.close(self._reader)
        with suppress(OSError):
            os.killpg(self._pid, signal.SIGKILL)
        status = os.waitpid(self._pid, 0)[1]
        with suppress(EOFError, ValueError, TypeError):
            return Ending(*marshal.loads(message))
        out_of_cpu = os.WIFSIGNALED(status) and os.WTERMSIG(status) == signal.SIGPROF
        return Ending("timeout" if overdue or out_of_cpu else "crash")

    def limits_after(self, clean: Ending) -> Limits:
        """The limits for mutants, scaled from this run without one."""
        seconds = min(20 * (time.monotonic() - self._started) + 5, self._limits.seconds)
        return Limits(seconds, 50 * clean.steps + 10_000, 10 * clean.cpu_seconds + 0.5, clean.peak_bytes + (1 << 30))

    def _confine(self) -> None:
        os.setpgid(0, 0)
        if self._limits.memory:
            signal.signal(signal.SIGPROF, signal.SIG_DFL)
            signal.setitimer(signal.ITIMER_PROF, self._limits.cpu_seconds)
            held = int(Path("/proc/self/statm").read_bytes().split()[5]) * resource.getpagesize()
            with suppress(ValueError):
                resource.setrlimit(resource.RLIMIT_DATA, (held + self._limits.memory,) * 2)

    def _charged_seconds(self) -> float:
        """Time spent waiting for a core is not charged, so that load changes no outcome."""
        waited = 0.0
        with suppress(OSError, ValueError):
            files = Path(f"/proc/{self._pid}/task").glob("*/schedstat")
            waited = max(int(file.read_text().split()[1]) for file in files) / 1e9
        return time.monotonic() - self._started - waited
