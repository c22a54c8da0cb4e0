"""What several commands share: options, settings and progress."""

import argparse
import sys
from dataclasses import replace
from datetime import date
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias

from tqdm import tqdm

from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.options import Group
from pytest_xrepotest.options.core import DEFAULT_BENCHMARK
from pytest_xrepotest.parallel import usable_cores
from pytest_xrepotest.protocols import Language
from pytest_xrepotest.records import printable
from pytest_xrepotest.registry import Registry
from pytest_xrepotest.run.plan import Plan
from pytest_xrepotest.sandbox.progress import Progress
from pytest_xrepotest.settings import Settings
from pytest_xrepotest.tasks.selection import Selection

Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"

#: XRepoTest's names for two of our options.
_ALIASES = {"mutation": ["--enable_mutation"], "concurrency": ["--max_workers"]}


@cache
def registry() -> Registry:
    return Registry()


def add_options(parser: argparse.ArgumentParser, *wanted: Group | str, without: str = "", **defaults: str) -> None:
    """Add groups of options, and single ones by name. `defaults` are the command's own.

    Each option is taken in our spelling and in XRepoTest's, which has underscores.
    """
    for name, option in registry().options.items():
        if (name in wanted or option.group in wanted) and name != without:
            flags = dict.fromkeys([f"--{option.spelling}", f"--{name}", *_ALIASES.get(name, ())])
            shown = replace(option, default_text=defaults.get(name, option.default_text))
            parser.add_argument(*flags, **{**shown.argparse_keywords(), "default": defaults.get(name)})


def add_languages(parser: argparse.ArgumentParser, *, required: bool = False, default: str = "all") -> None:
    described = "repeated or with commas" + ("" if required else f" (default: {default})")
    parser.add_argument(
        "--lang", dest="xrepotest_lang", metavar="LANG", action="append", required=required, help=described
    )


def add_task_file(parser: argparse.ArgumentParser) -> None:
    """With `--lang`, to choose among its tasks."""
    parser.add_argument("task_file", metavar="TASKS", nargs="?", help="the same as --tasks")
    add_languages(parser)


def add_workers(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-n", "--workers", type=positive, default=usable_cores(), help="default: one for each core")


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
    """As in XRepoTest, the tasks of `unit` are the official ones unless others are named."""
    options, here = registry().options, Path.cwd()
    given = {name: getattr(parsed, option.key, None) for name, option in options.items()}
    given["tasks"] = getattr(parsed, "task_file", None) or given["tasks"]
    values = {name: options[name].parsed(each, here) for name, each in given.items() if each not in (None, "")}
    values = {"model": "none", **(defaults or {}), **values, **fixed}
    if values.get("benchmark", DEFAULT_BENCHMARK) == DEFAULT_BENCHMARK:
        values.setdefault("tasks", "official")
    return registry().settings(values, here)


def demand_language(settings: Settings) -> None:
    """As in XRepoTest, so that nobody pays for all the official tasks by accident."""
    if settings.benchmark == DEFAULT_BENCHMARK and not settings.lang:
        raise UsageError("--lang is required")


def chosen_languages(parsed: argparse.Namespace, **fixed: Any) -> list[Language]:
    return list(map(registry().language, settings_from(parsed, **fixed).lang or registry().language_names))


def show(message: str) -> None:
    tqdm.write(printable(message), file=sys.stdout)
    sys.stdout.flush()


def tell(message: str) -> None:
    """Where the standard output is the command's product."""
    print(printable(message), file=sys.stderr)


def progress_bar(what: str, total: int, unit: str = "task") -> "tqdm[Any]":
    """It is drawn only on a terminal."""
    return tqdm(desc=what, total=total, unit=unit, disable=None)


def select(settings: Settings, say: Progress = show) -> Selection:
    return Selection(settings, registry(), say)


def plan(settings: Settings, say: Progress = show, **more: Any) -> Plan:
    return Plan(settings, registry(), say, **more)
