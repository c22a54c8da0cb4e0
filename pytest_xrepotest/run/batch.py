"""Answers to a set of prompts, which go to a file and are not judged."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

from tqdm import tqdm

from pytest_xrepotest.errors import BudgetSpent, Halted, HarnessError, XRepoTestError
from pytest_xrepotest.models.base import ModelBase
from pytest_xrepotest.records import Answer, TaskId
from pytest_xrepotest.results.answer_file import AnswerFile, Source
from pytest_xrepotest.results.layout import Output, root_above
from pytest_xrepotest.run.answers import Answers, Question
from pytest_xrepotest.run.budget import Budget
from pytest_xrepotest.run.calls import CallLoop
from pytest_xrepotest.run.forecast import forecast
from pytest_xrepotest.sandbox.progress import Progress
from pytest_xrepotest.settings import Settings

_FAILURES_TO_STOP = 5
#: Nothing waits to be judged here. The window is wide so that one slow reply holds up no others.
_WINDOW_PER_CALL = 25


def answer_all(
    model: ModelBase,
    questions: Sequence[Question],
    path: Path,
    settings: Settings,
    budget: Budget,
    progress: Progress,
    *,
    template: str | None = None,
    given: Mapping[TaskId, Answer] = {},
) -> int:
    """Fill the file at `path`, and return how many questions have an answer. `given` ones need no call.

    As in XRepoTest, a stored answer is kept and a stored failure is asked again.
    """
    prompts = {each.task_id: {"prompt": each.prompt.user} for each in questions}
    source = Source.of(model, dict(model.identity), settings.label, template)
    file = AnswerFile(Output(root_above(path), progress), path, source, settings, prompts, adopts=True)
    answers, named = Answers(model, settings, budget), {str(at): each for at, each in enumerate(questions)}

    def ask(name: str) -> Answer:
        question = named[name]
        if question.task_id not in given:
            return answers.get(question, file)
        file.save(question.task_id, question.prompt.user, question.sample, given[question.task_id])
        return given[question.task_id]

    calls = CallLoop(list(named), ask, settings.concurrency, _WINDOW_PER_CALL * settings.concurrency)
    with closing(model), closing(file):
        try:
            unasked = (each for each in questions if each.task_id not in given)
            if expected := forecast(model, unasked, partial(answers.stored, file=file), settings):
                progress(expected.replace("--xrepotest-", "--"))
            calls.start()
            answered, failures = _collect(calls, list(named))
        finally:
            calls.halt()
    if answers.reuse.count:
        progress(answers.reuse.line().replace("--xrepotest-", "--"))
    progress(f"{answered} answers are in {path}")
    if failures:
        progress(f"{len(failures)} calls failed, and the same command tries them again: {failures[0]}")
    if calls.stop_reason:
        raise XRepoTestError(f"stopped early: {calls.stop_reason}")
    return answered


def _collect(calls: CallLoop, names: list[str]) -> tuple[int, list[str]]:
    """Return the number of answers, and the causes of the calls that failed."""
    answered, failures, in_a_row = 0, [], 0
    for name in tqdm(names, desc="asking", unit="answer", disable=None):
        try:
            calls.take(name)
            answered += 1
            in_a_row = 0
        except (BudgetSpent, Halted):
            continue
        except HarnessError as error:
            failures.append(str(error))
            in_a_row += 1
            if in_a_row == _FAILURES_TO_STOP and name != names[-1]:
                calls.halt(f"{in_a_row} calls in a row failed: {error}")
    return answered, failures
