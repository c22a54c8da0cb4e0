"""The stages that need no sandbox: `prompts`, `responses` and `preprocess`."""

import argparse
import re
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pytest_xrepotest.benchmarks import benchmark_for
from pytest_xrepotest.cli.common import demand_language, progress_bar, settings_from, show
from pytest_xrepotest.cli.original.preprocessing import preprocess, processed_path, samples_in
from pytest_xrepotest.cli.original.responding import PromptFile, Responder, read_prompts, task_of_prompt
from pytest_xrepotest.errors import UsageError, XRepoTestError
from pytest_xrepotest.models.endpoint import EndpointModel
from pytest_xrepotest.protocols import Model
from pytest_xrepotest.records import Task, TaskId
from pytest_xrepotest.registry import Registry
from pytest_xrepotest.results.layout import PROMPTS, Output, place_of, root_above
from pytest_xrepotest.run.answers import Budget
from pytest_xrepotest.run.experiment import Experiment, store_prompts
from pytest_xrepotest.run.plan import Plan
from pytest_xrepotest.settings import Settings
from pytest_xrepotest.store.jsonl import read_records

# XRepoTest's defaults.
_KEY_FILE = Path("/keys/api_key.key")
_INPUT_DIR = Path("../data/responses")
_MOST_TESTS = 10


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
    plan = Plan(settings, Registry(), show)
    tasks = plan.tasks()
    for language in sorted({task.language for task in tasks}):
        own = [task for task in tasks if task.language == language]
        path = (parsed.output_dir or settings.out / "responses" / place_of(settings, language).parent) / PROMPTS
        with progress_bar(f"{language} prompts", len(own)) as bar:
            made = Experiment.prompts_for(plan, own, bar.update)
        store_prompts(Output(root_above(path), show), path, made, alone=True)
        show(f"wrote {len(made)} prompts to {path}")
    return 0


def responses(parsed: argparse.Namespace) -> int:
    settings, registry = model_settings(parsed), Registry()
    folder = parsed.input_dir or (_INPUT_DIR if _INPUT_DIR.is_dir() else settings.out / "responses")
    files = [
        read_prompts(path)
        for path in sorted(folder.rglob(f"*{PROMPTS}"))
        if "previous" not in path.relative_to(folder).parts
    ]
    if not files:
        raise XRepoTestError(f"there is no *{PROMPTS} below {folder}; `xrepotest prompts` writes one")
    budget = Budget(settings)
    responder, status = Responder(settings, budget, show), 0
    for asked in files:
        model, task_for = _model_for(asked, settings, registry)
        with progress_bar(str(asked.path), len(asked.prompts) * settings.samples) as bar:
            done = responder.respond(asked, model, task_for, bar.update)
        show(f"{done.answered} answers are in {done.path}")
        if done.failures:
            show(f"{len(done.failures)} calls failed, and the same command tries them again: {done.failures[0]}")
        if done.stop_reason:
            raise XRepoTestError(f"stopped early: {done.stop_reason}")
        status = status or int(not done.answered)
    show(f"tokens: {budget.spent.total_tokens:,}")
    return status


def preprocess_file(parsed: argparse.Namespace) -> int:
    source, registry = parsed.input_directory, Registry()
    language = (
        (parsed.language or "").lower() or language_in_path(source, registry) or language_in_fences(source, registry)
    )
    target = parsed.output_directory or processed_path(source)
    extract_tests(source, target, settings_from(parsed, lang=(language,)), registry, parsed.max_tests)
    return 0


def extract_tests(
    source: Path,
    target: Path,
    settings: Settings,
    registry: Registry,
    most_tests: int | None,
    say: Callable[[str], None] = show,
) -> None:
    language = registry.language(settings.lang[0])
    records = [record for _, record in read_records(source, "answers file")]
    longest = max(map(samples_in, records), default=0)
    if most_tests is None:
        # Our own samples were asked for, so only a list of XRepoTest's is cut at its default.
        most_tests = longest if any("source" in record for record in records) else _MOST_TESTS
    task_for = None
    try:
        task_for = _task_finder(Plan(settings, registry, say, asks=False))
    except UsageError as error:
        say(f"warning: {error}. Without the tasks, an echo of the source is known by the prompt alone.")
    count = preprocess(source, target, language, benchmark_for(settings), task_for, most_tests)
    say(f"wrote the tests of {count} tasks to {target}")


def _task_finder(plan: Plan) -> Callable[[TaskId], Task | None]:
    entries = {entry.task_id: entry for entry in plan.suite.entries}
    return lambda task_id: plan.task(entries[task_id]) if task_id in entries else None


def _model_for(asked: PromptFile, settings: Settings, registry: Registry) -> tuple[Model, Callable[[TaskId], Task]]:
    """An endpoint needs only the prompts. Other models look at the task, so they need the suite."""
    model, language = registry.model(settings), language_in_path(asked.path, registry)
    if isinstance(model, EndpointModel):
        return model, lambda task_id: task_of_prompt(language or "", task_id, "")
    if language is None:
        raise UsageError(
            f"the model {settings.model} needs the tasks, but no folder of {asked.path} names their language"
        )
    plan = Plan(settings.model_copy(update={"lang": (language,)}), registry, show, asks=False)
    find, tasks = _task_finder(plan), {}
    for task_id in asked.prompts:
        if (task := find(task_id)) is None:
            raise UsageError(f"{asked.path}: unknown task_id {task_id!r}; --tasks names the suite")
        plan.check_answerable(task)
        tasks[task_id] = task
    return plan.model, tasks.__getitem__


def language_in_path(path: Path, registry: Registry) -> str | None:
    folders = (folder.name.lower() for folder in path.absolute().parents[:5])
    return next((name for name in folders if name in registry.language_names), None)


def language_in_fences(path: Path, registry: Registry) -> str:
    owners = {tag: name for name in registry.language_names for tag in registry.language(name).fence_tags}
    replies = (str(record.get("response")) for _, record in read_records(path, "answers file"))
    votes = Counter(owners[tag] for reply in replies for tag in re.findall(r"```(\w+)", reply.lower()) if tag in owners)
    if not votes:
        raise UsageError(f"neither the path nor the replies of {path} show their language; add --lang")
    return votes.most_common(1)[0][0]
