"""`xrepotest dataset`: write the prompts as a data set for training."""

import argparse
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from pytest_xrepotest.cli import common
from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.options import Group
from pytest_xrepotest.store.jsonl import Record, write_records
from pytest_xrepotest.training.dataset import row_of


def declare(parser: argparse.ArgumentParser) -> None:
    common.add_task_file(parser)
    parser.add_argument("--output", "-o", type=Path, required=True, metavar="FILE", help="a .jsonl file to write")
    common.add_options(parser, Group.BENCHMARK, Group.TASKS, Group.SELECTION, Group.PROMPTING, Group.SANDBOX, "cache")


def run(parsed: argparse.Namespace) -> int:
    if parsed.output.suffix != ".jsonl":
        raise UsageError(f"verl knows a file's format by its ending, so {parsed.output} must end with .jsonl")
    plan = common.plan(common.settings_from(parsed, {"tasks": "starter"}), common.tell)
    if parsed.output.resolve() in map(Path.resolve, plan.task_set.files):
        raise UsageError(f"--output must not replace the task file {parsed.output}")
    entries, prompter = plan.entries(), plan.prompter
    assert prompter
    with closing(plan.repositories), closing(prompter), common.progress_bar("prompts", len(entries)) as bar:

        def rows() -> Iterator[Record]:
            for index, task in enumerate(map(plan.task, entries)):
                yield row_of(task, prompter.prompt(task), index)
                bar.update()

        write_records(parsed.output, rows())
    common.show(f"wrote {len(entries)} prompts to {parsed.output}")
    return 0
