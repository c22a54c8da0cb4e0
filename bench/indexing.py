"""Crawling and indexing a generated tree of a million lines, and BM25 lookups against judging the same tasks."""

import argparse
import json
import os
import random
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from bench.common import note
from pytest_xrepotest import Judge, Outcome, build_prompt, load_tasks
from pytest_xrepotest.cli import main as xrepotest

FUNCTIONS_A_FILE, LINES_A_FUNCTION = 25, 16
LOOKUPS, JUDGED = 1000, 50
SHAPES = (
    "    {0} = {1}({2}, {3}) + {4}",
    "    {0} = [{1} for {1} in {2} if {1} != {4}]",
    "    {0} = {1}.{2}({3}) or {4}",
    "    # {0} {1} {2} of the {3}",
)


def write_tree(folder: Path, lines: int) -> None:
    """Names follow a power law, as in real code, so that the vocabulary grows with the tree."""
    draw = random.Random(0)

    def function(name: str) -> str:
        words = ([f"n{int(draw.paretovariate(0.25))}"[:9] for _ in range(4)] for _ in range(LINES_A_FUNCTION - 4))
        body = "\n".join(draw.choice(SHAPES).format(*each, draw.randrange(99)) for each in words)
        return f"def {name}(value):\n    if value == 0: return 0\n{body}\n    return value\n\n"

    for number in range(lines // (FUNCTIONS_A_FILE * LINES_A_FUNCTION)):
        file = folder / f"part_{number // 50}/file_{number}.py"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("".join(function(f"work_{number}_{at}") for at in range(FUNCTIONS_A_FILE)))


def crawl(folder: Path) -> dict[str, float]:
    started = time.perf_counter()
    assert xrepotest(["crawl", str(folder / "tree"), "--output", str(folder / "tasks.jsonl")]) == 0
    return {"seconds": time.perf_counter() - started}


def index(folder: Path) -> dict[str, float]:
    first, *tasks = load_tasks(folder / "sample.jsonl")
    started = time.perf_counter()
    build_prompt(first, "rag_bm25")
    build_prompt(first, "sliced")
    indexed = time.perf_counter()
    for task in tasks:
        assert "Excerpt 20" in build_prompt(task, "rag_bm25").user
    return {"seconds": indexed - started, "lookup_seconds": (time.perf_counter() - indexed) / len(tasks)}


def judge(folder: Path) -> dict[str, float]:
    def answer(task: object) -> tuple[object, str]:
        module = task.path_in_repository.removesuffix(".py").replace("/", ".")
        return task, f"import {module}\n\ndef test_zero():\n    assert {module}.{task.function_name}(0) == 0"

    replies = list(map(answer, load_tasks(folder / "sample.jsonl")[:JUDGED]))
    with Judge(sandbox="docker") as judging:
        judging.judge_many(replies[:4], workers=2)
        started = time.perf_counter()
        assert {verdict.outcome for verdict in judging.judge_many(replies, workers=2)} == {Outcome.PASSED}
        return {"seconds": (time.perf_counter() - started) / len(replies)}


def in_own_process(step: str, folder: Path) -> dict[str, float]:
    """So that each step's peak memory is its own."""
    environment = {**os.environ, "XREPOTEST_HOME": str(folder / "home")}
    command = [sys.executable, __file__, "--step", step, "--folder", str(folder)]
    done = subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True, check=True)
    return json.loads(done.stdout.splitlines()[-1])


def measure(lines: int, lookups: int, folder: Path) -> dict[str, dict[str, float]]:
    write_tree(folder / "tree", lines)
    found = {"crawl": in_own_process("crawl", folder)}
    stride = lines // LINES_A_FUNCTION // (lookups + 1)
    with (folder / "tasks.jsonl").open() as every:
        sample = [line for number, line in enumerate(every) if number % stride == 0][: lookups + 1]
    (folder / "sample.jsonl").write_text("".join(sample))
    found["index"] = in_own_process("index", folder)
    for step, each in found.items():
        note(f"{lines:,} lines: {step} {each['seconds']:.1f} s, {each['megabytes']:.0f} MB")
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lines", type=int, default=1_000_000)
    parser.add_argument("--step", help=argparse.SUPPRESS)
    parser.add_argument("--folder", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.step:
        found = {"crawl": crawl, "index": index, "judge": judge}[arguments.step](arguments.folder)
        print(json.dumps({**found, "megabytes": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024}))
        return
    with tempfile.TemporaryDirectory() as small, tempfile.TemporaryDirectory() as large:
        quarter, whole = measure(arguments.lines // 4, 1, Path(small)), measure(arguments.lines, LOOKUPS, Path(large))
        verdict = in_own_process("judge", Path(large))["seconds"]
    for step in whole:
        print(f"{step}: four times the lines take {whole[step]['seconds'] / quarter[step]['seconds']:.2f}x the time")
    lookup = whole["index"]["lookup_seconds"]
    print(f"a lookup takes {lookup * 1000:.0f} ms, {lookup / verdict:.2f}x of a verdict on two workers")


if __name__ == "__main__":
    main()
