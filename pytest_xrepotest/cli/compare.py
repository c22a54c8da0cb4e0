"""`xrepotest compare`: whether run B differs from run A by more than chance."""

import argparse
from pathlib import Path

from pytest_xrepotest.analysis import comparison, result_sets, tables
from pytest_xrepotest.cli.report_options import add_question

_TASKS_LISTED = 50


def declare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("first", metavar="A", type=Path, help="holds one model's results")
    parser.add_argument("second", metavar="B", type=Path, help="holds the results to compare with those")
    add_question(parser)
    parser.add_argument("--fail-on-regression", action="store_true", help="exit with 1 if B is significantly worse")
    parser.add_argument("--all-tasks", action="store_true", help=f"list more than {_TASKS_LISTED} won and lost tasks")


def run(parsed: argparse.Namespace) -> int:
    sides = [result_sets.load([path]) for path in (parsed.first, parsed.second)]
    whole, table = comparison.compare(sides[0], sides[1], comparison.Question(parsed.metric, parsed.alpha, parsed.seed))
    names = [side[0].entrant for side in sides]
    names = names if names[0] != names[1] else [str(parsed.first), str(parsed.second)]
    most = None if parsed.all_tasks else _TASKS_LISTED
    changed = [
        [change, task.name] for change, tasks in (("won", whole.won), ("lost", whole.lost)) for task in tasks[:most]
    ]
    said = " ".join([whole.sentence(*names), *(f"Warning: {each}." for each in comparison.warnings(*sides))])
    lists = tables.Table(
        f"{names[1]} won {len(whole.won)} tasks and lost {len(whole.lost)}", ["change", "task"], changed
    )
    print(tables.formatted([tables.Table(said, table.columns, table.rows, table.note), lists], parsed.format), end="")
    return int(parsed.fail_on_regression and whole.is_regression)
