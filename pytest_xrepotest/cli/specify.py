"""`xrepotest specify`: make tasks for `equivalence-code` of a run's valid equivalence tests."""

import argparse
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path

from pytest_xrepotest.cli import common
from pytest_xrepotest.cli.best_answers import Passing, best_passing
from pytest_xrepotest.cli.common import show
from pytest_xrepotest.errors import UsageError, XRepoTestError
from pytest_xrepotest.options import Group
from pytest_xrepotest.prompts.prompter import Prompter
from pytest_xrepotest.records import Answer, Prompt, Task, TaskId
from pytest_xrepotest.results import rows
from pytest_xrepotest.results.layout import RESPONSES, folder_name, read_rows, variant_name
from pytest_xrepotest.run.answers import Question
from pytest_xrepotest.run.batch import answer_all
from pytest_xrepotest.run.budget import Budget
from pytest_xrepotest.settings import Settings, reads_prompts
from pytest_xrepotest.store.jsonl import write_records
from pytest_xrepotest.tasks.files import record_of

_BENCHMARK = "equivalence"


def declare(parser: argparse.ArgumentParser) -> None:
    described = "folders that hold results (default: --out); of several tests for one function, the best is taken"
    parser.add_argument("folders", metavar="DIR", type=Path, nargs="*", help=described)
    parser.add_argument("--output", "-o", type=Path, required=True, help="the task file to write")
    parser.add_argument("--model", required=True, help="the model that writes the docstrings")
    gates = ("min_coverage", "min_branch_coverage", "min_mutation")
    calls = (Group.SAMPLING, Group.CALLING, Group.PRICES, Group.BUDGET)
    usual = {name: str(common.registry().spec(_BENCHMARK).defaults[name]) for name in ("mode", "min_branch_coverage")}
    common.add_options(parser, Group.TASKS, *gates, Group.PROMPTING, *calls, Group.FOLDERS, without="samples", **usual)


def run(parsed: argparse.Namespace) -> int:
    from pytest_xrepotest.benchmarks.equivalence import specification

    if not reads_prompts(parsed.model) or parsed.model.startswith("agent:"):
        raise UsageError(f"--model must name a model at an endpoint, not {parsed.model}")
    settings = common.settings_from(parsed, model=parsed.model, benchmark=_BENCHMARK, mutation=True)
    good = best_passing(parsed, _BENCHMARK)
    _check(good, parsed.output)
    tasks = {each.task.task_id: specification.with_test(each.task, each.verdict) for each in good}
    registry = common.registry()
    prompter = Prompter(
        settings, specification.SpecificationPrompts(settings), registry, None, good[0].selection.resources
    )
    with closing(prompter), closing(good[0].selection.repositories):
        prompts = {task_id: prompter.prompt(task) for task_id, task in tasks.items()}
    answers = _ask(settings, tasks, prompts)
    records = []
    for task_id, task in tasks.items():
        try:
            if task_id in answers:
                docstring = specification.specification_in(answers[task_id], task)
                records.append({**record_of(task), "specification": docstring, "specified_by": settings.model})
        except ValueError as error:
            show(f"left out {task.function_name} in {task.file_path}: {error}")
    if not records:
        raise XRepoTestError(f"no function got a specification, so {parsed.output} was not written")
    write_records(parsed.output, records)
    show(f"wrote {len(records)} tasks to {parsed.output}")
    return int(len(answers) < len(tasks))


def _check(good: Sequence[Passing], output: Path) -> None:
    if not good:
        raise XRepoTestError("no equivalence test is valid and meets the gates; see --min-branch-coverage")
    if len({each.task.task_id for each in good}) < len(good):
        raise UsageError("these results are of several task sets whose task ids overlap; name the folder of one")
    if output.resolve() in {file.resolve() for each in good for file in each.selection.task_set.files}:
        raise UsageError(f"--output would replace {output}, which holds the run's tasks")


def _ask(settings: Settings, tasks: Mapping[TaskId, Task], prompts: Mapping[TaskId, Prompt]) -> dict[TaskId, Answer]:
    path = settings.out / "responses" / _BENCHMARK / "specifications" / folder_name(variant_name(settings)) / RESPONSES
    questions = [Question(task.language, task_id, 0, prompts[task_id], task) for task_id, task in tasks.items()]
    budget = Budget(settings)
    answer_all(common.registry().model(settings), questions, path, settings, budget, show)
    show(f"tokens: {budget.spent.total_tokens:,}")
    stored = {task_id: rows.answers_in(row) for task_id, row in read_rows(path).items() if task_id in tasks}
    return {task_id: answers[0] for task_id, answers in stored.items() if 0 in answers}
