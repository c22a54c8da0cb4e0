"""Proves that tasks can be judged: by a control test, and by the repository's own tests where it has some."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial

from pytest_xrepotest.environments.tracing import tracer_of
from pytest_xrepotest.errors import HarnessError, StorageError, Unrunnable, UsageError
from pytest_xrepotest.judge import Judge
from pytest_xrepotest.judge.faults import abridged, probes
from pytest_xrepotest.models.own_tests import answer_of, passing_tests
from pytest_xrepotest.parallel import in_parallel
from pytest_xrepotest.records import Outcome, Task, TaskId
from pytest_xrepotest.tasks import Entry
from pytest_xrepotest.tasks.selection import Selection

#: One file can fail for a reason of its own, such as a test that needs an earlier one.
_FILES_TRIED = 3


@dataclass(frozen=True)
class Validity:
    #: Why the task is unrunnable. Empty if it is not.
    fault: str = ""
    unmeasured: tuple[str, ...] = ()
    #: One of the repository's own tests reaches the function, and passes here as it does natively.
    is_confirmed: bool = False
    #: Why its own tests could not be asked.
    remark: str = ""


class Validation:
    def __init__(self, selection: Selection, *, own_tests: bool) -> None:
        self._selection = selection
        self._own_tests = own_tests and selection.benchmark.takes_own_tests
        settings = selection.settings.model_copy(update={"mutation": False, "reruns": 0})
        self._judge = Judge(settings, selection.registry.benchmark(settings), selection.resources)
        self._traces = selection.resources.traces
        selection.prepare(filter(self._fits, selection.entries()))

    def check(self, workers: int, advance: Callable[[], object]) -> dict[str, dict[TaskId, Validity]]:
        """Of each selected task, by `language/repository`."""
        entries, by_repository = self._selection.entries(), defaultdict(list)
        for entry in entries:
            by_repository[entry.repository_key].append(entry)
        with closing(self._selection.repositories), closing(self._judge):
            found = in_parallel((partial(self._repository_fault, own) for own in by_repository.values()), workers)
            faults = dict(zip(by_repository, found, strict=True))
            checks = (partial(self._checked, entry, faults[entry.repository_key]) for entry in entries)
            validities = iter(in_parallel(checks, workers, advance))
        # A repository's tasks are together among the entries.
        return {name: {entry.task_id: next(validities) for entry in own} for name, own in by_repository.items()}

    def _fits(self, entry: Entry) -> bool:
        """A task that does not fit its repository is one that cannot run, and no reason to stop."""
        with suppress(UsageError):
            return bool(self._selection.task(entry))
        return False

    def _repository_fault(self, entries: Sequence[Entry]) -> str:
        """A task that no longer fits its file says nothing of the repository."""
        if not (fitting := list(filter(self._fits, entries))):
            return ""
        tasks = list(map(self._selection.task, probes(fitting)))
        verdict = self._judge.control_repository(tasks)
        cause = verdict.reason.partition(": ")[2]
        return self._selection.repositories.explained(tasks[0], cause) if verdict.unrunnable else ""

    def _checked(self, entry: Entry, repository_fault: str) -> Validity:
        if repository_fault:
            return Validity(repository_fault)
        task = None
        try:
            task = self._selection.task(entry)
            unmeasured = self._judge.control(task).unmeasured
            return self._by_own_tests(task, unmeasured) if self._own_tests else Validity(unmeasured=unmeasured)
        except (HarnessError, UsageError) as error:
            # A fault of the engine or the disk says nothing about the task.
            if isinstance(error, StorageError) or (isinstance(error, HarnessError) and error.transient):
                raise
            cause = abridged(str(error))
            return Validity(self._selection.repositories.explained(task, cause) if task else cause)

    def _by_own_tests(self, task: Task, unmeasured: tuple[str, ...]) -> Validity:
        language = self._selection.registry.language(task.language)
        try:
            files = passing_tests(self._traces, language, task) if tracer_of(language) else {}
        except Unrunnable as error:
            return Validity(unmeasured=unmeasured, remark=abridged(str(error)))
        fault = ""
        for file in itertools.islice(files, _FILES_TRIED):
            verdict = self._judge.judge(task, answer_of({file: files[file]}))
            if verdict.outcome is Outcome.PASSED:
                return Validity(unmeasured=unmeasured, is_confirmed=True)
            # The time limit is meant for a model's test, and not for a whole file of them.
            if verdict.outcome is not Outcome.TIMEOUT and not fault:
                log = "" if verdict.tests_passed else verdict.log
                fault = abridged(f"its own tests pass natively, but not here ({verdict.reason})\n{log}")
        return Validity(fault, unmeasured)
