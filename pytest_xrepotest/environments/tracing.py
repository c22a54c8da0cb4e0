"""Finds the tests of a repository that reach each of its functions."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial
from typing import NamedTuple

from pydantic import BaseModel

from pytest_xrepotest.environments.focal import locate
from pytest_xrepotest.environments.pool import Environments
from pytest_xrepotest.errors import HarnessError, Unrunnable, UsageError
from pytest_xrepotest.protocols import Cache, Files, Language, Status, TracedTest, Tracer
from pytest_xrepotest.records import Task
from pytest_xrepotest.sandbox.once import OncePerKey
from pytest_xrepotest.sandbox.progress import Progress, heartbeat
from pytest_xrepotest.store.digests import digest


class OwnTest(NamedTuple):
    file: str
    name: str
    status: Status


class Trace(BaseModel):
    """One run of a repository's tests with its native tool."""

    tests: list[OwnTest] = []
    #: By a function's file and first line, the positions of the tests that entered it.
    entered: dict[str, dict[int, list[int]]] = {}


def tracer_of(language: Language) -> Tracer | None:
    return language.own_tests.tracer if language.own_tests else None


class Traces:
    """Runs each repository's tests once. Safe across threads."""

    def __init__(
        self, environments: Environments, cache: Cache, version: str, timeout: float, progress: Progress
    ) -> None:
        self._environments = environments
        self._cache = cache
        self._version = version
        self._timeout = timeout
        self._progress = progress
        self._known = OncePerKey[Trace | str]()

    def of(self, language: Language, task: Task) -> Trace:
        """Raise `Unrunnable` if the repository's tests cannot run at all."""
        key = digest(self._version, self._environments.identity(language, task))
        known = self._known.get(key, partial(self._trace, language, task, key))
        if isinstance(known, str):
            raise Unrunnable(known)
        return known

    def reaching(self, language: Language, task: Task) -> list[OwnTest]:
        trace = self.of(language, task)
        with self._environments.files(language, task) as files:
            focal = locate(language, task, files.get(task.path_in_repository))
        return [trace.tests[at] for at in trace.entered.get(focal.path, {}).get(focal.function.start_line, ())]

    def excerpts(self, language: Language, task: Task, tests: Iterable[OwnTest]) -> dict[str, str]:
        """The code of just these tests, by their file. Files with more of them come first."""
        names: dict[str, list[str]] = defaultdict(list)
        for test in tests:
            names[test.file].append(test.name)
        with self._environments.files(language, task) as files:
            ordered = sorted(names, key=lambda file: (-len(names[file]), file))
            return {file: _demand_tracer(language).excerpt(files, file, names[file]) for file in ordered}

    def _trace(self, language: Language, task: Task, key: str) -> Trace | str:
        """The trace, or why there is none."""
        if kept := self._cache.get("traces", key):
            return Trace.model_validate_json(kept)
        tracer = _demand_tracer(language)
        with self._environments.whole(language, task) as (sandbox, files):
            self._progress(f"running the tests of {task.repository}, to see which functions they reach")
            try:
                with heartbeat(f"running the tests of {task.repository}"):
                    tests = tracer.trace(sandbox, files, self._timeout)
            except HarnessError as error:
                if error.transient:
                    raise
                return f"the tests of {task.repository} cannot run: {error}"
            trace = _indexed(language, files, tests)
        self._cache.put("traces", key, trace.model_dump_json())
        return trace


def _demand_tracer(language: Language) -> Tracer:
    if tracer := tracer_of(language):
        return tracer
    raise UsageError(f"the plugin for {language.title} cannot tell which of a repository's tests reach a function")


def _indexed(language: Language, files: Files, tests: Sequence[TracedTest]) -> Trace:
    trace = Trace(tests=[OwnTest(test.file, test.name, test.status) for test in tests])
    owners: dict[str, dict[int, int]] = {}
    for position, test in enumerate(tests):
        for path, lines in test.lines.items():
            if path not in owners:
                owners[path] = _first_lines(language, files.get(path, b""))
            for first_line in {owners[path][line] for line in lines if line in owners[path]}:
                trace.entered.setdefault(path, {}).setdefault(first_line, []).append(position)
    return trace


def _first_lines(language: Language, source: bytes) -> dict[int, int]:
    """For each line, where the innermost function that holds it starts."""
    functions = language.functions(source)
    return {line: each.start_line for each in functions for line in range(each.start_line, each.end_line + 1)}
