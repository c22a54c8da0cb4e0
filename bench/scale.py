"""Collection time and memory on a generated task set of the official size, and on one ten times larger.

python -m bench.scale
"""

import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from bench.common import note, timed_pytest
from pytest_xrepotest.tasks import official
from tests.support.project import clean_environment

#: The official suite's counts for Rust and Ruby. The other three share the rest, whose split is not published.
TASKS = {"go": 679, "julia": 679, "php": 678, "ruby": 675, "rust": 931}
BASE_BYTES, RETRIEVAL_BYTES = 105e6, 50e6
TASKS_A_FILE, WINDOWS = 2, 20
REPEATS = 5
PARSE_ONCE = """
import json, sys, time
started = time.perf_counter()
records = [json.loads(line) for name in sys.argv[1:] for line in open(name, encoding="utf-8")]
print(time.perf_counter() - started)
"""
PEAK_MEMORY = """
import os

def pytest_unconfigure():
    with open("peak-" + os.environ.get("PYTEST_XDIST_WORKER", "controller"), "w") as file:
        peak = next(line for line in open("/proc/self/status") if line.startswith("VmHWM"))
        file.write(peak.split()[1])
"""


def filler(size: float, seed: str) -> str:
    """Like source code: short lines, quotes, tabs, and now and then a character outside ASCII."""
    line = f'\t# {seed}: total = rate("net", items[{random.Random(seed).randrange(99)}])\n'
    return line * int(size / (len(line) + 4)) + "# größer\n" * (random.Random(seed).random() < 0.2)


def generate(checkout: Path, counts: dict[str, int]) -> list[Path]:
    """The files go where XRepoTest keeps them, so the official suite's own code loads them."""
    (checkout / "src/experiments/evaluation").mkdir(parents=True)
    base_folder, rag_folder = checkout / "src/xrepotest/environments/xrepotest", checkout / "data/enriched/rag"
    base_folder.mkdir(parents=True)
    rag_folder.mkdir(parents=True)
    record_bytes = BASE_BYTES / sum(TASKS.values())
    for language, count in counts.items():
        window_bytes = (RETRIEVAL_BYTES / TASKS[language] - record_bytes) / WINDOWS
        with (
            (base_folder / Path(official.base_file(language)).name).open("w") as base,
            (rag_folder / Path(official.rag_file(language, 50, "bm25")).name).open("w") as retrieval,
        ):
            for task_id in range(count):
                record = task_record(language, task_id, record_bytes)
                windows = [{"context": filler(window_bytes, f"{task_id}-{rank}")} for rank in range(WINDOWS)]
                print(json.dumps(record), file=base)
                print(json.dumps({**record, "retrieved_contexts_bm25": windows}), file=retrieval)
    return sorted(base_folder.iterdir())


def task_record(language: str, task_id: int, size: float) -> dict:
    """All in Ruby's syntax: only Ruby's tasks are judged, and listing a task does not parse it."""
    first = task_id - task_id % TASKS_A_FILE
    functions = {
        number: f"def add_{number}(value)\n  value + {number}\nend" for number in range(first, first + TASKS_A_FILE)
    }
    return {
        "task_id": task_id,
        "function_name": f"add_{task_id}",
        "file_path": f"sums/lib/file_{first}.rb",
        "focal_code": functions[task_id],
        "file_content": "\n".join([*functions.values(), filler(size - 400, f"{language}{first}")]),
        "language": language,
        "function_component": {"name": f"add_{task_id}", "signature": "", "start_line": 1, "end_line": 3},
        "metadata": {"class_name": "", "class_signature": ""},
    }


def lay_out_ruby_repository(checkout: Path, base_file: Path) -> None:
    (checkout / "repos/sums/lib").mkdir(parents=True)
    with base_file.open() as records:
        for record in map(json.loads, records):
            functions = record["file_content"].partition("\t#")[0]
            (checkout / "repos" / record["file_path"]).write_text(functions)


def peaks_in(checkout: Path) -> dict[str, float]:
    return {file.name.removeprefix("peak-"): int(file.read_text()) / 1000 for file in sorted(checkout.glob("peak-*"))}


def measure(checkout: Path, scale: int) -> float:
    files = generate(checkout, {language: count * scale for language, count in TASKS.items()})
    lay_out_ruby_repository(checkout, next(file for file in files if file.name.startswith("ruby")))
    usual = (
        "--xrepotest-model=empty",
        "--xrepotest-tasks=official",
        "--xrepotest-repos=repos",
        "--xrepotest-cache=off",
    )
    listing = ("--collect-only", "-q", "-q")
    parse, empty, whole = [], [], []
    for _ in range(REPEATS):
        parse.append(
            float(subprocess.check_output([sys.executable, "-c", PARSE_ONCE, *files], env=clean_environment()))
        )
        empty.append(timed_pytest(checkout, "--xrepotest-model=empty", "--xrepotest-limit=1", "--lang=go", *listing))
        whole.append(timed_pytest(checkout, *usual, *listing))
    parsing, collecting = statistics.median(parse), statistics.median(whole) - statistics.median(empty)
    size = sum(file.stat().st_size for file in files) / 1e6
    count = sum(TASKS.values()) * scale
    print(f"{count} tasks, {size:.0f} MB: parsing once {parsing:.2f} s, collection {collecting:.2f} s")
    print(f"  {collecting / parsing:.2f}x, after {statistics.median(empty):.2f} s of start-up that any suite takes")

    (checkout / "conftest.py").write_text(PEAK_MEMORY)
    started = time.perf_counter()
    timed_pytest(checkout, *usual, "-n2", "--xrepotest-mode=rag_bm25", "-k", "ruby", "--tb=no", expect=1)
    peaks = peaks_in(checkout)
    print(f"  Ruby's tasks with retrieval and no model, {time.perf_counter() - started:.1f} s; peak MB:", peaks)
    return collecting


def main() -> None:
    seconds = []
    for scale in (1, 10):
        note(f"generating {scale} times the official size")
        with tempfile.TemporaryDirectory() as scratch:
            seconds.append(measure(Path(scratch), scale))
    print(f"ten times the tasks take {seconds[1] / seconds[0]:.1f} times as long to collect")


if __name__ == "__main__":
    main()
