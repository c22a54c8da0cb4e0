"""The stages that need no sandbox: `prompts`, `responses` and `preprocess`."""

import argparse
import re
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pytest_xrepotest.cli import common
from pytest_xrepotest.cli.common import demand_language, progress_bar, settings_from, show
from pytest_xrepotest.cli.original.preprocessing import preprocess, processed_path, samples_in
from pytest_xrepotest.cli.original.prompt_files import PromptFile, read_prompts
from pytest_xrepotest.errors import UsageError, XRepoTestError
from pytest_xrepotest.models.base import ModelBase
from pytest_xrepotest.registry import Registry
from pytest_xrepotest.results.layout import PROMPTS, Output, folder_name, place_of, root_above, variant_name
from pytest_xrepotest.results.responses import store_prompts
from pytest_xrepotest.run.answers import Question
from pytest_xrepotest.run.batch import Batches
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
    settings, registry = model_settings(parsed), Registry()
    folder = parsed.input_dir or (_INPUT_DIR if _INPUT_DIR.is_dir() else settings.out / "responses")
    files = [
        read_prompts(path)
        for path in sorted(folder.rglob(f"*{PROMPTS}"))
        if "previous" not in path.relative_to(folder).parts
    ]
    if not files:
        raise XRepoTestError(f"there is no *{PROMPTS} below {folder}; `xrepotest prompts` writes one")
    batches, status = Batches(settings, show), 0
    for asked in files:
        model, questions = _questions(asked, settings, registry)
        path = asked.path.parent / folder_name(variant_name(settings)) / f"{asked.path.stem}_responses.jsonl"
        with progress_bar(str(asked.path), len(questions)) as bar:
            done = batches.answer(model, questions, path, bar.update, asked.template)
        show(f"{done.count} answers are in {path}")
        if done.failures:
            show(f"{len(done.failures)} calls failed, and the same command tries them again: {done.failures[0]}")
        if done.stop_reason:
            raise XRepoTestError(f"stopped early: {done.stop_reason}")
        status = status or int(not done.count)
    show(f"tokens: {batches.budget.spent.total_tokens:,}")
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
    selection = None
    try:
        selection = common.select(settings, say)
    except UsageError as error:
        if settings.benchmark != "unit":
            raise
        say(f"warning: {error}. Without the tasks, an echo of the source is known by the prompt alone.")
    count = preprocess(source, target, language, selection, most_tests)
    say(f"wrote the tests of {count} tasks to {target}")


def _questions(asked: PromptFile, settings: Settings, registry: Registry) -> tuple[ModelBase, list[Question]]:
    """An endpoint needs only the prompts. Other models look at the task, so they need the suite."""
    model, language, tasks = registry.model(settings), language_in_path(asked.path, registry), {}
    if model.needs_tasks:
        if language is None:
            raise UsageError(
                f"the model {settings.model} needs the tasks, but no folder of {asked.path} names their language"
            )
        selection = common.select(settings.model_copy(update={"lang": (language,)}))
        model.open(selection)
        entries = selection.entries_in(language)
        for task_id in asked.prompts:
            if task_id not in entries:
                raise UsageError(f"{asked.path}: unknown task_id {task_id!r}; --tasks names the suite")
            tasks[task_id] = selection.task(entries[task_id])
            model.check(tasks[task_id])
    return model, [
        Question(language or "", task_id, sample, prompt, tasks.get(task_id))
        for task_id, prompt in asked.prompts.items()
        for sample in range(settings.samples)
    ]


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
