"""`xrepotest compare`: whether run B differs from run A by more than chance."""

import argparse
from dataclasses import replace
from pathlib import Path

from pytest_xrepotest.analysis import comparison, result_sets, tables
from pytest_xrepotest.cli.common import registry
from pytest_xrepotest.cli.report_options import add_question

_TASKS_LISTED = 50


def declare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("first", metavar="A", type=Path, help="holds one model's results")
    parser.add_argument("second", metavar="B", type=Path, help="holds the results to compare with those")
    add_question(parser)
    parser.add_argument("--fail-on-regression", action="store_true", help="exit with 1 if B is significantly worse")
    parser.add_argument("--all-tasks", action="store_true", help=f"list more than {_TASKS_LISTED} won and lost tasks")


def run(parsed: argparse.Namespace) -> int:
    first, second = (result_sets.load([path], registry()) for path in (parsed.first, parsed.second))
    whole, table = comparison.compare(first, second, parsed.metric, parsed.seed)
    names = (first[0].entrant, second[0].entrant)
    if names[0] == names[1]:
        names = (str(parsed.first), str(parsed.second))
    most = None if parsed.all_tasks else _TASKS_LISTED
    changed = [
        [change, task.name] for change, tasks in (("won", whole.won), ("lost", whole.lost)) for task in tasks[:most]
    ]
    warnings = (f"Warning: {each}." for each in comparison.warnings(first, second))
    said = " ".join([whole.sentence(*names, parsed.alpha), *warnings])
    lists = tables.Table(
        f"{names[1]} won {len(whole.won)} tasks and lost {len(whole.lost)}", ["change", "task"], changed
    )
    print(tables.formatted([replace(table, title=said), lists], parsed.format), end="")
    return int(parsed.fail_on_regression and whole.is_regression(parsed.alpha))
