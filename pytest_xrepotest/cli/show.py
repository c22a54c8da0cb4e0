"""`xrepotest show`: one task, and all that is stored about it."""

import argparse
from collections.abc import Iterator
from pathlib import Path

from pytest_xrepotest.cli import common
from pytest_xrepotest.cli.best_answers import result_files
from pytest_xrepotest.cli.common import show
from pytest_xrepotest.options import Group
from pytest_xrepotest.records import Task, normal_id
from pytest_xrepotest.results.reading import Result, read_results
from pytest_xrepotest.store.jsonl import read_records
from pytest_xrepotest.tasks.selection import Selection, find_entry

_PARTS = {
    "code": "the function, or the task's text",
    "result": "each verdict",
    "test": "each answer's code",
    "chat": "each prompt and reply",
}


def declare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("task", metavar="TASK", help="a task's id, LANG-ID, an item's name, or a function's name")
    parts = parser.add_argument_group("what to show (default: all but the chat)")
    for part, described in _PARTS.items():
        parts.add_argument(f"--{part}", dest="parts", action="append_const", const=part, help=described)
    common.add_languages(parser)
    common.add_options(parser, Group.BENCHMARK, Group.TASKS, "out")


def run(parsed: argparse.Namespace) -> int:
    selection = common.select(common.settings_from(parsed, {"tasks": "starter"}), common.tell)
    task, root = selection.task(find_entry(selection.items, parsed.task)), selection.settings.out
    parts = set(parsed.parts or ("code", "result", "test"))
    show(f"{heading(task)}\n{task.focal_code}" if "code" in parts else heading(task))
    stored = list(_stored(selection, task))
    for file, results in stored if parts != {"code"} else ():
        place = file.parent.relative_to(root / "results")
        for sample, result in results.items():
            verdict = result.verdict
            show(f"\n== {place}, sample {sample + 1}" if len(results) > 1 else f"\n== {place}")
            if "result" in parts:
                measures = {"outcome": verdict.outcome, **selection.benchmark.measures(verdict)}
                show(", ".join(f"{name}: {value}" for name, value in measures.items() if value is not None))
                show(verdict.reason if verdict.tests_passed else f"{verdict.reason}\n{verdict.log}".strip("\n"))
            if "test" in parts:
                show(verdict.test)
        for text in _chat(root / "responses" / place, task) if "chat" in parts else ():
            show(text)
    if not stored:
        common.tell(f"there is no result for it below {root / 'results'}")
    return 0


def heading(task: Task) -> str:
    line = task.function_component.start_line
    place = f"{task.file_path}:{line}" if line else task.file_path
    return f"{task.language}-{task.task_id}  {task.function_name}  {place}"


def _stored(selection: Selection, task: Task) -> Iterator[tuple[Path, dict[int, Result]]]:
    """Task sets number their tasks alike, so the file must match too."""
    for file in result_files([selection.settings.out / "results"], selection.settings.benchmark):
        for task_id, record, results in read_results(file):
            if (task_id, record.get("file_path")) == (task.task_id, task.file_path):
                yield file, results


def _chat(folder: Path, task: Task) -> Iterator[str]:
    for file in sorted(folder.glob("prompts_responses*.jsonl"), key=lambda each: (len(each.name), each.name)):
        for _, row in read_records(file, "answers file"):
            if normal_id(row.get("task_id")) == task.task_id:
                replies = row["response"] if isinstance(row.get("response"), list) else [row.get("response")]
                yield f"-- prompt ({file.name})\n{row.get('prompt', '')}"
                yield from (f"-- reply\n{reply}" for reply in replies if reply is not None)
