"""Our speed against XRepoTest's commands, in the same image and on the same cores. Run it on an idle machine."""

import argparse
import json
import math
import os
import shlex
import statistics
import sys
import tempfile
import time
from collections.abc import Collection, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from tabulate import tabulate

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from bench import floors
from bench.baseline import Baseline, Step
from bench.common import note, timed_pytest
from pytest_xrepotest import Judge, Task, load_tasks
from tests.support.cases import LANGUAGES, write_jsonl
from tests.support.rebuilding import mutants_of_task

CORES = len(os.sched_getaffinity(0))
#: The original allows minutes. A short limit keeps endless mutants from flattering us.
MUTANT_SECONDS = 10
MUTANTS_A_TASK = 2
CARGO_MUTANTS_STRIDE = 4


def varied(baseline: Baseline, task: Task, number: int) -> str:
    return baseline.commands.vary(task.reference_answer, 1000 * number + task.task_id)


def baseline_verdict_rate(baselines: list[Baseline], tasks: list[Task], rounds: int) -> float:
    """One container for each core runs every task's commands, all at once, after a round that warms its caches."""

    def steps(baseline: Baseline, number: int) -> list[Step]:
        return [(task, *baseline.commands.verdict(task, varied(baseline, task, number))) for task in tasks]

    def warm_up(baseline: Baseline) -> None:
        by_folder = {(step[0].repository, Path(step[0].file_path).parent): step for step in steps(baseline, 100)}
        baseline.time(by_folder.values())
        baseline.stage(step for number in range(rounds) for step in steps(baseline, 101 + number))

    with ThreadPoolExecutor(len(baselines)) as pool:
        list(pool.map(warm_up, baselines))
        # The sum of their rates, so that the baseline is not charged for a core that finishes early.
        return sum(rounds * len(tasks) / seconds for seconds in pool.map(Baseline.run_staged, baselines))


def warm_rate(baseline: Baseline, tasks: list[Task], answers: int, *, mutation: bool) -> float:
    """As a trainer meets it: the containers run, and have judged other answers to the same tasks."""

    def replies(numbers: range) -> list[tuple[Task, str]]:
        return [(task, varied(baseline, task, number)) for task in tasks for number in numbers]

    with Judge(sandbox="docker", mutation=mutation) as judge:
        judge.judge_many(replies(range(100, 100 + CORES)), workers=CORES)
        timed, started = replies(range(math.ceil(answers / len(tasks)))), time.perf_counter()
        verdicts = judge.judge_many(timed, workers=CORES)
        seconds = time.perf_counter() - started
    if wrong := [each for each in verdicts if each.outcome != "passed" or (each.mutation and each.mutation.note)]:
        sys.exit(f"a reference answer was not scored in full: {wrong[0].reason or wrong[0].mutation}")
    if len({each.test for each in verdicts}) < len(verdicts):
        sys.exit("some variations of an answer come to the same test")
    return len(verdicts) / seconds


def command_rate(baseline: Baseline, tasks: list[Task], answers: int, options: list[str], folder: Path) -> float:
    """The whole pytest command, which starts its workers and containers and prepares each repository."""
    samples = math.ceil(answers / len(tasks))
    rows = (
        {"task_id": task.task_id, "response": [varied(baseline, task, n) for n in range(samples)]} for task in tasks
    )
    replay = write_jsonl(folder / "answers.jsonl", rows)
    more = (f"--xrepotest-model=replay:{replay}", f"--xrepotest-samples={samples}", "--xrepotest-no-mutation")
    return samples * len(tasks) / timed_pytest(folder / "verdicts", *options, *more, f"-n{CORES}")


def mutation_ratios(baseline: Baseline, tasks: list[Task], options: list[str], folder: Path) -> dict[str, float]:
    """One worker against one container, by the time that mutation adds to a run of the reference answers."""
    reference = ("--xrepotest-model=reference", *options)
    without = timed_pytest(folder / "without", *reference, "--xrepotest-no-mutation")
    with_mutation = timed_pytest(folder / "with", *reference)
    (results,) = (folder / "with").rglob("detailed_results.jsonl")
    rows = map(json.loads, results.read_text().splitlines())
    fates = {row["task_id"]: {m["id"]: m["fate"] for m in row["verdicts"][0]["mutation"]["mutants"]} for row in rows}
    mutants, added = sum(map(len, fates.values())), with_mutation - without
    fast, slow = mutants / added, baseline_mutant_rate(baseline, tasks, fates)
    note(f"  {fast:.1f} mutants a second against {slow:.2f}; {mutants} took {without:.1f} s to {with_mutation:.1f} s")
    if not hasattr(baseline.commands, "FORKS"):
        return {"mutation_ratio": fast / slow}
    floor = floors.forked_mutants(baseline, tasks, fates)
    note(f"  bare forks take {floor:.1f} s, which would be a mutation_ratio of {mutants / floor / slow:.1f}")
    return {"mutation_ratio": fast / slow, "mutation_over_floor": added / floor}


def start_ratios(baseline: Baseline, task: Task, options: list[str], folder: Path) -> dict[str, float]:
    """The time from the command to its first verdict, against that to the first result of a trivial test.

    The answer is new each time. The cache is empty at first, and from then on knows the repository.
    """
    (folder / "subset.txt").write_text(f"{task.task_id}\n")
    more = ["--xrepotest-model=replay:one.jsonl", "--xrepotest-subset=subset.txt", "--xrepotest-cache=cache"]

    def times(number: int) -> tuple[float, float, float]:
        answer, out = varied(baseline, task, number), f"--xrepotest-out=out{number}"
        write_jsonl(folder / "one.jsonl", [{"task_id": task.task_id, "response": answer}])
        first = floors.first_result(folder, "-p", "xrepotest", *options, *more, "--xrepotest-no-mutation", out)
        return first, floors.bare_start(folder), floors.first_verdict(baseline, task, answer, folder)

    (cold, _, _), *later = map(times, range(6))
    first, bare, floor = map(statistics.median, zip(*later, strict=True))
    note(f"  first verdict {first:.2f} s, with an empty cache {cold:.2f}; pytest {bare:.2f}, the floor {floor:.2f}")
    return {"start_ratio": first / bare, "start_over_floor": first / floor}


def baseline_mutant_rate(baseline: Baseline, tasks: list[Task], viable: Mapping[int, Collection[str]]) -> float:
    if hasattr(baseline.commands, "cargo_mutants"):
        return cargo_mutants_rate(baseline, tasks[::CARGO_MUTANTS_STRIDE])
    steps = []
    for task in tasks:
        built = (mutant for mutant in mutants_of_task(task) if mutant.id in viable[task.task_id])
        for mutant in sorted(built, key=lambda each: each.id)[:MUTANTS_A_TASK]:
            files, commands = baseline.commands.mutant(task, task.reference_answer)
            files |= {task.path_in_repository: mutant.focal.source.decode(), "unmutated": task.file_content}
            restore = f"mv unmutated {shlex.quote(task.path_in_repository)}"
            steps.append((task, files, f"timeout -s KILL {MUTANT_SECONDS} sh -c {shlex.quote(commands)}; {restore}"))
    return len(steps) / baseline.time(steps)


def cargo_mutants_rate(baseline: Baseline, tasks: list[Task]) -> float:
    """Its mutants that do not build count too, and tasks for which it finds none are left out."""
    mutants = seconds = 0
    for task in tasks:
        files, commands = baseline.commands.cargo_mutants(task, task.reference_answer)
        commands = f"rm -rf mutants.out; {commands.replace('--timeout 900', f'--timeout {MUTANT_SECONDS}')}"
        taken = baseline.time([(task, files, commands)])
        report = baseline.shell(
            f"cat /repos/{task.repository}/mutants.out/mutants.out/outcomes.json 2>/dev/null || echo {{}}"
        )
        if found := json.loads(report).get("total_mutants"):
            mutants, seconds = mutants + found, seconds + taken
    return mutants / seconds


def measure(language: str, arguments: argparse.Namespace, folder: Path) -> dict[str, float]:
    tasks = load_tasks(arguments.tasks, repos=arguments.repos, lang=language)
    options = [f"--lang={language}", "--xrepotest-cache=off", "--xrepotest-sandbox=docker"]
    options += [
        f"--xrepotest-tasks={arguments.tasks}",
        *([f"--xrepotest-repos={arguments.repos}"] if arguments.repos else []),
    ]
    with ExitStack() as stack, ThreadPoolExecutor(CORES) as pool:
        baselines = list(pool.map(lambda _: stack.enter_context(Baseline(language, tasks)), range(CORES)))
        theirs, baseline = baseline_verdict_rate(baselines, tasks, arguments.baseline_rounds), baselines[0]
        rates = {"verdict_ratio": warm_rate(baseline, tasks, arguments.answers, mutation=False)}
        if not arguments.verdicts_only:
            rates["scored_ratio"] = warm_rate(baseline, tasks, arguments.answers // 3, mutation=True)
            rates["command_ratio"] = command_rate(baseline, tasks, arguments.answers, options, folder)
        ours = ", ".join(f"{rate:.2f} ({name.removesuffix('_ratio')})" for name, rate in rates.items())
        note(f"{language}: verdicts a second on {CORES} cores: {ours}, against {theirs:.2f}")
        ratios = {name: rate / theirs for name, rate in rates.items()}
        if not arguments.verdicts_only:
            # It rests on the difference of two times, so the machine's changing speed weighs twice.
            rounds = [
                mutation_ratios(baseline, tasks, options, folder / f"round{number}")
                for number in range(arguments.mutation_rounds)
            ]
            ratios |= {name: statistics.median(each[name] for each in rounds) for name in rounds[0]}
            if hasattr(baseline.commands, "mutant"):
                ratios |= start_ratios(baseline, tasks[0], options, folder)
    return {name: round(ratio, 2) for name, ratio in ratios.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lang", default=",".join(LANGUAGES))
    parser.add_argument("--tasks", type=os.path.abspath, help="a task file with reference answers")
    parser.add_argument("--repos", type=os.path.abspath, help="the folder with its repositories")
    parser.add_argument("--answers", type=int, default=200, help="distinct answers a language (default: 200)")
    parser.add_argument("--baseline-rounds", type=int, default=1, help="answers a task and core (default: 1)")
    parser.add_argument("--mutation-rounds", type=int, default=1, help="take the median of so many (default: 1)")
    parser.add_argument("--verdicts-only", action="store_true", help="measure nothing but verdict_ratio")
    parser.add_argument("--json", action="store_true")
    arguments = parser.parse_args()
    arguments.tasks = arguments.tasks or "starter"
    found = {}
    for language in arguments.lang.split(","):
        with tempfile.TemporaryDirectory() as folder:
            found[language] = measure(language, arguments, Path(folder))
    rows = [{"language": name, **ratios} for name, ratios in found.items()]
    print(json.dumps(found) if arguments.json else tabulate(rows, headers="keys"))
    note(f"verdict_ratio, geometric mean: {statistics.geometric_mean(each['verdict_ratio'] for each in rows):.2f}")


if __name__ == "__main__":
    main()
