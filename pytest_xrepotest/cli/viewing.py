"""`xrepotest list` and `xrepotest show`: a suite's tasks, and all that is stored about one."""

import argparse
from collections.abc import Iterator
from pathlib import Path

from pytest_xrepotest.cli import common
from pytest_xrepotest.cli.common import Commands, show
from pytest_xrepotest.cli.stored import result_files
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


def declare(commands: Commands) -> None:
    listing = commands.add_parser("list", help="list a suite's tasks")
    common.add_task_file(listing)
    listing.add_argument("--detailed", action="store_true", help="with each task's code")
    common.add_options(listing, common.SELECTION)
    listing.set_defaults(command=_list)
    showing = commands.add_parser("show", help="show a task and its stored results")
    showing.add_argument("task", metavar="TASK", help="a task's id, LANG-ID, an item's name, or a function's name")
    parts = showing.add_argument_group("what to show (default: all but the chat)")
    for part, described in _PARTS.items():
        parts.add_argument(f"--{part}", dest="parts", action="append_const", const=part, help=described)
    common.add_options(showing, ("out",))
    showing.set_defaults(command=_show)
    for parser in (listing, showing):
        common.add_languages(parser)
        common.add_options(parser, common.SUITE)


def _selection(parsed: argparse.Namespace) -> Selection:
    return common.select(common.settings_from(parsed, {"tasks": "starter"}), common.tell)


def _list(parsed: argparse.Namespace) -> int:
    tasks = _selection(parsed).tasks()
    for task in sorted(tasks, key=lambda each: (each.language, each.file_path, each.function_component.start_line)):
        show(_heading(task) + (f"\n{task.focal_code}\n" if parsed.detailed else ""))
    return 0


def _show(parsed: argparse.Namespace) -> int:
    selection, parts = _selection(parsed), parsed.parts or ("code", "result", "test")
    task, root = selection.task(find_entry(selection.items, parsed.task)), selection.settings.out
    show(_heading(task) + (f"\n{task.focal_code}" if "code" in parts else ""))
    stored = list(_stored(selection, task))
    for file, results in stored if set(parts) != {"code"} else ():
        place = file.parent.relative_to(root / "results")
        for sample, result in results.items():
            verdict = result.verdict
            show(f"\n== {place}" + f", sample {sample + 1}" * (len(results) > 1))
            if "result" in parts:
                measures = {"outcome": verdict.outcome, **selection.benchmark.measures(verdict)}
                show(", ".join(f"{name}: {value}" for name, value in measures.items() if value is not None))
                show("\n".join(filter(None, [verdict.reason, verdict.log * (not verdict.tests_passed)])))
            if "test" in parts:
                show(verdict.test)
        for text in _chat(root / "responses" / place, task) if "chat" in parts else ():
            show(text)
    if not stored:
        common.tell(f"there is no result for it below {root / 'results'}")
    return 0


def _heading(task: Task) -> str:
    line = task.function_component.start_line
    return f"{task.language}-{task.task_id}  {task.function_name}  {task.file_path}" + f":{line}" * bool(line)


def _stored(selection: Selection, task: Task) -> Iterator[tuple[Path, dict[int, Result]]]:
    """Suites number their tasks alike, so the file must match too."""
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
