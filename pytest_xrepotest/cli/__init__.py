"""The `xrepotest` command.

Each command is the module of its name, with `declare(parser)` and, unless it has subcommands, `run(parsed)`.
XRepoTest's commands are in `original/`. Only the command that was named is imported.
"""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.metadata import version
from importlib.util import find_spec

from pytest_xrepotest.errors import NothingToDo, UsageError, XRepoTestError
from pytest_xrepotest.records import printable
from pytest_xrepotest.run.interrupts import sigterm_as_interrupt

GROUPS = {
    "Run a benchmark": {
        "run": "ask a model for tests, and judge them",
        "estimate": "say what a run's model calls would cost, without making any",
        "matrix": "run models, modes and languages from one TOML file",
        "merge": "merge the results and JUnit files of a run's shards",
    },
    "Read the results": {
        "show": "show a task and its stored results",
        "report": "show a leaderboard, and write it as a report",
        "compare": "say whether two runs differ by more than chance",
        "analyze": "compute statistics over stored results",
        "export": "write the passing tests as files or as a patch",
    },
    "Make and check tasks": {
        "crawl": "make tasks of the functions in repositories",
        "assemble": "make a pinned suite such as core from a list of libraries",
        "list": "list the tasks of a task set",
        "validate": "check that each task can be judged",
        "enrich": "add the context of prompt modes to tasks",
        "specify": "make tasks for equivalence-code from a run's valid tests",
        "suite": "make a task of a command-line tool",
        "curate": "make tasks of pull requests, for the patch benchmark",
    },
    "Train a model": {
        "dataset": "write the prompts as a data set for TRL and verl",
        "serve": "give rewards over HTTP",
    },
    "Set up and debug": {
        "doctor": "say what is missing for a run, and how to get it",
        "images": "build, list, export or prune the language images",
        "build": "install each repository's dependencies ahead of a run",
        "shell": "open a shell in a task's container",
    },
    "Work in stages, as XRepoTest does": {
        "fetch": "download the official tasks, and pin their revision",
        "prompts": "stage 1: write a prompt for each task",
        "responses": "stage 2: get a model's replies to files of prompts",
        "preprocess": "stage 3: take the tests out of the replies",
        "eval": "stage 4: judge stored tests (also called evaluate)",
        "repair": "ask a model once to mend the tests that fell short",
        "repair-preprocess": "take the tests out of a round of repairs",
        "subset": "choose easy and hard tasks by a baseline's results",
        "agentic": "let a coding agent write a subset's tests, and judge them",
    },
}
_FAILED, _MISUSED, _INTERRUPTED = 1, 2, 130


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    words = ["eval", *arguments[1:]] if arguments and arguments[0] == "evaluate" else arguments
    parser = argparse.ArgumentParser(
        prog="xrepotest",
        description="Measure how well language models write tests for real code.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"pytest-xrepotest {version('pytest-xrepotest')}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True, help="one of those below; each takes --help")
    lines = []
    for title, summaries in GROUPS.items():
        lines += [f"{title}:", *(f"  {name:19}{summary}" for name, summary in summaries.items()), ""]
        for name, summary in summaries.items():
            command = commands.add_parser(name, description=summary)
            if name in words[:1]:
                _declare(name, command)
    parser.epilog = "\n".join(lines)
    return parser.parse_args(words)


def _declare(name: str, parser: argparse.ArgumentParser) -> None:
    if find_spec(f"{__name__}.{name}"):
        module = import_module(f"{__name__}.{name}")
        parser.set_defaults(command=getattr(module, "run", None))
        module.declare(parser)
    else:
        import_module(f"{__name__}.original").DECLARATIONS[name](parser)


def main(arguments: Sequence[str] | None = None) -> int:
    parsed = parse(sys.argv[1:] if arguments is None else arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A name that the terminal's encoding lacks must not end a run.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with sigterm_as_interrupt():
            return int(parsed.command(parsed))
    except NothingToDo as reason:
        print(printable(str(reason)))
        return 0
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
