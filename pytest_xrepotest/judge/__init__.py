"""Turns answers into verdicts, through the cache and with retries."""

import functools
import time
from collections.abc import Callable
from importlib.metadata import version
from typing import TypeVar

from pytest_xrepotest.benchmarks import benchmark_for
from pytest_xrepotest.benchmarks.base import Means
from pytest_xrepotest.environments.pool import Environments
from pytest_xrepotest.errors import HarnessError, InstallFailed, StorageError, Unrunnable
from pytest_xrepotest.judge.causes import UNRUNNABLE, abridged
from pytest_xrepotest.judge.code_digests import judging_digest
from pytest_xrepotest.protocols import Cache, Repositories
from pytest_xrepotest.records import Answer, Task, Verdict
from pytest_xrepotest.registry import Registry
from pytest_xrepotest.sandbox import providers
from pytest_xrepotest.sandbox.progress import Progress
from pytest_xrepotest.settings import Judging, Settings
from pytest_xrepotest.store.digests import digest

#: The waits before each new attempt, in seconds. The last ones outlast a restart of the engine.
_RETRY_WAITS = (0.0, 2.0, 8.0)
_Trial = Callable[[Means], Verdict]
_Value = TypeVar("_Value")


def provider_for(settings: Judging, progress: Progress) -> providers.Provider:
    return providers.choose(settings, progress)


def harness_version() -> str:
    return version("pytest-xrepotest")


class Judge:
    """Safe across threads."""

    def __init__(
        self,
        settings: Judging,
        registry: Registry,
        provider: providers.Provider,
        repositories: Repositories,
        cache: Cache,
    ) -> None:
        self._settings = settings.judging if isinstance(settings, Settings) else settings
        self._registry = registry
        self._provider = provider
        self._repositories = repositories
        self._cache = cache
        self._benchmark = benchmark_for(settings)
        self._environments = Environments(provider, repositories)
        self._closed = False
        #: For each task that had a control test, why it did not pass, or "" if it did.
        self._control_faults: dict[str, str] = {}

    def judge(self, task: Task, answer: Answer) -> Verdict:
        """Raise `HarnessError` if every attempt fails; such a failure is never cached.

        Whether a task counts is up to its control test alone. To save runs, one control stands for a whole file
        as long as each answer shows that its own function can be entered and measured.
        """
        if not self._benchmark.tests_a_function:
            return self._verdict(task, answer)
        if self._cache.get("controls", self._file_key(task)) is None:
            self._demand_control(task)
        verdict = self._verdict(task, answer)
        is_measured = verdict.unmeasured or (verdict.coverage and verdict.coverage.total_lines)
        if verdict.counts and not (verdict.invoked and is_measured):
            self._demand_control(task)
        return verdict

    def control(self, task: Task) -> Verdict:
        """Raise `HarnessError` unless the task's environment can build, run and measure a test."""
        language = self._registry.language(task.language)
        verdict = self._with_retries(task, None, functools.partial(self._benchmark.control, task, language))
        key = self._file_key(task)
        self._control_faults[digest(key, self._benchmark.target(task))] = ""
        self._cache.put("controls", key, "passed")
        return verdict

    def close(self) -> None:
        self._closed = True
        self._environments.close()

    def _verdict(self, task: Task, answer: Answer) -> Verdict:
        language, benchmark = self._registry.language(task.language), self._benchmark
        if answer.form == "files":
            trial = functools.partial(benchmark.judge_own_tests, task, answer.text, language)
            return self._with_retries(task, [answer.text], trial)
        submission = benchmark.submission(task, answer, language)
        if isinstance(submission, Verdict):
            return submission
        return self._with_retries(task, submission, functools.partial(benchmark.judge, task, submission, language))

    def _demand_control(self, task: Task) -> None:
        key = digest(self._file_key(task), self._benchmark.target(task))
        if key not in self._control_faults:
            try:
                self.control(task)
            except HarnessError as error:
                if error.transient or self._closed or isinstance(error, StorageError | InstallFailed):
                    raise
                log = str(error).partition("\n")[2]
                self._control_faults[key] = f"{UNRUNNABLE} task: {abridged(str(error))}\n{log}"
        if fault := self._control_faults[key]:
            raise Unrunnable(fault.strip())

    def _file_key(self, task: Task) -> str:
        return digest(self._retried(functools.partial(self._scope, task)), task.file_path, self._settings.decisive())

    def _with_retries(self, task: Task, submission: object, trial: _Trial) -> Verdict:
        return self._retried(functools.partial(self._attempt, task, submission, trial))

    def _retried(self, attempt: Callable[[], _Value]) -> _Value:
        for wait in _RETRY_WAITS:
            try:
                return attempt()
            except HarnessError as error:
                if self._closed or isinstance(error, StorageError | InstallFailed):
                    raise
                if not error.transient:
                    break
                self._environments.drop_idle()
                time.sleep(wait)
        return attempt()

    def _scope(self, task: Task) -> str:
        language = self._registry.language(task.language)
        used = list(map(self._registry.language, self._benchmark.toolchains(task)))
        toolchains = [self._provider.toolchain(self._environments.specs.of(each, task)) for each in used]
        return digest(judging_digest(language, *used), *toolchains, task.repository, self._repositories.digest(task))

    def _attempt(self, task: Task, submission: object, trial: _Trial) -> Verdict:
        scope = self._scope(task)
        key = digest(scope, self._benchmark.target(task), submission, self._settings.decisive())
        if kept := self._cache.get("verdicts", key):
            return Verdict.model_validate_json(kept)
        verdict = trial(Means(self._environments, self._repositories, self._registry.language, self._cache, scope))
        self._cache.put("verdicts", key, verdict.model_dump_json())
        return verdict
