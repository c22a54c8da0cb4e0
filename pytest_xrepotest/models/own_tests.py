"""The model `own-tests`: each task's answer is the repository's own tests that reach its function."""

import json
from collections.abc import Mapping

from pytest_xrepotest.environments.tracing import Traces
from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.models.base import ModelBase
from pytest_xrepotest.protocols import Language
from pytest_xrepotest.records import Answer, Prompt, Task
from pytest_xrepotest.tasks.selection import Selection

NAME = "own-tests"


class OwnTestsModel(ModelBase):
    description = "the repository's own tests that reach each function"
    identity: Mapping[str, object] = {"model": NAME}

    def open(self, selection: Selection) -> None:
        if not selection.benchmark.takes_own_tests:
            raise UsageError(f"a repository's own tests cannot take the {selection.settings.benchmark} benchmark")
        self._resources = selection.resources

    def check(self, task: Task) -> None:
        self._traces = self._resources.traces

    def answer(self, task: Task, prompt: Prompt, sample: int) -> Answer:
        return answer_of(passing_tests(self._traces, self._resources.language_for(task.language), task))


def passing_tests(traces: Traces, language: Language, task: Task) -> dict[str, str]:
    """A test that fails under the native tool says something of the machine, and nothing of its authors."""
    return traces.excerpts(
        language, task, (test for test in traces.reaching(language, task) if test.status == "passed")
    )


def answer_of(files: Mapping[str, str]) -> Answer:
    return Answer(text=json.dumps(files), form="files")
