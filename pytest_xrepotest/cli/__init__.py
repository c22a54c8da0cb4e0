"""The `xrepotest` command."""

import argparse
import sys
from collections.abc import Sequence

from pytest_xrepotest.cli import doctor, images
from pytest_xrepotest.errors import UsageError, XRepoTestError
from pytest_xrepotest.records import printable
from pytest_xrepotest.run.examiner import harness_version

_FAILED, _MISUSED, _INTERRUPTED = 1, 2, 130


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="xrepotest", description="Measure how well models write tests.")
    parser.add_argument("--version", action="version", version=f"pytest-xrepotest {harness_version()}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for module in (images, doctor):
        module.declare(commands)
    parsed = parser.parse_args(arguments)
    try:
        return int(parsed.command(parsed))
    except XRepoTestError as error:
        print(f"xrepotest: error: {printable(str(error))}", file=sys.stderr)
        return _MISUSED if isinstance(error, UsageError) else _FAILED
    except KeyboardInterrupt:
        return _INTERRUPTED
