"""`xrepotest build`: make the images that the tasks' repositories run in."""

import argparse

from pytest_xrepotest.cli import common
from pytest_xrepotest.cli.common import show
from pytest_xrepotest.options import Group


def declare(parser: argparse.ArgumentParser) -> None:
    common.add_task_file(parser)
    common.add_options(parser, Group.BENCHMARK, Group.TASKS, Group.SANDBOX)


def run(parsed: argparse.Namespace) -> int:
    selection = common.select(common.settings_from(parsed, {"tasks": "starter"}))
    entries = {entry.repository_key: entry for entry in selection.task_set.entries}
    faults = selection.prepare(entries.values())
    for key in entries:
        show(f"{key}: {'failed' if key in faults else 'ready'}")
    return int(bool(faults))
