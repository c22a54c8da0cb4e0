"""The processor time of a warm verdict and of a mutant, beside the baseline's. Other load changes it little.

python -m bench.cost --lang php [--every 4] [--answers 3] [--baseline]
"""

import argparse
import importlib
import os
import time
from collections.abc import Callable
from pathlib import Path

from bench.baseline import Baseline
from pytest_xrepotest import Judge, load_tasks
from pytest_xrepotest.sandbox import owners
from pytest_xrepotest.sandbox.docker.engine import connect


def container_seconds(container: str) -> float:
    """From the control group, so the engine must run on this machine."""
    first = Path(f"/sys/fs/cgroup/cpuacct/docker/{container}/cpuacct.usage")
    if first.exists():
        return int(first.read_text()) / 1e9
    return int(Path(f"/sys/fs/cgroup/system.slice/docker-{container}.scope/cpu.stat").read_text().split()[1]) / 1e6


def own_containers() -> list[str]:
    return [each["Id"] for each in connect().containers() if owners.current() in each["Labels"].values()]


def spent(work: Callable[[], object], containers: list[str]) -> tuple[float, float]:
    """Milliseconds in this process, and in the containers."""
    inside, host = sum(map(container_seconds, containers)), time.process_time()
    work()
    host = time.process_time() - host
    return 1000 * host, 1000 * (sum(map(container_seconds, containers)) - inside)


def ours(language: str, tasks: list, answers: int, mutation: bool) -> tuple[float, float, float]:
    """The host's and the containers' milliseconds for a verdict, and its number of mutants."""
    vary = importlib.import_module(f"bench.baselines.{language}").vary
    host = inside = mutants = 0.0
    with Judge(sandbox="docker", mutation=mutation) as judge:
        for task in tasks:
            first = judge.judge(task, task.reference_answer)
            assert first.outcome == "passed", (task.task_id, first.reason, first.log)
            assert not (first.mutation and first.mutation.note), (task.task_id, first.mutation.note)
            replies = [(task, vary(task.reference_answer, os.getpid() * 100 + number)) for number in range(answers)]
            here, there = spent(lambda replies=replies: judge.judge_many(replies, workers=1), own_containers())
            host, inside = host + here / answers, inside + there / answers
            mutants += len(first.mutation.mutants) if first.mutation else 0
    return host / len(tasks), inside / len(tasks), mutants / len(tasks)


def theirs(language: str, tasks: list) -> tuple[float, float]:
    """The milliseconds of the baseline's verdict, and of its run of a mutant that survives."""
    with Baseline(language, tasks) as baseline:
        commands = baseline.commands

        def each_task(step: Callable, number: int) -> float:
            steps = [(task, *step(task, commands.vary(task.reference_answer, number))) for task in tasks]
            return spent(lambda: baseline.time(steps), [baseline.container])[1] / len(tasks)

        each_task(commands.verdict, 1)
        return each_task(commands.verdict, 2), each_task(getattr(commands, "mutant", commands.verdict), 3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--lang", required=True)
    parser.add_argument("--every", type=int, default=4, help="take every n-th starter task (default: 4)")
    parser.add_argument("--answers", type=int, default=3, help="timed answers a task (default: 3)")
    parser.add_argument("--baseline", action="store_true", help="measure the baseline instead")
    parser.add_argument("--no-mutation", action="store_true")
    arguments = parser.parse_args()
    language, tasks = arguments.lang, load_tasks(lang=arguments.lang)[:: arguments.every]
    if arguments.baseline:
        print("baseline: verdict {:.0f} ms, one plain run {:.0f} ms".format(*theirs(language, tasks)))
        return
    host, inside, _ = ours(language, tasks, arguments.answers, mutation=False)
    print(f"verdict: {host + inside:.0f} ms, of which {host:.0f} on the host", flush=True)
    if not arguments.no_mutation:
        here, there, mutants = ours(language, tasks, arguments.answers, mutation=True)
        each = (here + there - host - inside) / mutants
        print(f"scored: {here + there:.0f} ms, of which {here:.0f} on the host; {mutants:.1f} mutants at {each:.1f} ms")


if __name__ == "__main__":
    main()
