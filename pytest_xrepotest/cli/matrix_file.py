"""Many models and modes from one file, and what running them would cost."""

import functools
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from statistics import fmean
from typing import Any

from pytest_xrepotest.cli.common import registry
from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.records import TaskId, Usage, tokens_in
from pytest_xrepotest.results.layout import RESPONSES, place_of, read_rows
from pytest_xrepotest.results.rows import answers_in
from pytest_xrepotest.run.answers import Answers, Question
from pytest_xrepotest.run.budget import Budget
from pytest_xrepotest.run.plan import Plan
from pytest_xrepotest.settings import Settings
from pytest_xrepotest.store.jsonl import Record
from pytest_xrepotest.store.toml import read_toml

#: For a model of which the cache holds no answer yet.
ASSUMED_REPLY_TOKENS = 1000
_RETRIEVAL_OPTIONS = ("context_size", "top_k")


def read_matrix(path: Path) -> list[Settings]:
    """One for each model and mode. Paths start from the file's folder."""
    shared = read_toml(path, "matrix file")
    if shared.pop("format_version", 1) != 1:
        raise UsageError(f"{path}: its format_version needs a newer pytest-xrepotest")
    models = shared.pop("models", None)
    is_listed = isinstance(models, list) and all(isinstance(each, dict) and each.get("model") for each in models)
    if not (models and is_listed):
        raise UsageError(f"{path}: list the models as [[models]] tables, each with a `model`")
    runs: dict[tuple[Path, ...], Settings] = {}
    for number, own in enumerate(models, 1):
        try:
            for settings in _settings({**_spelled(shared), **_spelled(own)}, path.absolute().parent):
                if runs.setdefault((settings.out, place_of(settings, "")), settings) is not settings:
                    raise UsageError(f"{settings.model} runs twice in the mode {settings.mode}; give one a `label`")
        except UsageError as error:
            raise UsageError(f"{path}: model {number}: {str(error).replace('--xrepotest-', '')}") from error
    return list(runs.values())


def forecast(plan: Plan) -> tuple[int, Usage]:
    """The calls of the first round, and their tokens. Prompts are built, and nothing is asked."""
    assert plan.prompter
    answers, kept, prompt_tokens = Answers(plan.model, plan.settings, Budget(plan.settings)), [], []
    stored_rows = functools.cache(functools.partial(_stored_rows, plan))
    for task in plan.tasks() if plan.model.cacheable else ():
        prompt = plan.prompter.prompt(task)
        row = stored_rows(task.language).get(task.task_id, {})
        stored = answers_in(row) if row.get("prompt") == prompt.user else {}
        for sample in range(plan.settings.samples):
            question = Question(task.language, task.task_id, sample, prompt, task)
            if (answer := stored.get(sample) or answers.cached(question)) and answer.is_reusable:
                kept.append(answer.usage.completion_tokens)
            else:
                prompt_tokens.append(tokens_in(prompt))
    plan.prompter.close()
    reply = fmean(kept) if kept else min(ASSUMED_REPLY_TOKENS, plan.settings.max_tokens)
    usage = Usage(prompt_tokens=sum(prompt_tokens), completion_tokens=round(reply * len(prompt_tokens)))
    return len(prompt_tokens), usage


def _stored_rows(plan: Plan, language: str) -> dict[TaskId, Record]:
    settings, source = plan.settings, plan.source(language).record
    path = settings.out / "responses" / place_of(settings, language) / RESPONSES
    found = read_rows(path) if settings.cache and not settings.fresh else {}
    return {task_id: row for task_id, row in found.items() if row.get("source") == source}


def _spelled(table: Mapping[str, Any]) -> dict[str, Any]:
    plurals = {"languages": "lang", "modes": "mode"}
    return {plurals.get(key, key.replace("-", "_")): value for key, value in table.items()}


def _settings(given: dict[str, Any], base: Path) -> Iterator[Settings]:
    values: dict[str, Any] = {"model": given.pop("model")}
    if str(values["model"]).startswith("replay:"):
        values["model"] = f"replay:{base / values['model'].removeprefix('replay:')}"
    if variable := given.pop("api_key_env", None):
        if not os.environ.get(str(variable)):
            raise UsageError(f"the variable {variable} is not set")
        values["api_key"] = os.environ[str(variable)]
    modes = given.pop("mode", "standard")
    for name, value in given.items():
        if name not in registry().options:
            raise UsageError(f"unknown key {name!r}; the keys are the names of the options")
        values[name] = registry().options[name].parsed(value, base)
    for mode in modes if isinstance(modes, list) else [modes]:
        unused = () if str(mode).startswith("rag_") else _RETRIEVAL_OPTIONS
        own = {name: value for name, value in values.items() if name not in unused}
        yield registry().settings({**own, "mode": mode}, base)
