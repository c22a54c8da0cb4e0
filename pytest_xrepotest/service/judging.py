"""The one judge, for replies that name their task, in a process that runs for days."""

import threading
from contextlib import closing, suppress

from pytest_xrepotest.environments.pool import Environments
from pytest_xrepotest.errors import SandboxError, UsageError
from pytest_xrepotest.judge import Judge
from pytest_xrepotest.judge.faults import verdict_of_error
from pytest_xrepotest.models.secrets import Secrets
from pytest_xrepotest.records import Answer, normal_id
from pytest_xrepotest.service.messages import Reply, Result
from pytest_xrepotest.store.cache import RecentCache
from pytest_xrepotest.tasks.selection import Selection

#: Training draws its tasks at random, so it needs more sandboxes than a run, which takes one repository at a time.
WARM = 32


class TaskJudge:
    """Safe across threads. It writes nothing to disk for an answer."""

    def __init__(self, selection: Selection, warm: int = WARM, *, raises_usage_errors: bool = False) -> None:
        """A server has met its own usage errors by the time that it takes requests."""
        self._raises_usage_errors = raises_usage_errors
        self._selection, self._secrets = selection, Secrets.of_run(selection.settings)
        self._entries = {(each.language, each.task_id): each for each in selection.entries()}
        self._loading = threading.Lock()
        resources = selection.resources
        resources.cache, resources.lasting = RecentCache(), True
        pool = Environments(resources.provider(), resources.repositories, spare=warm)
        self._judge = Judge(selection.settings.judging, selection.benchmark, resources, pool)

    def __call__(self, reply: Reply) -> Result:
        entry = task = None
        with suppress(ValueError):
            entry = self._entries.get((reply.language.strip().lower(), normal_id(reply.task_id)))
        if entry is None:
            named = f"no {reply.language!r:.40} task with the id {reply.task_id!r:.80}"
            return Result.of_error(f"the loaded tasks have {named}", unknown_task=True)
        try:
            with self._loading:
                task = self._selection.task(entry)
            return Result.of(self._judge.judge(task, Answer(text=reply.reply)))
        except Exception as error:
            if self._raises_usage_errors and isinstance(error, UsageError):
                raise
            verdict = verdict_of_error(error)
            reason = self._selection.repositories.explained(task, verdict.reason) if task else verdict.reason
            blanked = verdict.model_copy(update={"reason": self._secrets.in_error(reason)})
            return Result.of(blanked, transient=isinstance(error, SandboxError))

    def close(self) -> None:
        with closing(self._selection.repositories):
            self._judge.close()
