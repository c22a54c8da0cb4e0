"""The built-in models: an endpoint, a replayed file, a repository's own tests, and two fixed points."""

from collections.abc import Mapping

import pluggy

from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.models import own_tests
from pytest_xrepotest.models.base import ModelBase
from pytest_xrepotest.models.replay import ReplayModel
from pytest_xrepotest.options.core import DEFAULT_BENCHMARK
from pytest_xrepotest.protocols import Model
from pytest_xrepotest.records import Answer, Prompt, Task
from pytest_xrepotest.settings import Settings
from pytest_xrepotest.tasks import starter
from pytest_xrepotest.tasks.selection import Selection


class ReferenceModel(ModelBase):
    description = "each task's known-good answer"
    identity: Mapping[str, object] = {"model": "reference"}

    def open(self, selection: Selection) -> None:
        """The answers of the starter tasks are our own. Those of a task file or of a subclass could be anyone's."""
        settings = selection.settings
        if type(self) is ReferenceModel and (settings.tasks, settings.benchmark) == (starter.NAME, DEFAULT_BENCHMARK):
            selection.resources.trusted = True

    def check(self, task: Task) -> None:
        if task.reference_answer is None:
            raise UsageError(f"the model `reference` needs a `reference_answer`, and task {task.task_id} has none")

    def answer(self, task: Task, prompt: Prompt, sample: int) -> Answer:
        return Answer(text=task.reference_answer or "", form="code")


class EmptyModel(ModelBase):
    description = "an empty reply to every task"
    identity: Mapping[str, object] = {"model": "empty"}

    def answer(self, task: Task, prompt: Prompt, sample: int) -> Answer:
        return Answer(text="")


@pluggy.HookimplMarker("pytest")(trylast=True)
def pytest_xrepotest_model(settings: Settings) -> Model | None:
    """None for an agent, since those come from a hook of their own."""
    kind, colon, argument = settings.model.partition(":")
    if settings.model == "reference":
        return ReferenceModel()
    if settings.model == "empty":
        return EmptyModel()
    if settings.model == own_tests.NAME:
        return own_tests.OwnTestsModel()
    if kind == "replay":
        return ReplayModel(argument)
    if kind == "agent" and colon:
        return None
    # Workers ask no model, so they need not import it.
    from pytest_xrepotest.models.endpoint import EndpointModel

    return EndpointModel(settings)
