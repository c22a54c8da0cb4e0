"""The stages `prompts` and `responses`, and XRepoTest's flags for calling a model."""

import argparse
from pathlib import Path
from typing import Any

from pytest_xrepotest.cli import common
from pytest_xrepotest.cli.common import demand_language, progress_bar, settings_from, show
from pytest_xrepotest.cli.original.folders import language_in_path
from pytest_xrepotest.cli.original.prompt_files import read_prompts
from pytest_xrepotest.errors import UsageError, XRepoTestError
from pytest_xrepotest.models.base import ModelBase
from pytest_xrepotest.options import Group
from pytest_xrepotest.records import Prompt, TaskId
from pytest_xrepotest.results.layout import PROMPTS, Output, folder_name, place_of, root_above, variant_name
from pytest_xrepotest.results.responses import store_prompts
from pytest_xrepotest.run.answers import Question
from pytest_xrepotest.run.batch import answer_all
from pytest_xrepotest.run.budget import Budget
from pytest_xrepotest.settings import Settings

# XRepoTest's defaults.
_KEY_FILE = Path("/keys/api_key.key")
_INPUT_DIR = Path("../data/responses")


def add_calling(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--api_key", "--api-key", help="other users can read this; prefer --api-key-file")
    parser.add_argument("--max_retries", "--max-retries", type=common.positive, help="attempts at a call, in all")
    common.add_options(parser, Group.CALLING, Group.BUDGET, retries="2", retry_delay="5")


def model_settings(parsed: argparse.Namespace) -> Settings:
    fixed: dict[str, Any] = {"model": parsed.model}
    if parsed.api_key:
        fixed["api_key"] = parsed.api_key
    elif parsed.xrepotest_api_base and not parsed.xrepotest_api_key_file and _KEY_FILE.is_file():
        fixed["api_key_file"] = _KEY_FILE
    if parsed.max_retries:
        fixed["retries"] = parsed.max_retries - 1
    if parsed.no_multithreading:
        fixed["concurrency"] = 1
    return settings_from(parsed, **fixed)


def prompts(parsed: argparse.Namespace) -> int:
    settings = settings_from(parsed)
    demand_language(settings)
    if parsed.output_dir and len(settings.lang) != 1:
        raise UsageError("--output_dir holds the prompts of one language")
    plan = common.plan(settings)
    for language in sorted({entry.language for entry in plan.entries()}):
        own = [entry for entry in plan.entries() if entry.language == language]
        path = (parsed.output_dir or settings.out / "responses" / place_of(settings, language).parent) / PROMPTS
        with progress_bar(f"{language} prompts", len(own)) as bar:
            made = plan.prompts(own, bar.update)
        store_prompts(Output(root_above(path), show), path, made, alone=True)
        show(f"wrote {len(made)} prompts to {path}")
    return 0


def responses(parsed: argparse.Namespace) -> int:
    settings = model_settings(parsed)
    folder = parsed.input_dir or (_INPUT_DIR if _INPUT_DIR.is_dir() else settings.out / "responses")
    paths = (path for path in sorted(folder.rglob(f"*{PROMPTS}")) if "previous" not in path.relative_to(folder).parts)
    files = {path: read_prompts(path) for path in paths}
    if not files:
        raise XRepoTestError(f"there is no *{PROMPTS} below {folder}; `xrepotest prompts` writes one")
    budget, status = Budget(settings), 0
    for source, (asked, template) in files.items():
        model, questions = _questions(source, asked, settings)
        path = source.parent / folder_name(variant_name(settings)) / f"{source.stem}_responses.jsonl"
        if not answer_all(model, questions, path, settings, budget, show, template=template):
            status = 1
    show(f"tokens: {budget.spent.total_tokens:,}")
    return status


def _questions(source: Path, asked: dict[TaskId, Prompt], settings: Settings) -> tuple[ModelBase, list[Question]]:
    """An endpoint needs only the prompts. Other models look at the task, so they need the task set."""
    model, language, tasks = common.registry().model(settings), language_in_path(source), {}
    if model.needs_tasks:
        if language is None:
            raise UsageError(
                f"the model {settings.model} needs the tasks, but no folder of {source} names their language"
            )
        selection = common.select(settings.model_copy(update={"lang": (language,)}))
        model.open(selection)
        for task_id in asked:
            tasks[task_id] = selection.task_with_id(language, task_id, source)
            model.check(tasks[task_id])
    return model, [
        Question(language or "", task_id, sample, prompt, tasks.get(task_id))
        for task_id, prompt in asked.items()
        for sample in range(settings.samples)
    ]
