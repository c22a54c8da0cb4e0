"""What a run asks of a model besides its answers. A plugin's model needs only the `Model` protocol."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path

from pytest_xrepotest.protocols import Model
from pytest_xrepotest.records import Answer, Prompt, Task
from pytest_xrepotest.store.jsonl import Record
from pytest_xrepotest.tasks.selection import Selection


class ModelBase(ABC):
    description: str
    identity: Mapping[str, object]
    cacheable = False
    #: What version 0.1.0 stored its answers under, where that differs from `identity`.
    first_identity: Mapping[str, object] | None = None
    #: False if `answer_prompt` works, so that a file of prompts is enough.
    needs_tasks = True
    #: False if the usage in its answers was paid for by an earlier run.
    is_billed = True
    #: False if it reads more as it works, so that a prompt's length says nothing of its cost.
    reads_only_its_prompt = True

    def open(self, selection: Selection) -> None:  # noqa: B027
        """Learn the run's tasks. This must work without an engine."""

    def check(self, task: Task) -> None:  # noqa: B027
        """Raise `UsageError` if it cannot answer the task. All tasks are checked before any call."""

    @abstractmethod
    def answer(self, task: Task, prompt: Prompt, sample: int) -> Answer: ...

    def answer_prompt(self, prompt: Prompt) -> Answer:
        raise NotImplementedError

    def identity_in(self, language: str) -> Record:
        """What tells its experiments in one language apart."""
        return dict(self.identity)

    def recorded_source(self, language: str) -> Record | None:
        """Where its answers came from, if they are another model's."""
        return None

    def replayed(self, language: str) -> Record | None:
        """For reports: the `model` whose answers it repeats and, if that is known, their `mode`."""
        return None

    def close(self) -> None:  # noqa: B027
        """End what it started."""


class PluginModel(ModelBase):
    def __init__(self, model: Model, files: Sequence[Path] = ()) -> None:
        """`files` hold its answers, and are kept from tests."""
        self._model, self._files = model, files
        self.description, self.identity, self.cacheable = model.description, model.identity, model.cacheable

    def open(self, selection: Selection) -> None:
        selection.repositories.hide(self._files)

    def answer(self, task: Task, prompt: Prompt, sample: int) -> Answer:
        return self._model.answer(task, prompt, sample)
