"""`xrepotest build`: make the images that a suite's repositories run in."""

import argparse

from pytest_xrepotest.cli import common
from pytest_xrepotest.cli.common import Commands, show
from pytest_xrepotest.registry import Registry
from pytest_xrepotest.run.plan import Plan


def declare(commands: Commands) -> None:
    parser = commands.add_parser("build", help="install each repository's dependencies now, rather than on first use")
    common.add_task_file(parser)
    common.add_languages(parser)
    common.add_options(parser, (*common.SUITE, *common.SANDBOX))
    parser.set_defaults(command=_build)


def _build(parsed: argparse.Namespace) -> int:
    plan = Plan(common.settings_from(parsed, {"tasks": "starter"}), Registry(), show, asks=False)
    entries = {(entry.language, entry.repository): entry for entry in plan.suite.entries}
    faults = plan.prepare(map(plan.task, entries.values()))
    for key in entries:
        show(f"{'/'.join(key)}: {'failed' if key in faults else 'ready'}")
    return int(bool(faults))
