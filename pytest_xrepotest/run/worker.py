"""Judges the jobs that the controller gives out. It needs neither a key nor the controller's disk."""

import threading
from collections.abc import Callable
from typing import Literal

from pytest_xrepotest.environments.repositories import BaseRepositories
from pytest_xrepotest.environments.resources import Resources
from pytest_xrepotest.errors import BudgetSpent, Halted, HarnessError
from pytest_xrepotest.judge import Judge
from pytest_xrepotest.judge.faults import scope_of, verdict_of_error
from pytest_xrepotest.records import Task, TaskId
from pytest_xrepotest.registry import Registry
from pytest_xrepotest.run.messages import (
    REPLY,
    Blob,
    Done,
    GetBlob,
    Job,
    JobTask,
    NextJob,
    Reply,
    Request,
    Stopped,
    TakeVerdict,
)
from pytest_xrepotest.sandbox.providers import Provider
from pytest_xrepotest.settings import Judging


class Connection(BaseRepositories):
    """A worker's way to the controller. It is also the worker's cache and its source of repositories."""

    def __init__(self, exchange: Callable[[str], bytes]) -> None:
        super().__init__()
        self._exchange = exchange
        self._one_at_a_time = threading.Lock()
        self._unsent: list[tuple[str, str, str]] = []
        self._digests: dict[tuple[str, TaskId], tuple[str, dict[str, str]]] = {}

    def send(self, request: Request) -> Reply | None:
        with self._one_at_a_time:
            request, self._unsent = request.model_copy(update={"cache_entries": self._unsent}), []
            reply = REPLY.validate_json(self._exchange(request.model_dump_json()))
        if isinstance(reply, Stopped):
            raise BudgetSpent if reply.by_budget else Halted
        return reply

    def accept(self, given: JobTask) -> Task:
        self._digests[given.task.language, given.task.task_id] = given.repository, given.attachments
        return given.task

    def get(self, kind: str, key: str) -> str | None:
        content = self._blob(GetBlob(digest=key, cached_as=kind))
        return None if content is None else content.decode()

    def put(self, kind: str, key: str, value: str) -> None:
        with self._one_at_a_time:
            self._unsent.append((kind, key, value))

    def digest(self, task: Task) -> str:
        return self._digests[task.language, task.task_id][0]

    def archive(self, task: Task) -> bytes:
        return self._blob(GetBlob(digest=self.digest(task))) or b""

    def attachment(self, task: Task, name: str) -> bytes:
        if (digest := self._digests[task.language, task.task_id][1].get(name)) is None:
            raise HarnessError(f"task {task.task_id} has no {name}")
        return self._blob(GetBlob(digest=digest)) or b""

    def _blob(self, request: GetBlob) -> bytes | None:
        blob = self.send(request)
        assert isinstance(blob, Blob)
        if blob.fault:
            raise HarnessError(blob.fault)
        return blob.content


class Worker:
    def __init__(
        self, exchange: Callable[[str], bytes], settings: Judging, registry: Registry, provider: Provider | None = None
    ) -> None:
        """Beside the controller it shares that one's `provider`. Elsewhere it makes its own, on first use."""
        self._connection = connection = Connection(exchange)
        resources = Resources(settings, registry.language, connection, connection, lambda _: None, provider)
        self._judge = Judge(settings, registry.benchmark(settings), resources)

    def finish(self, item: str, wants: Literal["task", "answer", "verdict"] = "verdict") -> Done:
        """Do jobs until the item has what is wanted. Raise `Halted` or `BudgetSpent` if it never will."""
        while isinstance(reply := self._connection.send(NextJob(item=item, wants=wants)), Job):
            self._connection.send(self._judged(reply))
        assert isinstance(reply, Done)
        return reply

    def close(self) -> None:
        """From another thread, this also ends the test that is running."""
        self._judge.close()

    def _judged(self, job: Job) -> TakeVerdict:
        tasks = list(map(self._connection.accept, job.tasks))
        try:
            if job.answer is None:
                return TakeVerdict(verdict=self._judge.control_repository(tasks))
            return TakeVerdict(verdict=self._judge.judge(tasks[0], job.answer))
        except Exception as error:
            if isinstance(error, Halted) or self._judge.is_closed:
                raise Halted from error
            return TakeVerdict(verdict=verdict_of_error(error), scope=scope_of(error))
