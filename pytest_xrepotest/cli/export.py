"""`xrepotest export`: write the passing tests of a run as files or as a patch."""

import argparse
from pathlib import Path

from pytest_xrepotest.cli import common
from pytest_xrepotest.cli.common import Commands, show
from pytest_xrepotest.errors import UsageError, XRepoTestError
from pytest_xrepotest.records import Outcome, Task
from pytest_xrepotest.run.exporting import Change, changes, patch_of
from pytest_xrepotest.run.output import DETAILED
from pytest_xrepotest.run.plan import Plan
from pytest_xrepotest.run.registry import Registry
from pytest_xrepotest.run.revisiting import suite_of
from pytest_xrepotest.store.files import read_json, write_atomically
from pytest_xrepotest.store.results import read_results


def declare(commands: Commands) -> None:
    parser = commands.add_parser("export", help="write the passing tests in their usual places, or as a patch")
    described = "folders that hold results (default: --out); of several tests for one task, the best is taken"
    parser.add_argument("folders", metavar="DIR", type=Path, nargs="*", help=described)
    parser.add_argument("--output", "-o", type=Path, metavar="DIR", help="gets a folder for each repository")
    parser.add_argument("--patch", type=Path, metavar="FILE", help="with one repository, it applies at its top")
    common.add_languages(parser)
    common.add_options(parser, (*common.SUITE, "min_coverage", "min_mutation", "out"))
    parser.set_defaults(command=_export)


def _export(parsed: argparse.Namespace) -> int:
    if not (parsed.output or parsed.patch):
        raise UsageError("add --output DIR or --patch FILE")
    folders = parsed.folders or [common.settings_from(parsed, mutation=True).out / "results"]
    files = sorted(
        {
            file
            for folder in folders
            for file in folder.rglob(DETAILED)
            if "previous" not in file.relative_to(folder).parts
        }
    )
    if not files:
        raise UsageError(f"there is no {DETAILED} below {', '.join(map(str, folders))}")
    best: dict[tuple[str, str, int], tuple[tuple[float, ...], Plan, Task, str]] = {}
    for file in files:
        for plan, task, rank, test in _passing(parsed, file):
            key = (task.file_path, task.focal_code, task.function_component.start_line)
            best[key] = max(best.get(key, (rank, plan, task, test)), (rank, plan, task, test), key=lambda each: each[0])
    by_repository: dict[str, tuple[Plan, list[tuple[Task, str]]]] = {}
    for _, (_, plan, task, test) in sorted(best.items()):
        by_repository.setdefault(task.repository, (plan, []))[1].append((task, test))
    if not best:
        raise XRepoTestError("no test passed, so nothing was written")
    made = [change for plan, tests in by_repository.values() for change in changes(plan, tests)]
    _write(parsed, made, one_repository=len(by_repository) == 1)
    targets = " and ".join(map(str, filter(None, [parsed.output, parsed.patch])))
    show(f"exported {len(best)} tests in {len(made)} files to {targets}")
    return 0


def _passing(parsed: argparse.Namespace, file: Path) -> list[tuple[Plan, Task, tuple[float, ...], str]]:
    rows, wanted = list(read_results(file)), common.settings_from(parsed, mutation=True).lang
    summary = read_json(file.with_name("summary.json"))
    language = str(summary.get("language") or (rows and rows[0][1].get("language")) or "").lower()
    if not rows or (wanted and language not in wanted) or summary.get("benchmark", "unit") != "unit":
        return []
    default = suite_of(file, has_repos=bool(parsed.xrepotest_repos))
    plan = Plan(
        common.settings_from(parsed, {"tasks": default}, lang=(language,), mutation=True), Registry(), show, asks=False
    )
    entries, gates = {entry.task_id: entry for entry in plan.suite.entries}, plan.settings.gates
    verdicts = ((task_id, each.verdict) for task_id, _, results in rows for each in results.values())
    good = [
        each for each in verdicts if each[1].outcome is Outcome.PASSED and not plan.benchmark.feedback(each[1], gates)
    ]
    if unknown := [task_id for task_id, _ in good if task_id not in entries]:
        raise UsageError(f"{file}: unknown task_id {unknown[0]!r}; --tasks names the suite")
    return [
        (plan, plan.task(entries[task_id]), plan.benchmark.rank(verdict, gates), verdict.test)
        for task_id, verdict in good
    ]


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
