"""Answers to a set of prompts, which go to a file and are not judged."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path

from pytest_xrepotest.errors import BudgetSpent, Halted, HarnessError
from pytest_xrepotest.models.base import ModelBase
from pytest_xrepotest.records import Answer, TaskId
from pytest_xrepotest.results.answer_file import AnswerFile, Source
from pytest_xrepotest.results.layout import Output, root_above
from pytest_xrepotest.run.answers import Answers, Question
from pytest_xrepotest.run.budget import Budget
from pytest_xrepotest.run.calls import CallLoop
from pytest_xrepotest.sandbox.progress import Progress
from pytest_xrepotest.settings import Settings

_FAILURES_TO_STOP = 5
#: Nothing waits to be judged here. The window is wide so that one slow reply holds up no others.
_WINDOW_PER_CALL = 25


@dataclass
class Answered:
    count: int = 0
    failures: list[str] = field(default_factory=list)
    stop_reason: str | None = None


class Batches:
    """Any number of files, within one budget."""

    def __init__(self, settings: Settings, progress: Progress) -> None:
        self._settings, self._progress = settings, progress
        self.budget = Budget(settings)

    def answer(
        self,
        model: ModelBase,
        questions: Sequence[Question],
        path: Path,
        advance: Callable[[], object],
        template: str | None = None,
        given: Mapping[TaskId, Answer] | None = None,
    ) -> Answered:
        """As in XRepoTest, a stored answer is kept and a stored failure is asked again. `given` ones need no call."""
        settings, answers, done = self._settings, Answers(model, self._settings, self.budget), Answered()
        prompts = {each.task_id: {"prompt": each.prompt.user} for each in questions}
        source = Source.of(model, dict(model.identity), settings.label, template)
        file = AnswerFile(Output(root_above(path), self._progress), path, source, settings, prompts, adopts=True)
        named = {str(at): each for at, each in enumerate(questions)}

        def ask(name: str) -> Answer:
            question = named[name]
            if given and question.task_id in given:
                file.save(question.task_id, question.prompt.user, question.sample, given[question.task_id])
                return given[question.task_id]
            return answers.get(question, file)

        calls, in_a_row = CallLoop(list(named), ask, settings.concurrency, _WINDOW_PER_CALL * settings.concurrency), 0
        with closing(model), closing(file):
            try:
                calls.start()
                for at, name in enumerate(named, 1):
                    try:
                        with suppress(BudgetSpent, Halted):
                            calls.take(name)
                            done.count, in_a_row = done.count + 1, 0
                    except HarnessError as error:
                        done.failures.append(str(error))
                        if (in_a_row := in_a_row + 1) == _FAILURES_TO_STOP and at < len(named):
                            calls.halt(f"{in_a_row} calls in a row failed: {error}")
                    advance()
            finally:
                calls.halt()
        if answers.reuse.count:
            self._progress(answers.reuse.line().replace("--xrepotest-", "--"))
        done.stop_reason = calls.stop_reason
        return done
