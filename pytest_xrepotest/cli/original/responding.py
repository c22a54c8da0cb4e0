"""The `responses` stage: answers for a file of prompts, ours or XRepoTest's."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from pytest_xrepotest.errors import HarnessError, RunRefused, StorageError, UsageError
from pytest_xrepotest.protocols import Model
from pytest_xrepotest.records import Answer, Prompt, Task, TaskId, encodable, normal_id
from pytest_xrepotest.results.answer_file import AnswerFile
from pytest_xrepotest.results.layout import Output, folder_name, root_above, variant_name
from pytest_xrepotest.run.answers import Answers, Budget, BudgetSpent
from pytest_xrepotest.run.lookahead import Halted, Lookahead
from pytest_xrepotest.run.plan import first_source, source_record
from pytest_xrepotest.sandbox.progress import Progress
from pytest_xrepotest.settings import Settings
from pytest_xrepotest.store.jsonl import Record, read_records

_FAILURES_TO_STOP = 5


@dataclass(frozen=True)
class PromptFile:
    path: Path
    prompts: Mapping[TaskId, Prompt]
    #: None for prompts that XRepoTest wrote.
    template: str | None


@dataclass(frozen=True)
class Responded:
    path: Path
    answered: int
    failures: list[str]
    stop_reason: str | None


def read_prompts(path: Path) -> PromptFile:
    prompts: dict[TaskId, Prompt] = {}
    templates = set()
    for line, record in read_records(path, "prompts file"):
        try:
            task_id = normal_id(record.get("task_id"))
            if task_id in prompts or not isinstance(record.get("prompt"), str):
                raise ValueError(f"task_id {task_id!r} is used twice" if task_id in prompts else "there is no `prompt`")
        except ValueError as error:
            raise UsageError(f"{path}:{line}: {error}") from error
        prompts[task_id] = Prompt(
            system=encodable(str(record.get("system_prompt") or "")), user=encodable(record["prompt"])
        )
        templates.add(str(record.get("template") or ""))
    if not prompts:
        raise UsageError(f"{path} holds no prompts")
    return PromptFile(path, prompts, (templates.pop() or None) if len(templates) == 1 else None)


def task_of_prompt(language: str, task_id: TaskId, prompt: str) -> Task:
    """Where the suite is not at hand. A prompt shows the function, which is enough to know an echo of it."""
    return Task(
        task_id=task_id, language=language, function_name="?", file_path="?/?", focal_code="\0", file_content=prompt
    )


class Responder:
    def __init__(self, settings: Settings, budget: Budget, progress: Progress) -> None:
        self._settings = settings
        self._budget = budget
        self._progress = progress

    def respond(
        self,
        asked: PromptFile,
        model: Model,
        task_for: Callable[[TaskId], Task],
        advance: Callable[[], object],
        path: Path | None = None,
        given: Mapping[TaskId, Answer] | None = None,
    ) -> Responded:
        """As in XRepoTest, a stored answer is kept and a stored failure is asked again. `given` ones need no call."""
        settings = self._settings
        source = source_record(dict(model.identity), settings, asked.template)
        path = path or asked.path.parent / folder_name(variant_name(settings)) / f"{asked.path.stem}_responses.jsonl"

        def belongs(row: Record) -> bool:
            prompt = asked.prompts.get(normal_id(row["task_id"]))
            return row.get("source", source) == source and (prompt is None or row.get("prompt") == prompt.user)

        output = Output(root_above(path), self._progress)
        file = AnswerFile(output, path, source, settings, belongs, first_source(model, source))
        answers = Answers(model, settings, self._budget)
        slots = {
            f"{task_id!r} {sample}": (task_id, sample)
            for task_id in asked.prompts
            for sample in range(settings.samples)
        }

        def ask(name: str) -> None:
            task_id, sample = slots[name]
            prompt = asked.prompts[task_id]
            try:
                if given and task_id in given:
                    file.save(task_id, prompt.user, sample, given[task_id])
                else:
                    save = partial(file.save, task_id, prompt.user, sample)
                    answers.get(task_for(task_id), prompt, sample, save, file.stored(task_id, sample))
            except (RunRefused, StorageError) as error:
                stopped.append(str(error))
                calls.halt()
                raise Halted from error
            except HarnessError as error:
                file.save_failure(task_id, prompt.user, str(error))
                raise
            finally:
                advance()

        stopped: list[str] = []
        # Nothing waits to be judged here. The window is wide so that one slow reply holds up no others.
        calls: Lookahead[None] = Lookahead(list(slots), ask, settings.concurrency, 25 * settings.concurrency)
        try:
            calls.start()
            answered, failures = _collect(calls, list(slots), stopped)
        finally:
            calls.halt()
            file.close()
        if answers.reuse.count:
            self._progress(answers.reuse.line().replace("--xrepotest-", "--"))
        return Responded(path, answered, failures, stopped[0] if stopped else None)


def _collect(calls: Lookahead[None], names: list[str], stopped: list[str]) -> tuple[int, list[str]]:
    answered, in_a_row, failures = 0, 0, []
    for name in names:
        try:
            calls.take(name, "stage")
            answered, in_a_row = answered + 1, 0
        except BudgetSpent as error:
            stopped.append(str(error))
        except Halted:
            continue
        except HarnessError as error:
            failures.append(str(error))
            in_a_row += 1
            if in_a_row == _FAILURES_TO_STOP and name != names[-1]:
                stopped.append(f"{in_a_row} calls in a row failed: {error}")
                calls.halt()
    return answered, failures
