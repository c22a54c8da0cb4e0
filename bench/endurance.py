"""Whether memory and disk stay flat while one `Judge` serves many distinct answers, as in training.

python -m bench.endurance [--lang php] [--calls 2000]
"""

import argparse
import importlib
import os
from pathlib import Path

from pytest_xrepotest import Judge, Outcome, load_tasks
from pytest_xrepotest.sandbox.docker.engine import connect
from tests.support.engine import containers_of

READINGS = 10
MIB = 1024 * 1024


def own_memory() -> int:
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def containers_use(pid: int) -> tuple[int, int, int]:
    """How many there are, the memory of their processes, and the bytes in their writable folders."""
    client, memory, disk = connect(), 0, 0
    containers = containers_of(pid)
    for container in containers:
        stats = client.stats(container, stream=False, one_shot=True)["memory_stats"]["stats"]
        memory += stats.get("anon", stats.get("rss", 0))
        # A test that is running can remove files under it.
        sizes = client.exec_start(
            client.exec_create(container, "du -sk /xrepotest /work /tmp /out", stderr=False)["Id"]
        )
        disk += 1024 * sum(int(line.split()[0]) for line in sizes.splitlines())
    return len(containers), memory, disk


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--lang", default="php")
    parser.add_argument("--calls", type=int, default=2000)
    arguments = parser.parse_args()
    tasks = load_tasks(lang=arguments.lang)
    vary = importlib.import_module(f"bench.baselines.{arguments.lang}").vary
    batch = arguments.calls // READINGS
    print("calls  own MiB  open files  containers  their MiB  their disk MiB")
    with Judge(sandbox="docker") as judge:
        for done in range(batch, arguments.calls + 1, batch):
            picked = ((tasks[number % len(tasks)], number) for number in range(done - batch, done))
            verdicts = judge.judge_many((task, vary(task.reference_answer, number)) for task, number in picked)
            assert all(verdict.outcome is Outcome.PASSED for verdict in verdicts)
            files = len(list(Path("/proc/self/fd").iterdir()))
            containers, memory, disk = containers_use(os.getpid())
            theirs = f"{containers:11} {memory / MIB:10.1f} {disk / MIB:15.1f}"
            print(f"{done:5} {own_memory() / MIB:8.1f} {files:11} {theirs}", flush=True)


if __name__ == "__main__":
    main()
