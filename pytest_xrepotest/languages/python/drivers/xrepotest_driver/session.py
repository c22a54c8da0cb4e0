"""Runs pytest on the answer alone: without the repository's settings, plugins, conftests or tests."""

from __future__ import annotations

import inspect
import os
from pathlib import Path

import pytest

from .job import Job

_LEFT_OUT = ("cacheprovider", "doctest", "junitxml", "pastebin", "stepwise", "faulthandler")


class OwnTests:
    """An answer can import or inherit the repository's tests. They never run."""

    def __init__(self, answer: str) -> None:
        self._answer = answer

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        items[:] = [item for item in items if self._is_own(getattr(item, "function", None))]

    def _is_own(self, function: object) -> bool:
        if not callable(function):
            return False
        function = inspect.unwrap(getattr(getattr(function, "hypothesis", None), "inner_test", function))
        code = getattr(function, "__code__", None)
        # A decorator without `functools.wraps` leaves only its own wrapper to see.
        return code is None or code.co_filename == self._answer or not code.co_name.startswith("test")


def run_pytest(job: Job, *plugins: object) -> int:
    root = Path(job.answer).parent
    arguments = [
        *(f"--config-file={os.devnull}", f"--rootdir={root}", f"--confcutdir={root}", "--noconftest"),
        *("--import-mode=importlib", "--capture=no", "--quiet", "--tb=short", "--color=no", "--disable-warnings"),
        *(f"-pno:{name}" for name in _LEFT_OUT),
        job.answer,
    ]
    os.environ.pop("PYTEST_ADDOPTS", None)
    return int(pytest.main(arguments, [OwnTests(job.answer), *plugins]))
