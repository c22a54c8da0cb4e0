"""The `xrepotest` command."""

import argparse
import io
import os
import sys
from collections.abc import Sequence

from pytest_xrepotest.cli import (
    analyze,
    build,
    crawl,
    curate,
    doctor,
    enrich,
    export,
    fetch,
    images,
    matrix,
    merge,
    reports,
    shell,
    specify,
    suite,
    validate,
    viewing,
)
from pytest_xrepotest.cli.original import agentic, repair, stages
from pytest_xrepotest.errors import UsageError, XRepoTestError
from pytest_xrepotest.records import printable
from pytest_xrepotest.run.interrupts import sigterm_as_interrupt
from pytest_xrepotest.store.code_digests import harness_version

_FAILED, _MISUSED, _INTERRUPTED = 1, 2, 130


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="xrepotest", description="Measure how well models write tests.")
    parser.add_argument("--version", action="version", version=f"pytest-xrepotest {harness_version()}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for module in (
        stages,
        matrix,
        merge,
        reports,
        analyze,
        repair,
        agentic,
        export,
        viewing,
        fetch,
        crawl,
        build,
        validate,
        enrich,
        specify,
        suite,
        curate,
        shell,
        images,
        doctor,
    ):
        module.declare(commands)
    parsed = parser.parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A name that the terminal's encoding lacks must not end a run.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with sigterm_as_interrupt():
            return int(parsed.command(parsed))
    except XRepoTestError as error:
        # The command's options are pytest's without the prefix.
        print(f"xrepotest: error: {printable(str(error)).replace('--xrepotest-', '--')}", file=sys.stderr)
        return _MISUSED if isinstance(error, UsageError) else _FAILED
    except BrokenPipeError:
        # As after `| head`. Python would complain again when it flushes at its end.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _FAILED
    except KeyboardInterrupt:
        return _INTERRUPTED


def evaluate() -> int:
    """The `xrepotest-run` executable, which is XRepoTest's other name for `xrepotest eval`."""
    return main(["eval", *sys.argv[1:]])
