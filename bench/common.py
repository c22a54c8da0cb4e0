"""What the benchmarks share: the real `pytest` command under a clock."""

import json
import subprocess
import sys
import time
from pathlib import Path

from tests.support.project import clean_environment


def note(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def timed_pytest(folder: Path, *arguments: str, expect: int = 0, **variables: str) -> float:
    """Seconds of wall time, start-up included. A run that ends otherwise than expected measures nothing."""
    folder.mkdir(parents=True, exist_ok=True)
    command = [sys.executable, "-m", "pytest", "-q", *arguments]
    started = time.perf_counter()
    done = subprocess.run(command, cwd=folder, env=clean_environment(**variables), capture_output=True, text=True)
    seconds = time.perf_counter() - started
    if done.returncode != expect:
        sys.exit(f"pytest {' '.join(arguments)} ended with {done.returncode}:\n{(done.stdout + done.stderr)[-3000:]}")
    return seconds


def summary_in(folder: Path) -> dict:
    (file,) = (folder / "data/results").rglob("summary.json")
    return json.loads(file.read_text())
