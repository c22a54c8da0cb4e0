"""What a test may use, and the clock that decides when its time is up."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass

MIB = 1024 * 1024
#: For each of the temp directory, the repository's new files and the report folder.
DISK_BYTES = 512 * MIB
#: Processes and threads together.
PROCESSES = 512
#: Kept of each end of a command's output.
LOG_END_BYTES = 32 * 1024
#: The largest report or source file that is read back.
READ_BYTES = 64 * MIB
#: Accepted from a driver in one run, and again from all the later connections together.
CHANNEL_BYTES = 32 * MIB
#: Folders that are large and not the repository's own. They are not copied for a test, and stay read-only.
DEPENDENCY_FOLDERS = (".git", "vendor", "node_modules", "target/debug", "target/release")

#: However loaded the machine, a command ends after this many times its limit.
_MOST_STRETCH = 10
_LOOK_INTERVAL = 1.0

#: Seconds on a core and seconds waiting for one, by thread.
ThreadTimes = Mapping[str, tuple[float, float]]


@dataclass(frozen=True)
class Limits:
    memory_mib: int
    build_timeout: float
    #: Every time limit is multiplied by this.
    stretch: float = 1


def parse_schedstat(line: str) -> tuple[float, float]:
    running, waiting = line.split()[:2]
    return int(running) / 1e9, int(waiting) / 1e9


def wait_fairly(
    limit: float,
    finishes_within: Callable[[float], bool],
    thread_times: Callable[[], ThreadTimes],
    excused: Callable[[], float] = float,
) -> tuple[float, bool]:
    """Wait for a command. Return the seconds that it is charged, and whether it ran out of them.

    Time spent waiting for a core is not charged, unless the command's own threads held the cores.
    Nor are the `excused` seconds, which the sandbox has spent on its own work so far.
    """
    started = time.monotonic()
    seen: dict[str, tuple[float, float]] = {}
    charged = waiting = 0.0
    while True:
        finished = finishes_within(max(0.02, min(_LOOK_INTERVAL, limit - charged)))
        if not finished:
            times = thread_times()
            # The waits of processes that run one after another add up, and those of threads side by side do not.
            waiting += max((queued - seen.get(name, (0, 0))[1] for name, (_, queued) in times.items()), default=0.0)
            seen.update(times)
        wall = max(0.0, time.monotonic() - started - excused())
        running = sum(on_core for on_core, _ in seen.values())
        charged = max(wall - waiting, min(wall, running))
        if finished:
            return charged, False
        if charged >= limit or wall >= _MOST_STRETCH * limit:
            return charged, True


def join_log(head: bytes, tail: bytes) -> str:
    """`tail` is the end of what followed `head`; one byte over the limit shows that more was there."""
    gap = b"\n[... output cut here ...]\n" if len(tail) > LOG_END_BYTES else b""
    return (head + gap + tail).decode(errors="replace")
