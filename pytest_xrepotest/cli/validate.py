"""`xrepotest validate`: prove that each task's environment can build, run and measure a test."""

import argparse
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

from pytest_xrepotest.cli import common
from pytest_xrepotest.cli.common import Commands, progress_bar, show
from pytest_xrepotest.errors import HarnessError, UsageError
from pytest_xrepotest.records import Outcome, Task, Verdict
from pytest_xrepotest.run.examiner import Examiner
from pytest_xrepotest.run.ledger import abridged
from pytest_xrepotest.run.plan import Plan
from pytest_xrepotest.run.registry import Registry
from pytest_xrepotest.store.cache import cache_in
from pytest_xrepotest.store.jsonl import write_records
from pytest_xrepotest.suites import Entry
from pytest_xrepotest.suites.files import record_of

_IDS_SHOWN = 8


def declare(commands: Commands) -> None:
    parser = commands.add_parser("validate", help="run a control test for each task")
    common.add_task_file(parser)
    common.add_languages(parser)
    described = "write the runnable tasks here, for --tasks or --subset; of other benchmarks than unit, for --subset"
    parser.add_argument("--output", "-o", type=Path, help=described)
    common.add_workers(parser)
    common.add_options(parser, (*common.SUITE, *common.SELECTION, *common.SANDBOX, "cache"))
    parser.set_defaults(command=_validate)


def _validate(parsed: argparse.Namespace) -> int:
    runnable, selected = keep_runnable(parsed)
    return int(runnable < selected)


def keep_runnable(parsed: argparse.Namespace) -> tuple[int, int]:
    """Return how many tasks are runnable, and of how many."""
    plan = Plan(common.settings_from(parsed, mode="rag_dense"), Registry(), show, asks=False)
    # Other benchmarks' files hold answer keys, which a task's record lacks.
    has_whole_records = plan.settings.benchmark == "unit"
    if parsed.output and not has_whole_records and parsed.output.resolve() in map(Path.resolve, plan.suite.files):
        raise UsageError(f"--output lists only ids here, so it must not replace {parsed.output}")
    entries = [item.entry for item in plan.items.values()]
    checked = list(zip(entries, _controls(plan, entries, parsed.workers), strict=True))
    by_repository: dict[str, list[tuple[Entry, Verdict]]] = {}
    for entry, verdict in checked:
        by_repository.setdefault(f"{entry.language}/{entry.repository}", []).append((entry, verdict))
    for repository, results in by_repository.items():
        _show_repository(repository, results)
    runnable = [entry for entry, verdict in checked if verdict.outcome is Outcome.PASSED]
    show(f"{len(runnable)} of {len(entries)} tasks are runnable")
    if parsed.output and runnable:
        ids = ({"language": entry.language, "task_id": entry.task_id} for entry in runnable)
        write_records(parsed.output, map(record_of, map(plan.task, runnable)) if has_whole_records else ids)
        show(f"wrote them to {parsed.output}")
    return len(runnable), len(entries)


def _controls(plan: Plan, entries: list[Entry], workers: int) -> list[Verdict]:
    plan.prepare(_loadable(plan, entries))
    repositories = plan.repositories
    examiner = Examiner(plan.settings, plan.registry, plan.provider, repositories, cache_in(plan.settings.cache))

    def control(entry: Entry) -> Verdict:
        try:
            return examiner.control(plan.task(entry))
        except (HarnessError, UsageError) as error:
            # A fault of the engine says nothing about the task.
            if isinstance(error, HarnessError) and error.passing:
                raise
            return Verdict(outcome=Outcome.HARNESS_ERROR, reason=" ".join(str(error).split()))
        finally:
            bar.update()

    pool = ThreadPoolExecutor(workers)
    with closing(repositories), closing(examiner), progress_bar("validating", len(entries)) as bar:
        try:
            return list(pool.map(control, entries))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)


def _loadable(plan: Plan, entries: list[Entry]) -> Iterator[Task]:
    """A task that does not fit its repository is one that cannot run, and no reason to stop."""
    for entry in entries:
        with suppress(UsageError):
            yield plan.task(entry)


def _show_repository(repository: str, results: list[tuple[Entry, Verdict]]) -> None:
    broken: dict[str, list[str]] = {}
    for entry, verdict in results:
        if verdict.outcome is not Outcome.PASSED:
            broken.setdefault(abridged(verdict.reason), []).append(str(entry.task_id))
    runnable = len(results) - sum(map(len, broken.values()))
    lacking = sorted({name for _, verdict in results for name in verdict.unmeasured})
    note = f", but {', '.join(lacking)} cannot be measured" if lacking else ""
    show(f"{repository}: {runnable} of {len(results)} runnable{note}")
    for cause, task_ids in broken.items():
        more = f" and {len(task_ids) - _IDS_SHOWN} more" * (len(task_ids) > _IDS_SHOWN)
        show(f"  unrunnable: {', '.join(task_ids[:_IDS_SHOWN])}{more}: {cause}")
