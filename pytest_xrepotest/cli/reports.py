"""`xrepotest report` and `xrepotest compare`. What needs SciPy is imported when a command runs."""

import argparse
from pathlib import Path

from pytest_xrepotest.analysis.reports import KINDS, write_reports
from pytest_xrepotest.cli.common import Commands, show
from pytest_xrepotest.registry import Registry

_TASKS_LISTED = 50


def declare(commands: Commands) -> None:
    report = commands.add_parser("report", help="show a leaderboard of stored results, and write it as a report")
    add_folders(report)
    add_report_files(report)
    report.set_defaults(command=_report)

    compare = commands.add_parser("compare", help="say whether B differs from A by more than chance")
    for name in ("first", "second"):
        compare.add_argument(name, metavar="A" if name == "first" else "B", type=Path, help="holds one model's results")
    add_question(compare)
    compare.add_argument("--fail-on-regression", action="store_true", help="exit with 1 if B is significantly worse")
    compare.add_argument("--all-tasks", action="store_true", help=f"list more than {_TASKS_LISTED} won and lost tasks")
    compare.set_defaults(command=_compare)


def add_folders(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folders", metavar="DIR", type=Path, nargs="+", help="searched for results, ours or XRepoTest's"
    )


def add_report_files(parser: argparse.ArgumentParser) -> None:
    for kind in KINDS:
        parser.add_argument(f"--{kind}", type=Path, metavar="FILE")


def report_files(parsed: argparse.Namespace) -> dict[str, Path]:
    return {kind: path for kind in KINDS if (path := getattr(parsed, kind))}


def add_question(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--metric", default="passed_rate", help="default: %(default)s")
    parser.add_argument("--alpha", type=_level, default=0.05, help="the significance level (default: 0.05)")
    parser.add_argument("--seed", type=int, default=42, help="default: 42")
    parser.add_argument("--format", choices=("text", *KINDS[1:]), default="text")


def _report(parsed: argparse.Namespace) -> int:
    show(write_reports(parsed.folders, report_files(parsed), Registry()).rstrip())
    for path in report_files(parsed).values():
        show(f"wrote {path}")
    return 0


def _compare(parsed: argparse.Namespace) -> int:
    from pytest_xrepotest.analysis import comparison, result_sets, tables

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


def _level(text: str) -> float:
    if not 0 < float(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is not between 0 and 1")
    return float(text)
