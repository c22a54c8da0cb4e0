"""Measures a library's own tests on a function, and decides whether that function can be a pinned suite's task."""

import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from pytest_xrepotest.curation.assembly import Limits
from pytest_xrepotest.environments.focal import locate
from pytest_xrepotest.environments.resources import Resources
from pytest_xrepotest.environments.tracing import OwnTest
from pytest_xrepotest.errors import HarnessError, InstallFailed, StorageError
from pytest_xrepotest.judge import Judge
from pytest_xrepotest.judge.faults import abridged
from pytest_xrepotest.models.own_tests import answer_of, passing_tests
from pytest_xrepotest.mutation.mutants import mutants_of
from pytest_xrepotest.protocols import Cache
from pytest_xrepotest.records import Answer, HumanBaseline, Outcome, Task, Verdict
from pytest_xrepotest.registry import Registry
from pytest_xrepotest.settings import Settings
from pytest_xrepotest.store.code_digests import judging_digest
from pytest_xrepotest.store.digests import digest

_TOO_SLOW, _FEW_MUTANTS, _UNSTEADY = "its tests take too long", "too few mutants build", "its tests' runs differ"
#: A first run also compiles what later ones reuse, so it may take this many times the limit.
_COLD_FACTOR = 3
_MOST_TIMED_ALONE = 20


class _WithoutVerdicts:
    """A cached verdict would stand in for a repeated run. All else is kept, so that a library can be resumed."""

    def __init__(self, cache: Cache) -> None:
        self.get, self._put = cache.get, cache.put

    def put(self, kind: str, key: str, value: str) -> None:
        if kind != "verdicts":
            self._put(kind, key, value)


class Baselines:
    """For one library, in one thread."""

    def __init__(self, settings: Settings, registry: Registry, resources: Resources) -> None:
        resources = replace(resources, cache=_WithoutVerdicts(resources.cache), chosen=resources.provider())
        self._resources, self._pool = resources, resources.environments()
        self._traces = resources.traces_in(self._pool)
        plain, scoring = (settings.model_copy(update={"mutation": each}) for each in (False, True))
        self._plain = Judge(plain, registry.benchmark(plain), resources, self._pool)
        self._scoring = Judge(scoring, registry.benchmark(scoring), resources, self._pool)
        self._slow: list[set[OwnTest]] = []
        self._timed_alone: set[OwnTest] = set()
        #: For each reason to drop a function, what the runs said.
        self.remarks: dict[str, list[str]] = defaultdict(list)

    def measure(self, task: Task, limits: Limits) -> HumanBaseline | str:
        """The baseline, or why there is none. A fault of the whole library is raised."""
        language = self._resources.language_for(task.language)
        if len(mutants_of(language, locate(language, task, task.file_content.encode()))) < limits.least_mutants:
            return _FEW_MUTANTS
        tests = {each for each in self._traces.reaching(language, task) if each.status == "passed"}
        if not tests:
            return "no passing test reaches it"
        if len({each.file for each in tests}) > limits.most_test_files:
            return "too many test files reach it"
        key = digest(judging_digest(language), self._pool.identity(language, task), task.task_id, limits.least_mutants)
        if kept := self._resources.cache.get("human-baselines", key):
            return HumanBaseline.model_validate_json(kept)
        if any(tests >= slow for slow in self._slow):
            return _TOO_SLOW
        try:
            found = self._run_three_times(task, answer_of(passing_tests(self._traces, language, task)), limits)
            if found == _TOO_SLOW:
                self._slow += [tests, *self._slow_alone(task, tests, limits)]
        except HarnessError as error:
            if error.transient or isinstance(error, StorageError | InstallFailed):
                raise
            return self._remarked("it cannot be judged", task, str(error))
        if isinstance(found, HumanBaseline):
            self._resources.cache.put("human-baselines", key, found.model_dump_json())
        return found

    def close(self) -> None:
        self._pool.close()

    def _run_three_times(self, task: Task, answer: Answer, limits: Limits) -> HumanBaseline | str:
        # So that the time to start a sandbox is not held against the tests.
        self._plain.control(task)
        first, seconds = self._timed(task, answer)
        if first.outcome is not Outcome.PASSED:
            return self._remarked("its tests do not pass here", task, f"{first.reason}\n{first.log}")
        if seconds > _COLD_FACTOR * limits.most_seconds:
            return _TOO_SLOW
        second, seconds = self._timed(task, answer)
        if seconds > limits.most_seconds:
            return _TOO_SLOW
        if not _agree(first, second) or not _agree(first, third := self._scoring.score_trusted(task, answer)):
            return _UNSTEADY
        coverage, mutation = third.coverage, third.mutation
        if not (coverage and mutation) or mutation.note:
            return self._remarked("its tests get no score", task, mutation.note if mutation else "")
        if len(mutation.mutants) < limits.least_mutants:
            return _FEW_MUTANTS
        return HumanBaseline(
            lines=coverage.total_lines,
            covered=len(coverage.covered),
            mutants=len(mutation.mutants),
            killed=mutation.killed,
        )

    def _slow_alone(self, task: Task, tests: set[OwnTest], limits: Limits) -> Iterator[set[OwnTest]]:
        """One slow test often reaches many functions. Once it is known, they are dropped without a run."""
        language = self._resources.language_for(task.language)
        for test in sorted(tests - self._timed_alone) if 1 < len(tests) <= _MOST_TIMED_ALONE else ():
            self._timed_alone.add(test)
            if self._timed(task, answer_of(self._traces.excerpts(language, task, [test])))[1] > limits.most_seconds:
                yield {test}

    def _timed(self, task: Task, answer: Answer) -> tuple[Verdict, float]:
        started = time.monotonic()
        return self._plain.judge(task, answer), time.monotonic() - started

    def _remarked(self, reason: str, task: Task, said: str) -> str:
        self.remarks[reason].append(f"{task.function_name} in {task.file_path}: {abridged(said)}")
        return reason


def _agree(one: Verdict, other: Verdict) -> bool:
    return (one.outcome, one.coverage) == (other.outcome, other.coverage)
