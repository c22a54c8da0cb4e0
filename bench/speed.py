"""Verdicts and mutants a second, against XRepoTest's commands in the same image. Run it on an idle machine."""

import argparse
import json
import math
import shlex
import statistics
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from bench.baseline import Baseline, Step
from bench.common import note, summary_in, timed_pytest
from pytest_xrepotest import Task, load_tasks
from tests.support.cases import LANGUAGES, write_jsonl
from tests.support.rebuilding import mutants_of_task

#: The original allows minutes. A short limit keeps endless mutants from flattering us.
MUTANT_SECONDS = 10
MUTANTS_A_TASK = 2
CARGO_MUTANTS_STRIDE = 4


def varied(baseline: Baseline, task: Task, number: int) -> str:
    return baseline.commands.vary(task.reference_answer, 1000 * number + task.task_id)


def baseline_verdict_rate(baseline: Baseline, tasks: list[Task], rounds: int) -> float:
    def one_round(number: int) -> list[Step]:
        return [(task, *baseline.commands.verdict(task, varied(baseline, task, number))) for task in tasks]

    warm_up = one_round(100)
    baseline.time({(task.repository, Path(task.file_path).parent): (task, *rest) for task, *rest in warm_up}.values())
    steps = [step for number in range(rounds) for step in one_round(101 + number)]
    return len(steps) / baseline.time(steps)


def our_verdict_rate(baseline: Baseline, tasks: list[Task], answers: int, folder: Path) -> float:
    samples = math.ceil(answers / len(tasks))
    rows = (
        {"task_id": task.task_id, "response": [varied(baseline, task, n) for n in range(samples)]} for task in tasks
    )
    replay = write_jsonl(folder / "answers.jsonl", rows)
    options = (f"--xrepotest-model=replay:{replay}", f"--xrepotest-samples={samples}", "-n2")
    return samples * len(tasks) / timed_pytest(folder / "verdicts", *usual_options(tasks), *options)


def baseline_mutant_rate(baseline: Baseline, tasks: list[Task], folder: Path) -> float:
    if hasattr(baseline.commands, "cargo_mutants"):
        return cargo_mutants_rate(baseline, tasks[::CARGO_MUTANTS_STRIDE])
    (results,) = (folder / "with").rglob("detailed_results.jsonl")
    rows = map(json.loads, results.read_text().splitlines())
    viable = {row["task_id"]: {each["id"] for each in row["verdicts"][0]["mutation"]["mutants"]} for row in rows}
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


def usual_options(tasks: list[Task]) -> tuple[str, ...]:
    return f"--lang={tasks[0].language}", "--xrepotest-cache=off", "--xrepotest-sandbox=docker"


def measure(language: str, arguments: argparse.Namespace, folder: Path) -> dict[str, float]:
    tasks = load_tasks(lang=language)
    with Baseline(language, tasks) as baseline:
        theirs = baseline_verdict_rate(baseline, tasks, arguments.baseline_rounds)
        ours = our_verdict_rate(baseline, tasks, arguments.answers, folder)
        note(f"{language}: {ours:.2f} verdicts a second against {theirs:.2f}")
        reference = ("--xrepotest-model=reference", *usual_options(tasks))
        without = timed_pytest(folder / "without", *reference)
        with_mutation = timed_pytest(folder / "with", *reference, "--xrepotest-mutation")
        mutants = summary_in(folder / "with")["mutation_testing"]["total_mutants_count"]
        fast, slow = mutants / (with_mutation - without), baseline_mutant_rate(baseline, tasks, folder)
        note(f"{language}: {fast:.2f} mutants a second against {slow:.2f}; {mutants} mutants took the run")
        note(f"{language}: from {without:.1f} s to {with_mutation:.1f} s")
    return {"verdict_ratio": ours / theirs, "mutation_ratio": fast / slow, "without": without, "with": with_mutation}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lang", default=",".join(LANGUAGES))
    parser.add_argument("--answers", type=int, default=200, help="distinct answers a language (default: 200)")
    parser.add_argument("--baseline-rounds", type=int, default=2, help="answers a task for the baseline (default: 2)")
    parser.add_argument("--json", action="store_true")
    arguments = parser.parse_args()
    found = {}
    for language in arguments.lang.split(","):
        with tempfile.TemporaryDirectory() as folder:
            found[language] = measure(language, arguments, Path(folder))
    ratios = {
        name: {key: round(each[key], 2) for key in ("verdict_ratio", "mutation_ratio")} for name, each in found.items()
    }
    table = (
        f"{name:6} verdicts {each['verdict_ratio']}x, mutants {each['mutation_ratio']}x"
        for name, each in ratios.items()
    )
    print(json.dumps(ratios) if arguments.json else "\n".join(table))
    note(
        f"verdicts, geometric mean: {statistics.geometric_mean(each['verdict_ratio'] for each in found.values()):.2f}x"
    )
    overhead = sum(each["with"] for each in found.values()) / sum(each["without"] for each in found.values())
    note(f"the starter run with mutation, against without: {overhead:.2f}x")


if __name__ == "__main__":
    main()
