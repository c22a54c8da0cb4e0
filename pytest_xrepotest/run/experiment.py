"""The prompts, answers and results of one experiment in one language."""

from collections import ChainMap
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import cast

from pytest_xrepotest.errors import EndpointError
from pytest_xrepotest.prompts.support import differ_only_in_inventory
from pytest_xrepotest.records import Answer, Prompt, Task, TaskId
from pytest_xrepotest.results import rows
from pytest_xrepotest.results.agent_log import META, TRANSCRIPTS, AgentLog
from pytest_xrepotest.results.answer_file import AnswerFile
from pytest_xrepotest.results.layout import DETAILED, PROMPTS, RESPONSES, Output, place_of, read_rows, write_rows
from pytest_xrepotest.results.reading import Result
from pytest_xrepotest.results.result_files import ResultFiles
from pytest_xrepotest.run.plan import Plan, first_source
from pytest_xrepotest.store.jsonl import Record
from pytest_xrepotest.store.shelf import ShelvedDict

_PromptRows = Mapping[TaskId, Record]


class Experiment:
    def __init__(self, plan: Plan, output: Output, language: str, prompts: _PromptRows, detailed: Path | None) -> None:
        settings, place = plan.settings, place_of(plan.settings, language)
        self._prompts = prompts
        self._answers: list[AnswerFile] = []
        self._agent_log = AgentLog(output, output.root / "responses" / place)
        detailed = detailed or output.root / "results" / place / DETAILED
        with ExitStack() as opened:
            self._results = ResultFiles(output, detailed, plan.provenance(language), settings, asks=bool(plan.prompter))
            opened.callback(self._results.close)
            if plan.prompter:
                source, responses = plan.source_of_answers(language), output.root / "responses" / place / RESPONSES
                if plan.model.cacheable and settings.cache and not settings.fresh:
                    self._prompts = prompts = _as_answered(prompts, read_rows(responses), source)

                def belongs(row: Record) -> bool:
                    return row.get("source") == source and row["prompt"] == prompts.get(row["task_id"], row)["prompt"]

                first = first_source(plan.model, source)
                later = (responses.with_stem(f"{responses.stem}_round{at + 2}") for at in range(settings.repair))
                for path in (responses, *later):
                    self._answers.append(AnswerFile(output, path, source, settings, belongs, first))
                    opened.callback(self._answers[-1].close)
                if not self._answers[0].kept:
                    with output.exclusive():
                        output.set_aside([responses.with_name(META), responses.with_name(TRANSCRIPTS)])
                store_prompts(output, responses.parent.with_name(PROMPTS), prompts)
            self.close = opened.pop_all().close
        self.summary = self._results.summary

    @staticmethod
    def prompts_for(plan: Plan, tasks: Iterable[Task], advance: Callable[[], object] = object) -> _PromptRows:
        """Of one language's tasks. They are all built first, so that a mode's fault costs no call."""
        if plan.prompter is None:
            return {}
        made = ShelvedDict[TaskId, Record]()
        with closing(plan.prompter):
            for task in tasks:
                template = plan.template(task.language)
                made[task.task_id] = rows.prompt_row(task, plan.prompter.prompt(task), template)
                advance()
        return made

    def prompt(self, task: Task) -> Prompt:
        row = self._prompts.get(task.task_id, {})
        return Prompt(system=row.get("system_prompt", ""), user=row.get("prompt", ""))

    def stored_answer(self, task: Task, sample: int, number: int, feedback: str) -> Answer | None:
        """Of the round with this number. Logs in the feedback hold times and seeds, which vary from run to run."""
        answer = self._answers[number - 1].stored(task.task_id, sample) if self._answers else None
        return answer if answer and _steady(answer.feedback) == _steady(feedback) else None

    def save_answer(self, task: Task, sample: int, answer: Answer) -> None:
        if self._answers:
            # A replayed answer can be from a later round than this run has.
            file = self._answers[min(answer.round, len(self._answers)) - 1]
            file.save(task.task_id, self.prompt(task).user, sample, answer)
            self._agent_log.save(task.task_id, sample, answer)

    @contextmanager
    def noting_failure(self, task: Task) -> Iterator[None]:
        try:
            yield
        except EndpointError as error:
            if self._answers:
                self._answers[0].save_failure(task.task_id, self.prompt(task).user, str(error))
            raise

    def save_result(self, task: Task, sample: int, result: Result) -> None:
        self._results.save(task, sample, result)


def _as_answered(prompts: _PromptRows, responses: _PromptRows, source: Record) -> _PromptRows:
    """An experiment keeps its prompts where only an installed version has moved, as on a new machine."""
    answered = {
        task_id: {**prompts[task_id], "prompt": row["prompt"]}
        for task_id, row in responses.items()
        if task_id in prompts
        and row.get("source") == source
        and row["prompt"] != prompts[task_id]["prompt"]
        and differ_only_in_inventory(row["prompt"], prompts[task_id]["prompt"])
    }
    # A copy would bring every shelved prompt into memory.
    return ChainMap(answered, cast("dict[TaskId, Record]", prompts))


def _steady(feedback: str) -> str:
    return " ".join(word for word in feedback.split() if not any(map(str.isdigit, word)))


def store_prompts(output: Output, path: Path, prompts: _PromptRows, *, alone: bool = False) -> None:
    """Prompts of the same template for other tasks stay, unless these are to stand `alone`."""
    template = next(iter(prompts.values()))["template"]
    with output.exclusive():
        stored = read_rows(path)
        if any(row.get("template") != template for row in stored.values()):
            output.set_aside([path])
            stored.clear()
        stored.update(prompts)
        write_rows(path, prompts if alone else stored)
