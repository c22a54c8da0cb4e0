"""Runs the repository's own tests, and reports how each ended and which functions it entered."""

from __future__ import annotations

import gzip
import json
import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from . import children, processes
from .channel import FileNotes
from .job import Job
from .outcomes import Tally
from .watching import Credit, watch_repository

_WORST_LAST = ("skipped", "passed", "failed")


def main(job: Job) -> None:
    notes = FileNotes(f"{job.report}.notes")
    notes.add("")
    status = processes.wait(processes.start(partial(_test, job, notes)), job.timeout)
    with open(notes.path, encoding="utf-8", errors="replace") as lines:  # noqa: PTH123
        tests = _gathered(lines)
    Path(job.report).write_bytes(gzip.compress(json.dumps(tests, default=sorted).encode(), 1))
    os._exit(status)


def _test(job: Job, notes: FileNotes) -> int:
    job.enter()
    import pytest

    from .session import Phases, file_of, function_of, run_pytest

    credit, tally = Credit(), Tally()
    calls = watch_repository(job.repository, credit, notes)
    children.invite(job, "repository", notes.path)

    class Recorder:
        @pytest.hookimpl(hookwrapper=True, tryfirst=True)
        def pytest_runtest_protocol(self, item: pytest.Item) -> Iterator[None]:
            credit.test_file = file_of(item)
            notes.add(f"test {_name_of(item, function_of(item))} {credit.test_file[len(job.repository) + 1 :]}")
            calls.start_over()
            yield
            notes.add(f"ended {tally.outcome_of(item.nodeid)} ")

    options = ("--continue-on-collection-errors", *(f"--ignore={folder}" for folder in job.left_out))
    return run_pytest(job, Recorder(), tally, Phases(credit), options=options)


def _name_of(item: Any, function: Any) -> str:
    """That of its definition, which its parameters and the classes that inherit it share."""
    name = getattr(function, "__qualname__", "<")
    if "<" not in name and getattr(function, "__module__", None) == item.module.__name__:
        return name
    own = getattr(item, "originalname", None) or item.name
    owner = next((each for each in getattr(item.cls, "__mro__", ()) if own in vars(each)), None)
    return "".join((f"{owner.__qualname__}.{own}" if owner else own).split())


def _gathered(lines: Iterator[str]) -> list[dict[str, Any]]:
    tests: dict[tuple[str, str], dict[str, Any]] = {}
    current: dict[str, Any] | None = None
    for line in lines:
        kind, word, path, *_ = *line.rstrip("\n").split(" ", 2), "", ""
        if kind == "test":
            current = tests.setdefault((path, word), {"file": path, "name": word, "status": "skipped", "lines": {}})
        elif current and kind == "entered" and word.isdigit():
            current["lines"].setdefault(os.path.normpath(path), set()).add(int(word))
        elif current and kind == "ended":
            current["status"] = max(current["status"], word if word in _WORST_LAST else "failed", key=_WORST_LAST.index)
            current = None
    if current:
        current["status"] = "failed"
    return list(tests.values())
