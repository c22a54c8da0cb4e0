"""Gets one answer: from the run's own files, from the cache or, within the budget, from the model."""

import time
from collections.abc import Mapping
from typing import NamedTuple

from pytest_xrepotest.errors import HarnessError, RunRefused, StorageError, XRepoTestError
from pytest_xrepotest.models.base import ModelBase
from pytest_xrepotest.models.secrets import Secrets
from pytest_xrepotest.records import Answer, Prompt, Task, TaskId, Usage
from pytest_xrepotest.results.answer_file import AnswerFile
from pytest_xrepotest.results.totals import Reuse
from pytest_xrepotest.run.budget import Budget
from pytest_xrepotest.run.repair import NextRound
from pytest_xrepotest.settings import Settings
from pytest_xrepotest.store.cache import cache_in
from pytest_xrepotest.store.digests import digest


class Question(NamedTuple):
    language: str
    task_id: TaskId
    sample: int
    #: That of the first round, under which the answers of all rounds are stored.
    prompt: Prompt
    #: None where only a file of prompts is at hand.
    task: Task | None
    repair: NextRound | None = None

    @property
    def asked(self) -> Prompt:
        return self.repair.prompt if self.repair else self.prompt


class Answers:
    """Safe across threads."""

    def __init__(self, model: ModelBase, settings: Settings, budget: Budget) -> None:
        self._model, self._settings, self._budget = model, settings, budget
        self._cache = cache_in(settings.cache if model.cacheable else None)
        self.reuse = Reuse()

    def get(self, question: Question, file: AnswerFile | None, *, from_file: bool = True) -> Answer:
        """The answer is in `file` afterwards, even when the cache's disk is full. So is a call that failed."""
        task_id, sample, prompt, repair = question.task_id, question.sample, question.prompt.user, question.repair
        if stored := self._in_file(question, file if from_file else None):
            return self.reuse.add(stored)
        cached = self.cached(question)
        try:
            answer = self.reuse.add(cached) if cached else self._ask(question)
        except HarnessError as error:
            if file and not repair and not isinstance(error, RunRefused | StorageError):
                file.save_failure(task_id, prompt, Secrets.of_run(self._settings).in_error(str(error)))
            raise
        try:
            if answer.is_reusable and not cached:
                self._keep(self._key(self._model.identity, question), answer)
        finally:
            if repair:
                marks = {"round": repair.number, "feedback": repair.feedback, "saw_mutants": repair.saw_mutants}
                answer = answer.model_copy(update=marks)
            if file:
                file.save(task_id, prompt, sample, answer)
        return answer

    def stored(self, question: Question, file: AnswerFile | None) -> Answer | None:
        """What `get` would give without a call."""
        return self._in_file(question, file) or self.cached(question)

    def _in_file(self, question: Question, file: AnswerFile | None) -> Answer | None:
        feedback = question.repair.feedback if question.repair else ""
        stored = file.stored(question.task_id, question.sample, feedback) if file else None
        return stored if stored and stored.is_reusable and not self._settings.fresh else None

    def cached(self, question: Question) -> Answer | None:
        identities = [self._model.identity]
        # Version 0.1.0's key held the request's secrets and no routing, so it cannot tell whose a routed answer is.
        if self._model.first_identity and "routing" not in self._model.identity:
            identities.append(self._model.first_identity)
        for key in () if self._settings.fresh else (self._key(each, question) for each in identities):
            if (kept := self._cache.get("answers", key)) and (answer := Answer.model_validate_json(kept)).is_reusable:
                return answer.dated(self._cache.written("answers", key))
        return None

    def _key(self, identity: Mapping[str, object], question: Question) -> str:
        """The task is in it so that two tasks with one prompt cannot race to fill one entry."""
        prompt, label = question.asked, [self._settings.label] if self._settings.label else []
        place = question.sample, question.language, question.task_id
        return digest(dict(identity), prompt.system, prompt.user, *place, *label)

    def _keep(self, key: str, answer: Answer) -> None:
        # The folder that held the earlier one may be gone, which makes this its only copy.
        if earlier := self._cache.get("answers", key):
            self._cache.put("replaced-answers", digest(key, earlier), earlier)
        self._cache.put("answers", key, answer.model_dump_json())

    def _ask(self, question: Question) -> Answer:
        model, task, prompt = self._model, question.task, question.asked
        with self._budget.call():
            try:
                answer = model.answer(task, prompt, question.sample) if task else model.answer_prompt(prompt)
            except XRepoTestError as error:
                if isinstance(error, HarnessError) and isinstance(error.usage, Usage) and error.usage.total_tokens:
                    self._budget.charge(error.usage)
                raise
            except Exception as error:
                raise HarnessError(f"the model {self._settings.model} raised {error!r}") from error
            self._budget.charge(answer.usage if model.is_billed else Usage())
        return answer.dated(time.time()) if model.cacheable else answer
