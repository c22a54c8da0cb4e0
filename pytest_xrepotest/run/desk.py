"""A worker's requests to the controller, as plain data, so that they can cross to another machine."""

import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from pytest_xrepotest import errors
from pytest_xrepotest.records import Answer, Task, Verdict, encodable
from pytest_xrepotest.run.answers import BudgetSpent
from pytest_xrepotest.run.ledger import Reach
from pytest_xrepotest.run.lookahead import Halted

if TYPE_CHECKING:
    from pytest_xrepotest.run.controller import Controller

#: A method's name and its arguments.
Request = tuple[str, tuple[Any, ...]]
#: An exception's name and its message, or None and a value.
Reply = tuple[str | None, Any]

_KINDS = (Halted, BudgetSpent, errors.EndpointError, errors.RecordedFailure, errors.Unrunnable, errors.HarnessError)
_CARRIED = {kind.__name__: kind for kind in _KINDS}


class Desk:
    """The controller's side, for one worker."""

    def __init__(self, controller: "Controller", worker: str) -> None:
        self._controller = controller
        self._worker = worker
        #: An item of each task that the worker was given.
        self._names: dict[tuple[str, object], str] = {}

    def serve(self, request: Request) -> Reply:
        method, arguments = request
        try:
            return None, getattr(self, f"_{method}")(*arguments)
        except errors.StorageError as error:
            self._controller.halt(str(error))
            return Halted.__name__, ""
        except Exception as error:
            known = next((name for name, kind in _CARRIED.items() if isinstance(error, kind)), None)
            return known or errors.HarnessError.__name__, encodable(str(error) if known else repr(error))

    def _task(self, name: str) -> str:
        task = self._controller.task(name)
        self._names[task.language, task.task_id] = name
        return task.model_dump_json()

    def _answer(self, name: str) -> str:
        return self._controller.answer(name, self._worker).model_dump_json()

    def _claim(self, name: str) -> bool:
        return self._controller.ledger.claim(name, self._worker)

    def _turn(self, name: str) -> str | tuple[str | None, str]:
        given = self._controller.turn(name, self._worker)
        if isinstance(given, str):
            return given
        return given.answer.model_dump_json() if given.answer else None, given.verdict.model_dump_json()

    def _submit(self, name: str, verdict: str) -> None:
        self._controller.submit(name, Verdict.model_validate_json(verdict))

    def _claim_repository(self, name: str) -> str | list[str]:
        self._controller.check_running()
        return self._controller.ledger.claim_repository(self._controller.plan.items[name], self._worker)

    def _record_repository(self, name: str, fault: str | None) -> None:
        self._controller.ledger.record_repository(self._controller.plan.items[name], fault)

    def _record(self, name: str, verdict: str, reach: Reach) -> None:
        self._controller.record(name, Verdict.model_validate_json(verdict), reach)

    def _cache_get(self, kind: str, key: str) -> str | None:
        return self._controller.cache.get(kind, key)

    def _cache_put(self, kind: str, key: str, value: str) -> None:
        self._controller.cache.put(kind, key, value)

    def _digest(self, language: str, task_id: object) -> str:
        return self._controller.repositories.digest(self._given(language, task_id))

    def _archive(self, language: str, task_id: object) -> bytes:
        return self._controller.repositories.archive(self._given(language, task_id))

    def _attachment(self, language: str, task_id: object, name: str) -> bytes:
        return self._controller.repositories.attachment(self._given(language, task_id), name)

    def _given(self, language: str, task_id: object) -> Task:
        return self._controller.task(self._names[language, task_id])


class DeskClient:
    """The worker's side. It also serves as the worker's cache and its source of repositories."""

    def __init__(self, exchange: Callable[[Request], Reply]) -> None:
        self._exchange = exchange
        self._one_at_a_time = threading.Lock()

    def task(self, name: str) -> Task:
        return Task.model_validate_json(self._call("task", name))

    def answer(self, name: str) -> Answer:
        return Answer.model_validate_json(self._call("answer", name))

    def claim(self, name: str) -> bool:
        return bool(self._call("claim", name))

    def turn(self, name: str) -> str | tuple[Answer | None, Verdict]:
        given = self._call("turn", name)
        if isinstance(given, str):
            return given
        return given[0] and Answer.model_validate_json(given[0]), Verdict.model_validate_json(given[1])

    def submit(self, name: str, verdict: Verdict) -> None:
        self._call("submit", name, verdict.model_dump_json())

    def claim_repository(self, name: str) -> str | list[str]:
        known_or_to_try: str | list[str] = self._call("claim_repository", name)
        return known_or_to_try

    def record_repository(self, name: str, fault: str | None) -> None:
        self._call("record_repository", name, fault)

    def record(self, name: str, verdict: Verdict, reach: Reach = "task") -> None:
        self._call("record", name, verdict.model_dump_json(), reach)

    def get(self, kind: str, key: str) -> str | None:
        value: str | None = self._call("cache_get", kind, key)
        return value

    def put(self, kind: str, key: str, value: str) -> None:
        self._call("cache_put", kind, key, value)

    def digest(self, task: Task) -> str:
        return str(self._call("digest", task.language, task.task_id))

    def archive(self, task: Task) -> bytes:
        return bytes(self._call("archive", task.language, task.task_id))

    def attachment(self, task: Task, name: str) -> bytes:
        return bytes(self._call("attachment", task.language, task.task_id, name))

    def _call(self, method: str, *arguments: object) -> Any:
        with self._one_at_a_time:
            raised, value = self._exchange((method, arguments))
        if raised:
            raise _CARRIED[raised](value)
        return value
