"""What several commands share: options, settings and progress."""

import argparse
import os
import sys
from collections.abc import Iterable
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any, TypeAlias

from tqdm import tqdm

from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.options import OPTIONS
from pytest_xrepotest.options.parsing import converted, make_settings
from pytest_xrepotest.protocols import Language
from pytest_xrepotest.records import printable
from pytest_xrepotest.registry import Registry
from pytest_xrepotest.settings import Settings

Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"

_TOOLS = ("ground_truth_dir", "reference_tests_dir", "mutants_dir", "skipped_tests", "skipped_mutants", "image_tag")
TASKS = ("tasks", "repos", "image")
#: For the commands that serve every benchmark.
SUITE = (*TASKS, "benchmark", *_TOOLS)
SELECTION = ("subset", "function", "limit", "seed", "shard")
PROMPTING = ("mode", "context_size", "top_k", "prompt_budget", "embedder", "embedder_api_base", "language_server")
SAMPLING = ("samples", "label", "temperature", "max_tokens", "reasoning_effort", "extra_body")
CALLING = ("api_base", "api_key_file", "header", "concurrency", "request_timeout", "retries", "retry_delay", "delay")
#: XRepoTest's, for the commands that it has too.
CALL_DEFAULTS = {"retries": "2", "retry_delay": "5"}
PRICES = ("input_price", "cached_input_price", "output_price")
BUDGET = ("budget_tokens", "budget_cost", "fresh")
SANDBOX = ("sandbox", "env", "install_secret", "timeout", "build_timeout", "memory")
REPAIR = ("repair", "min_valid", "min_coverage", "min_branch_coverage", "min_mutation")
AGENTS = ("agents", "agent_timeout", "agent_turns", "agent_network", "with_binary")
SCORING = ("mutation", "mutation_tool", "reruns", "reference_trials", "mutant_workers", "fail_under")

#: XRepoTest's names for two of our options.
_ALIASES = {"mutation": ["--enable_mutation"], "concurrency": ["--max_workers"]}
_BY_NAME = {option.name: option for option in OPTIONS}


def add_options(parser: argparse.ArgumentParser, names: Iterable[str], **defaults: str) -> None:
    """Each in our spelling and in XRepoTest's, which has underscores. `defaults` are the command's own."""
    for name in names:
        option = _BY_NAME[name]
        if name in defaults:
            option = replace(option, help=f"{option.help.partition(' (default: ')[0]} (default: {defaults[name]})")
        flags = list(dict.fromkeys([f"--{name.replace('_', '-')}", f"--{name}", *_ALIASES.get(name, ())]))
        if option.kind == "switch":
            parser.add_argument(*flags, dest=option.key, action="store_true", default=None, help=option.help)
        else:
            action = "append" if option.kind == "repeated" else "store"
            parser.add_argument(*flags, dest=option.key, action=action, metavar=option.metavar, help=option.help)
    parser.set_defaults(**{_BY_NAME[name].key: value for name, value in defaults.items()})


def add_languages(parser: argparse.ArgumentParser, *, required: bool = False, default: str = "all") -> None:
    described = "repeated or with commas" + ("" if required else f" (default: {default})")
    parser.add_argument(
        "--lang", dest="xrepotest_lang", metavar="LANG", action="append", required=required, help=described
    )


def add_task_file(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("task_file", metavar="TASKS", nargs="?", help="the same as --tasks")


def add_workers(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-n", "--workers", type=positive, default=os.cpu_count() or 1, help="default: one for each core"
    )


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def count(text: str) -> int:
    return 0 if text == "0" else positive(text)


def day(text: str) -> date:
    try:
        return date.fromisoformat(f"{text}-01-01"[:10] if len(text) in (4, 7) else text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a date such as 2025-06-30") from None


def settings_from(parsed: argparse.Namespace, defaults: dict[str, Any] | None = None, **fixed: Any) -> Settings:
    """As in XRepoTest, the suite of `unit` is the official one unless another is named."""
    given = ((option, getattr(parsed, option.key, None)) for option in OPTIONS)
    values = {option.name: converted(option, value, Path.cwd()) for option, value in given if value not in (None, "")}
    if getattr(parsed, "task_file", None):
        values["tasks"] = converted(_BY_NAME["tasks"], parsed.task_file, Path.cwd())
    tasks = "official" if fixed.get("benchmark", values.get("benchmark", "unit")) == "unit" else "starter"
    return make_settings({"model": "none", "tasks": tasks, **(defaults or {}), **values, **fixed}, Path.cwd())


def demand_language(settings: Settings) -> None:
    """As in XRepoTest, so that nobody pays for the whole official suite by accident."""
    if settings.benchmark == "unit" and not settings.lang:
        raise UsageError("--lang is required")


def chosen_languages(parsed: argparse.Namespace, **fixed: Any) -> list[Language]:
    registry = Registry()
    return [registry.language(name) for name in settings_from(parsed, **fixed).lang or registry.language_names]


def show(message: str) -> None:
    tqdm.write(printable(message), file=sys.stdout)
    sys.stdout.flush()


def tell(message: str) -> None:
    """Where the standard output is the command's product."""
    print(printable(message), file=sys.stderr)


def progress_bar(what: str, total: int, unit: str = "task") -> "tqdm[Any]":
    # In a log, a bar that redraws ten times a second would bury all else.
    return tqdm(desc=what, total=total, unit=unit, mininterval=0.1 if sys.stderr.isatty() else 30)
