"""The model `own-tests`: each task's answer is the repository's own tests that reach its function."""

import json
from collections.abc import Callable, Mapping

from pytest_xrepotest.environments.tracing import Traces
from pytest_xrepotest.protocols import Language
from pytest_xrepotest.records import Answer, Prompt, Task

NAME = "own-tests"


class OwnTestsModel:
    description = "the repository's own tests that reach each function"
    identity: Mapping[str, object] = {"model": NAME}
    cacheable = False

    def equip(self, traces: Callable[[], Traces], language_for: Callable[[str], Language]) -> None:
        self._traces = traces
        self._language_for = language_for

    def answer(self, task: Task, prompt: Prompt, sample: int) -> Answer:
        return answer_of(passing_tests(self._traces(), self._language_for(task.language), task))


def passing_tests(traces: Traces, language: Language, task: Task) -> dict[str, str]:
    """A test that fails under the native tool says something of the machine, and nothing of its authors."""
    return traces.excerpts(
        language, task, (test for test in traces.reaching(language, task) if test.status == "passed")
    )


def answer_of(files: Mapping[str, str]) -> Answer:
    return Answer(text=json.dumps(files), form="files")
