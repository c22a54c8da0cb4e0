"""`xrepotest export`: write the passing tests of a run as files or as a patch."""

import argparse
from pathlib import Path

from pytest_xrepotest.benchmarks.unit.export import Change, changes, patch_of
from pytest_xrepotest.cli import common
from pytest_xrepotest.cli.best_answers import best_passing
from pytest_xrepotest.cli.common import show
from pytest_xrepotest.errors import UsageError, XRepoTestError
from pytest_xrepotest.options import Group
from pytest_xrepotest.records import Task
from pytest_xrepotest.store.files import write_atomically
from pytest_xrepotest.tasks.selection import Selection


def declare(parser: argparse.ArgumentParser) -> None:
    described = "folders that hold results (default: --out); of several tests for one task, the best is taken"
    parser.add_argument("folders", metavar="DIR", type=Path, nargs="*", help=described)
    parser.add_argument("--output", "-o", type=Path, metavar="DIR", help="gets a folder for each repository")
    parser.add_argument("--patch", type=Path, metavar="FILE", help="with one repository, it applies at its top")
    common.add_languages(parser)
    common.add_options(parser, Group.TASKS, "min_coverage", "min_mutation", "out")


def run(parsed: argparse.Namespace) -> int:
    if not (parsed.output or parsed.patch):
        raise UsageError("add --output DIR or --patch FILE")
    best = best_passing(parsed, "unit")
    by_repository: dict[str, tuple[Selection, list[tuple[Task, str]]]] = {}
    for each in best:
        by_repository.setdefault(each.task.repository, (each.selection, []))[1].append((each.task, each.verdict.test))
    if not best:
        raise XRepoTestError("no test passed, so nothing was written")
    made = [change for selection, tests in by_repository.values() for change in changes(selection, tests)]
    _write(parsed, made, one_repository=len(by_repository) == 1)
    targets = " and ".join(map(str, filter(None, [parsed.output, parsed.patch])))
    show(f"exported {len(best)} tests in {len(made)} files to {targets}")
    return 0


def _write(parsed: argparse.Namespace, made: list[Change], *, one_repository: bool) -> None:
    if parsed.patch:
        paths = (each.path if one_repository else f"{each.repository}/{each.path}" for each in made)
        write_atomically(parsed.patch, map(patch_of, made, paths))
    targets = {parsed.output / each.repository / each.path: each for each in made} if parsed.output else {}
    for path, change in targets.items():
        if path.exists() and path.read_bytes() not in (change.old, change.new):
            raise UsageError(f"{path} holds something else, so no file was written; name another --output")
    for path, change in targets.items():
        write_atomically(path, [change.new])
