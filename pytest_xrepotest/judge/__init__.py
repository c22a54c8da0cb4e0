"""The one judge: an answer in, a verdict out, with the control test, retries and the cache."""

import threading
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from pytest_xrepotest.benchmarks.base import Benchmark, JudgingContext
from pytest_xrepotest.environments.pool import Environments
from pytest_xrepotest.environments.resources import Resources
from pytest_xrepotest.environments.tracing import Traces
from pytest_xrepotest.errors import HarnessError, InstallFailed, StorageError, Unrunnable
from pytest_xrepotest.judge.faults import UNRUNNABLE, abridged, unrunnable, verdict_of_error
from pytest_xrepotest.models.secrets import Secrets
from pytest_xrepotest.records import Answer, Task, Verdict
from pytest_xrepotest.settings import Judging
from pytest_xrepotest.store.code_digests import judging_digest, plugin_digest
from pytest_xrepotest.store.digests import digest

#: The waits before each new attempt, in seconds. The last ones outlast a restart of the engine.
_RETRY_WAITS = (0.0, 2.0, 8.0)
_Value = TypeVar("_Value")


class Judge:
    """pytest's workers, the commands and the Python API all use this. Safe across threads."""

    def __init__(
        self, settings: Judging, benchmark: Benchmark, resources: Resources, pool: Environments | None = None
    ) -> None:
        """Judges that are given one `pool` share its sandboxes."""
        self._decisive, self._benchmark, self._resources = settings.decisive(), benchmark, resources
        self._mutates = settings.mutation
        self._secrets = Secrets.of_run(settings)
        self._lock = threading.Lock()
        self._pool = pool
        self._traces: Traces | None = resources.traces_in(pool) if pool else None
        self.is_closed = False
        self._controlled_files: set[str] = set()
        #: For each task that had a control test, why it did not pass, or "" if it did.
        self._control_faults: dict[str, str] = {}

    def judge(self, task: Task, answer: Answer) -> Verdict:
        """Raise `HarnessError` if every attempt fails; such a failure is never cached."""
        verdict = self._controlled(task, answer)
        if not (verdict.counts and self._benchmark.has_baselines):
            return verdict
        compare = partial(self._benchmark.against_baseline, task, verdict, self._resources.language_for(task.language))
        return self._retried(lambda: compare(self._context(self._scope(task))))

    def score_trusted(self, task: Task, own_tests: Answer) -> Verdict:
        """For tests that were written with no score in mind, and so need no controls among the mutants."""
        language = self._resources.language_for(task.language)
        score = partial(self._benchmark.judge_own_tests, task, own_tests.text, language, trusted=True)
        return self._cached(task, ["trusted", own_tests.text], score)

    def control(self, task: Task) -> Verdict:
        """Raise `HarnessError` unless the task's environment can build, run and measure a test."""
        language = self._resources.language_for(task.language)
        verdict = self._cached(task, None, partial(self._benchmark.control, task, language))
        file = self._file_key(task)
        self._control_faults[digest(file, self._benchmark.target(task))] = ""
        self._resources.cache.put("controls", file, "passed")
        return verdict

    def control_repository(self, probes: Sequence[Task]) -> Verdict:
        """The verdict names the repository as `unrunnable` if the control test of none of these tasks passes."""
        for task in probes:
            try:
                return self.control(task)
            except HarnessError as error:
                if error.transient or self.is_closed or isinstance(error, StorageError):
                    raise
                cause = unrunnable(task.repository, str(error))
        return verdict_of_error(HarnessError(cause), probes[0].repository)

    def close(self) -> None:
        with self._lock:
            self.is_closed = True
        if self._pool:
            self._pool.close()

    @property
    def _environments(self) -> Environments:
        with self._lock:
            if self.is_closed:
                raise HarnessError("the judge was closed")
            if self._pool is None:
                self._pool = self._resources.environments()
                self._traces = self._resources.traces_in(self._pool)
            return self._pool

    def _controlled(self, task: Task, answer: Answer) -> Verdict:
        """Whether a task counts is up to its control test alone. To save runs, one control stands for a whole file
        as long as each answer shows that its own function can be entered and measured.
        """
        if not self._benchmark.tests_a_function:
            return self._verdict(task, answer)
        file = self._file_key(task)
        if file not in self._controlled_files and self._resources.cache.get("controls", file) is None:
            self._demand_control(task)
        self._controlled_files.add(file)
        verdict = self._verdict(task, answer)
        is_measured = verdict.unmeasured or (verdict.coverage and verdict.coverage.total_lines)
        if verdict.counts and not (verdict.invoked and is_measured):
            self._demand_control(task)
        is_shown = not (self._mutates and verdict.counts) or bool(verdict.mutation and verdict.mutation.mutants)
        if is_shown or self._retried(partial(self._has_mutants, task)):
            return verdict
        return verdict.model_copy(update={"lacks_mutants": True})

    def _verdict(self, task: Task, answer: Answer) -> Verdict:
        language, benchmark = self._resources.language_for(task.language), self._benchmark
        if answer.form == "files":
            return self._cached(task, [answer.text], partial(benchmark.judge_own_tests, task, answer.text, language))
        submission = benchmark.submission(task, answer, language)
        if isinstance(submission, Verdict):
            return submission
        return self._cached(task, submission, partial(benchmark.judge, task, submission, language))

    def _has_mutants(self, task: Task) -> bool:
        language = self._resources.language_for(task.language)
        return self._benchmark.has_mutants(task, language, self._context(self._scope(task)))

    def _context(self, scope: str) -> JudgingContext:
        shared, pool = self._resources, self._environments
        return JudgingContext(pool, shared.repositories, shared.language_for, shared.cache, scope, self._traces)

    def _demand_control(self, task: Task) -> None:
        key = digest(self._file_key(task), self._benchmark.target(task))
        if key not in self._control_faults:
            try:
                self.control(task)
            except HarnessError as error:
                if error.transient or self._is_final(error):
                    raise
                log = str(error).partition("\n")[2]
                self._control_faults[key] = f"{UNRUNNABLE} task: {abridged(str(error))}\n{log}"
        if fault := self._control_faults[key]:
            raise Unrunnable(fault.strip())

    def _file_key(self, task: Task) -> str:
        return digest(self._retried(partial(self._scope, task)), task.file_path, self._decisive)

    def _cached(self, task: Task, submission: object, judge: Callable[[JudgingContext], Verdict]) -> Verdict:
        resources = self._resources

        def attempt() -> Verdict:
            scope = self._scope(task)
            key = digest(scope, self._benchmark.target(task), submission, self._decisive)
            if kept := resources.cache.get("verdicts", key):
                return Verdict.model_validate_json(kept)
            verdict = self._secrets.in_verdict(judge(self._context(scope)))
            resources.cache.put("verdicts", key, verdict.model_dump_json())
            return verdict

        return self._retried(attempt)

    def _retried(self, attempt: Callable[[], _Value]) -> _Value:
        for wait in _RETRY_WAITS:
            try:
                return attempt()
            except HarnessError as error:
                if self._is_final(error):
                    raise
                if not error.transient:
                    break
                self._environments.drop_idle()
                time.sleep(wait)
        return attempt()

    def _is_final(self, error: HarnessError) -> bool:
        return self.is_closed or isinstance(error, StorageError | InstallFailed)

    def _scope(self, task: Task) -> str:
        """Names the harness, the toolchains and the repository's content."""
        language_for = self._resources.language_for
        used = list(map(language_for, self._benchmark.toolchains(task)))
        identities = [self._environments.identity(each, task) for each in used]
        code = judging_digest(language_for(task.language), *used), plugin_digest(type(self._benchmark))
        return digest(*code, *identities)
