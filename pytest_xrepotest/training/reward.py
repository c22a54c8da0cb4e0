"""A reward function for TRL."""

import asyncio
import os
import threading
import weakref
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from os import PathLike
from typing import Any

from pytest_xrepotest import api
from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.options.arguments import checks_arguments
from pytest_xrepotest.parallel import usable_cores
from pytest_xrepotest.records import Outcome, normal_id
from pytest_xrepotest.sandbox.progress import to_stderr
from pytest_xrepotest.service.client import Client
from pytest_xrepotest.service.judging import TaskJudge
from pytest_xrepotest.service.messages import Reply, Result
from pytest_xrepotest.service.queue import Queue
from pytest_xrepotest.settings import Settings

_Path = str | PathLike[str]
_Judging = Callable[[Sequence[Reply]], list[Result]]
_starting = threading.Lock()


class Reward:
    """Judges completions on this machine, or at a `service`. Safe across threads, and it can be pickled.

    `options` are those of `Judge`. `patience` is how many seconds a service may be out of reach.
    """

    @checks_arguments
    def __init__(
        self,
        *,
        tasks: _Path | None = None,
        repos: _Path | None = None,
        lang: str | Iterable[str] = (),
        workers: int | None = None,
        service: str | None = None,
        patience: int | float = 600,
        **options: Any,
    ) -> None:
        #: Trainers name their metrics after it.
        self.__name__ = "xrepotest"
        self._service, self._patience, self._workers = service, patience, workers
        self._settings: Settings | None = None
        #: By process, since the threads of a judge do not come along in a fork.
        self._started: dict[int, tuple[_Judging, Callable[[], object]]] = {}
        if service is not None:
            local = {"tasks": tasks, "repos": repos, "lang": lang, "workers": workers}
            if given := [*(name for name, value in local.items() if value), *options]:
                raise UsageError(f"with a service, give {given[0]} to `xrepotest serve` and not to Reward")
            Client(service, patience)
        elif tasks is None:
            raise UsageError("Reward needs either tasks, to judge them here, or the address of a service")
        elif workers is not None and workers < 1:
            raise UsageError(f"workers must be at least 1, not {workers}")
        else:
            self._settings = api.settings_for(tasks, repos, lang, options)
            api.selection_of(self._settings).repositories.close()

    def __call__(
        self,
        *,
        completions: Sequence[Any],
        language: Sequence[str] | None = None,
        task_id: Sequence[Any] | None = None,
        log_metric: Callable[[str, float], object] | None = None,
        **_others: Any,
    ) -> list[float | None]:
        """One reward for each completion, or None where it could not be judged."""
        results = self.results(completions, language, task_id)
        if log_metric and results:
            for outcome in (Outcome.PASSED, Outcome.HARNESS_ERROR):
                log_metric(f"xrepotest/{outcome}", sum(each.outcome is outcome for each in results) / len(results))
        return [each.reward for each in results]

    async def acall(self, **columns: Any) -> list[float | None]:
        """The same, as a coroutine."""
        return await asyncio.to_thread(self, **columns)

    def results(
        self, completions: Sequence[Any], language: Sequence[str] | None, task_id: Sequence[Any] | None
    ) -> list[Result]:
        """With each reward's outcome and reason."""
        results = self._judging()(_replies(completions, language, task_id))
        if unknown := next((each for each in results if each.unknown_task), None):
            # As None, a data set of other tasks would train on nothing, and look fine.
            raise UsageError(f"{unknown.reason}; make the data set from the same tasks")
        if failed := [each for each in results if each.reward is None]:
            to_stderr(f"{len(failed)} of {len(results)} completions have no reward: {failed[0].reason}")
        return results

    def close(self) -> None:
        """End this process's sandboxes. A later call starts new ones."""
        if started := self._started.pop(os.getpid(), None):
            started[1]()

    def __enter__(self) -> "Reward":
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_started": {}}

    def _judging(self) -> _Judging:
        if self._settings is None:
            return Client(str(self._service), self._patience).results
        with _starting:
            if os.getpid() not in self._started:
                judge = TaskJudge(api.selection_of(self._settings), raises_usage_errors=True)
                queue, opened = Queue(judge, self._workers or usable_cores()), ExitStack()
                opened.callback(judge.close)
                opened.callback(queue.close)
                self._started[os.getpid()] = (
                    lambda replies: [each.result() for each in queue.submit(replies)],
                    weakref.finalize(self, _in_process, os.getpid(), opened.close),
                )
            return self._started[os.getpid()][0]


def _in_process(pid: int, close: Callable[[], None]) -> None:
    if os.getpid() == pid:
        close()


def _replies(completions: Sequence[Any], language: Sequence[str] | None, task_id: Sequence[Any] | None) -> list[Reply]:
    if language is None or task_id is None:
        raise UsageError("the data set needs the columns language and task_id, which `xrepotest dataset` writes")
    for name, column in {"completions": completions, "language": language, "task_id": task_id}.items():
        if (
            isinstance(column, str | bytes | Mapping)
            or not hasattr(column, "__len__")
            or len(column) != len(completions)
        ):
            raise UsageError(f"{name} must be a list with one entry for each completion, not {column!r:.60}")
    try:
        ids = [normal_id(None if each is None else str(each)) for each in task_id]
    except ValueError as error:
        raise UsageError(str(error)) from error
    rows = zip(language, ids, map(_text_of, completions), strict=True)
    return [Reply(language=str(name), task_id=number, reply=text) for name, number, text in rows]


def _text_of(completion: object) -> str:
    """Of messages, the last one that the model wrote. Its reasoning and its calls of tools are no answer."""
    if isinstance(completion, str):
        return completion
    messages = [completion] if isinstance(completion, Mapping) else completion
    if not isinstance(messages, Sequence) or not all(isinstance(each, Mapping) for each in messages):
        raise UsageError(f"a completion must be text or a list of messages, not {completion!r:.60}")
    own = [each.get("content") for each in messages if each.get("role", "assistant") == "assistant"]
    content = own[-1] if own else None
    if isinstance(content, list):
        return "".join(part.get("text") or "" for part in content if part.get("type") == "text")
    return str(content or "")
