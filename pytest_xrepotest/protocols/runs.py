"""What a run is made of, besides languages and sandboxes."""

from collections.abc import Mapping
from typing import Protocol

from pytest_xrepotest.protocols.installing import Files
from pytest_xrepotest.protocols.languages import Language
from pytest_xrepotest.records import Answer, Prompt, Task


class Model(Protocol):
    """Writes answers. It is called from several threads at once."""

    #: Shown in the header of a run.
    description: str
    #: All that decides an answer besides the prompt. It must hold no secret.
    identity: Mapping[str, object]
    #: Whether answers are worth keeping in the cache.
    cacheable: bool

    def answer(self, task: Task, prompt: Prompt, sample: int) -> Answer:
        """Raise `HarnessError` for a fault that is not the model's."""


class PromptMode(Protocol):
    def __call__(self, task: Task, standard: Prompt, language: Language) -> Prompt:
        """Return the prompt for a task, usually `standard` with context added."""


class Cache(Protocol):
    def get(self, kind: str, key: str) -> str | None: ...

    def put(self, kind: str, key: str, value: str) -> None: ...


class Repositories(Protocol):
    """The content of the tasks' repositories."""

    def digest(self, task: Task) -> str: ...

    def archive(self, task: Task) -> bytes: ...

    def attachment(self, task: Task, name: str) -> bytes: ...

    def files(self, task: Task) -> Files:
        """The regular files in its archive."""

    def private_files(self, task: Task) -> set[str]:
        """The paths in its folder that its archive leaves out, because git ignores them or they look like secrets."""
