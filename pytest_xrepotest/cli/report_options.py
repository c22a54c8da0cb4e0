"""The options that the commands over stored results share."""

import argparse
from pathlib import Path

from pytest_xrepotest.analysis.reports import FIGURES, KINDS, check_kinds


def add_folders(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folders", metavar="DIR", type=Path, nargs="+", help="holds results, ours or XRepoTest's")


def add_report_files(parser: argparse.ArgumentParser) -> None:
    for kind in KINDS:
        parser.add_argument(f"--{kind}", type=Path, metavar="FILE")
    for kind in FIGURES:
        parser.add_argument(f"--{kind}", type=Path, metavar="DIR", help=f"write figures there, as {kind.upper()}")
    described = "rank each model on all its judged tasks, and not only on those that every model had judged"
    parser.add_argument("--all-tasks", action="store_true", help=described)


def report_files(parsed: argparse.Namespace) -> dict[str, Path]:
    targets = {kind: path for kind in (*KINDS, *FIGURES) if (path := getattr(parsed, kind))}
    check_kinds(targets)
    return targets


def add_question(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--metric", default="passed_rate", help="default: %(default)s")
    parser.add_argument("--alpha", type=_level, default=0.05, help="the significance level (default: 0.05)")
    parser.add_argument("--seed", type=int, default=42, help="default: 42")
    parser.add_argument("--format", choices=("text", *KINDS[1:]), default="text")


def _level(text: str) -> float:
    if not 0 < float(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is not between 0 and 1")
    return float(text)
