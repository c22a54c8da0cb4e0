"""Files that list the tasks to run."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.records import TaskId, normal_id
from pytest_xrepotest.store.depth_limit import parse_json
from pytest_xrepotest.store.text import read_text
from pytest_xrepotest.tasks import Entry, faults_at


def listed_in(entries: Sequence[Entry], path: Path) -> list[Entry]:
    text = read_text(path, "subset file")
    chosen: dict[tuple[str, TaskId], str] = {}
    languages_of: dict[TaskId, list[str]] = {}
    for entry in entries:
        languages_of.setdefault(entry.task_id, []).append(entry.language)
    in_suite = {entry.language for entry in entries}
    for line, language, raw_id in _listed_ids(text, path):
        place = f"{path}:{line}"
        if language and language not in in_suite:
            continue
        with faults_at(place, ValueError):
            task_id = normal_id(raw_id)
        owners = [owner for owner in languages_of.get(task_id, []) if language in ("", owner)]
        if not owners:
            raise UsageError(f"{place}: unknown task_id {task_id!r}")
        if len(owners) > 1:
            raise UsageError(f"{place}: task_id {task_id!r} exists in {' and '.join(owners)}; choose one with --lang")
        if (earlier := chosen.setdefault((owners[0], task_id), place)) is not place:
            raise UsageError(f"{place}: task_id {task_id!r} is already listed at {earlier}")
    if not chosen:
        raise UsageError(f"{path} lists no task in {', '.join(sorted(in_suite))}")
    return [entry for entry in entries if (entry.language, entry.task_id) in chosen]


def _listed_ids(text: str, path: Path) -> Iterator[tuple[int, str, object]]:
    """Line, language and id, from XRepoTest's subset file, a JSON array, records, or one id a line."""
    try:
        whole = parse_json(text)
    except json.JSONDecodeError as error:
        if text.lstrip().startswith("[") or text.split()[:1] == ["{"]:
            raise UsageError(f"{path}:{error.lineno}: not valid JSON: {error.msg}") from error
        whole = None
    except ValueError as error:
        raise UsageError(f"{path}: not valid JSON: {error}") from error
    if isinstance(whole, list | dict):
        yield from _ids_in(whole, text, 1)
        return
    for number, line in enumerate(text.split("\n"), 1):
        try:
            yield from _ids_in(parse_json(line), line, number)
        except json.JSONDecodeError as error:
            if line.lstrip().startswith("{"):
                raise UsageError(f"{path}:{number}: not valid JSON: {error.msg}") from error
            if line.strip():
                yield number, "", line
        except ValueError as error:
            raise UsageError(f"{path}:{number}: not valid JSON: {error}") from error


def _ids_in(value: object, text: str, first_line: int) -> Iterator[tuple[int, str, object]]:
    whole = value if isinstance(value, dict) else {}
    listed = whole.get("task_ids", value)
    position = max(text.find('"task_ids"'), 0)
    for each in listed if isinstance(listed, list) else [listed]:
        record = each if isinstance(each, dict) else {**whole, "task_id": each}
        # JSON keeps no positions, so the line is found by looking for the id's next mention.
        found = re.compile(rf"(?<![\w.]){re.escape(json.dumps(record.get('task_id')))}(?![\w.])").search(text, position)
        position = found.end() if found else position
        language = str(record.get("language") or "").strip().lower()
        yield first_line + text.count("\n", 0, position), language, record.get("task_id")
