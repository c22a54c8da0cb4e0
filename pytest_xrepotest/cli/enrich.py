"""`xrepotest enrich`: write tasks with the context of the prompt modes."""

import argparse
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path

from pytest_xrepotest.cli import common
from pytest_xrepotest.cli.common import progress_bar, show
from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.options import Group
from pytest_xrepotest.prompts.context.enricher import KEYS, Enricher
from pytest_xrepotest.store.jsonl import Record, write_records
from pytest_xrepotest.tasks.files import record_of

MODES = tuple(KEYS)
OPTIONS = ("context_size", "top_k", "embedder", "embedder_api_base", "language_server")


def declare(parser: argparse.ArgumentParser) -> None:
    common.add_task_file(parser)
    described = f"repeated or with commas (default: {', '.join(MODES)})"
    parser.add_argument("--mode", dest="modes", metavar="MODE", action="append", help=described)
    parser.add_argument("--output", "-o", type=Path, help="default: the task file itself")
    common.add_options(parser, Group.TASKS, Group.SELECTION, Group.SANDBOX, *OPTIONS, "cache")


def run(parsed: argparse.Namespace) -> int:
    modes = [mode.strip() for each in parsed.modes or MODES for mode in each.split(",")]
    if unknown := [mode for mode in modes if mode not in MODES]:
        raise UsageError(f"the mode {unknown[0]!r} has no context to add; choose from {', '.join(MODES)}")
    return add_context(parsed, modes)


def add_context(parsed: argparse.Namespace, modes: Sequence[str]) -> int:
    settings = common.settings_from(parsed, {"tasks": "starter"}, mode="rag_dense")
    selects = any((settings.lang, settings.subset, settings.function, settings.limit, settings.shard))
    if not parsed.output and (selects or not Path(settings.tasks).is_file()):
        raise UsageError("add --output: only a whole task file can be enriched in place")
    selection, output = common.select(settings), parsed.output or Path(settings.tasks)
    tasks = selection.tasks()

    def records(enricher: Enricher) -> Iterator[Record]:
        for task in tasks:
            for mode in modes:
                task = enricher.enrich(task, selection.registry.language(task.language), mode)
            yield record_of(task)
            bar.update()

    with closing(Enricher(settings, selection.resources)) as enricher, progress_bar("enriching", len(tasks)) as bar:
        write_records(output, records(enricher))
    show(f"wrote {len(tasks)} tasks with the context of {', '.join(modes)} to {output}")
    return 0
