"""`xrepotest build`: make the images that a suite's repositories run in."""

import argparse

from pytest_xrepotest.cli import common
from pytest_xrepotest.cli.common import Commands, show


def declare(commands: Commands) -> None:
    parser = commands.add_parser("build", help="install each repository's dependencies now, rather than on first use")
    common.add_task_file(parser)
    common.add_languages(parser)
    common.add_options(parser, (*common.SUITE, *common.SANDBOX))
    parser.set_defaults(command=_build)


def _build(parsed: argparse.Namespace) -> int:
    selection = common.select(common.settings_from(parsed, {"tasks": "starter"}))
    entries = {f"{entry.language}/{entry.repository}": entry for entry in selection.suite.entries}
    faults = selection.prepare(entries.values())
    for key in entries:
        show(f"{key}: {'failed' if key in faults else 'ready'}")
    return int(bool(faults))
