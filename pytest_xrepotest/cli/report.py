"""`xrepotest report`: a leaderboard of stored results."""

import argparse

from pytest_xrepotest.analysis.reports import write_reports
from pytest_xrepotest.cli.common import registry, show
from pytest_xrepotest.cli.report_options import add_folders, add_report_files, report_files


def declare(parser: argparse.ArgumentParser) -> None:
    add_folders(parser)
    add_report_files(parser)


def run(parsed: argparse.Namespace) -> int:
    show(write_reports(parsed.folders, report_files(parsed), registry(), all_tasks=parsed.all_tasks).rstrip())
    for path in report_files(parsed).values():
        show(f"wrote {path}")
    return 0
