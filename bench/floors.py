"""What no harness can do without, measured with none of our code, for the aims that we miss."""

import json
import statistics
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from itertools import groupby
from pathlib import Path

from bench.baseline import Baseline
from pytest_xrepotest import Task
from tests.support.project import clean_environment
from tests.support.rebuilding import mutants_of_task

_TRIVIAL = "def test_trivial(): pass\n"
_REACHES_THE_ENGINE = "import docker\n\ndef test_engine(): assert docker.from_env().ping()\n"


def first_result(folder: Path, *arguments: str) -> float:
    """The seconds to the first test that passes. Whatever other plugins are installed would slow a bare start."""
    command = [sys.executable, "-u", "-m", "pytest", "-v", "-p", "xdist", *arguments]
    variables, started = clean_environment(PYTEST_DISABLE_PLUGIN_AUTOLOAD="1"), time.perf_counter()
    with subprocess.Popen(command, cwd=folder, env=variables, stdout=subprocess.PIPE, text=True) as process:
        times = [time.perf_counter() - started for line in process.stdout if " PASSED" in line]
    return times[0]


def bare_start(folder: Path, test: str = _TRIVIAL) -> float:
    (folder / "test_bare.py").write_text(test)
    return first_result(folder, "test_bare.py")


def first_verdict(baseline: Baseline, task: Task, answer: str, folder: Path) -> float:
    """A pytest that reaches the engine, a container's start, and a first plain run there, with all else ready."""
    with Baseline(task.language, []) as empty:
        container = empty.seconds_to_start
    baseline.stage([(task, *baseline.commands.mutant(task, answer))])
    baseline.restart()
    return baseline.run_staged() + container + bare_start(folder, _REACHES_THE_ENGINE)


def forked_mutants(baseline: Baseline, tasks: Sequence[Task], fates: Mapping[int, Mapping[str, str]]) -> float:
    """The seconds for all mutants. Those that never end or are not reached count as taking none."""
    seconds = 0.0
    for _, group in groupby(tasks, lambda task: task.repository):
        files, folders, kills = {}, [], 0
        for task in group:
            folders.append(folder := f".floor/{task.task_id}")
            files |= {f"{folder}/test.php": task.reference_answer, f"{folder}/focal": task.path_in_repository}
            for mutant in mutants_of_task(task):
                if (fate := fates[task.task_id].get(mutant.id)) in ("assertion", "crash", "survived"):
                    files[f"{folder}/mutants/{mutant.id}.php"] = mutant.focal.source.decode()
                    kills += fate != "survived"
        rounds = []
        for _ in range(3):
            baseline.time([(task, files, f"{baseline.commands.FORKS} {' '.join(folders)}")])
            rounds.append(json.loads(baseline.shell("cat /tmp/floor.json && rm /tmp/floor.json")))
        if rounds[0]["kills"] != kills:
            sys.exit(f"the floor kills {rounds[0]['kills']} mutants of {task.repository}, and we kill {kills}")
        seconds += statistics.median(each["seconds"] for each in rounds)
    return seconds
