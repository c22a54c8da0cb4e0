"""`xrepotest validate`: prove that each task's environment can build, run and measure a test."""

import argparse
from collections.abc import Mapping
from pathlib import Path

from pytest_xrepotest.cli import common
from pytest_xrepotest.cli.common import progress_bar, show
from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.judge.validation import Validation, Validity
from pytest_xrepotest.options import Group
from pytest_xrepotest.options.core import DEFAULT_BENCHMARK
from pytest_xrepotest.records import TaskId
from pytest_xrepotest.store.jsonl import write_records
from pytest_xrepotest.tasks.files import record_of

_IDS_SHOWN = 8


def declare(parser: argparse.ArgumentParser) -> None:
    common.add_task_file(parser)
    described = "write the runnable tasks here, for --tasks or --subset; of other benchmarks than unit, for --subset"
    parser.add_argument("--output", "-o", type=Path, help=described)
    add_control_only(parser)
    common.add_workers(parser)
    common.add_options(parser, Group.BENCHMARK, Group.TASKS, Group.SELECTION, Group.SANDBOX, "cache")


def add_control_only(parser: argparse.ArgumentParser) -> None:
    described = "validate by control tests alone, without running the repository's own tests"
    parser.add_argument("--control-only", action="store_true", help=described)


def run(parsed: argparse.Namespace) -> int:
    runnable, selected = keep_runnable(parsed)
    return int(runnable < selected)


def keep_runnable(parsed: argparse.Namespace) -> tuple[int, int]:
    """Return how many tasks are runnable, and of how many."""
    selection = common.select(common.settings_from(parsed, mode="rag_dense"))
    # Other benchmarks' files hold answer keys, which a task's record lacks.
    has_whole_records = selection.settings.benchmark == DEFAULT_BENCHMARK
    is_a_task_file = parsed.output and parsed.output.resolve() in map(Path.resolve, selection.task_set.files)
    if is_a_task_file and not has_whole_records:
        raise UsageError(f"--output lists only ids here, so it must not replace {parsed.output}")
    entries, validation = selection.entries(), Validation(selection, own_tests=not parsed.control_only)
    with progress_bar("validating", len(entries)) as bar:
        found = validation.check(parsed.workers, bar.update)
    for repository, validities in found.items():
        _show_repository(repository, validities)
    runnable = [entry for entry in entries if not found[entry.repository_key][entry.task_id].fault]
    show(f"{len(runnable)} of {len(entries)} tasks are runnable")
    if parsed.output and runnable:
        ids = ({"language": entry.language, "task_id": entry.task_id} for entry in runnable)
        write_records(parsed.output, map(record_of, map(selection.task, runnable)) if has_whole_records else ids)
        show(f"wrote them to {parsed.output}")
    return len(runnable), len(entries)


def _show_repository(repository: str, results: Mapping[TaskId, Validity]) -> None:
    broken: dict[str, list[str]] = {}
    for task_id, validity in results.items():
        if validity.fault:
            broken.setdefault(validity.fault, []).append(str(task_id))
    line = f"{repository}: {len(results) - sum(map(len, broken.values()))} of {len(results)} runnable"
    if confirmed := sum(validity.is_confirmed for validity in results.values()):
        line += f", {confirmed} of them confirmed by its own tests"
    if lacking := sorted({name for validity in results.values() for name in validity.unmeasured}):
        line += f", but {', '.join(lacking)} cannot be measured"
    show(line)
    for remark in dict.fromkeys(validity.remark for validity in results.values() if validity.remark):
        show(f"  checked by control tests alone, since {remark}")
    for cause, task_ids in broken.items():
        more = f" and {len(task_ids) - _IDS_SHOWN} more" if len(task_ids) > _IDS_SHOWN else ""
        show(f"  unrunnable: {', '.join(task_ids[:_IDS_SHOWN])}{more}: {cause}")
