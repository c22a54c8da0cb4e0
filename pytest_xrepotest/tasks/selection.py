"""Which of a suite's tasks a run takes, and the names of its items."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.records import TaskId, id_order, normal_id
from pytest_xrepotest.settings import Settings
from pytest_xrepotest.store.digests import digest
from pytest_xrepotest.store.nesting import parse_json
from pytest_xrepotest.store.text import read_text
from pytest_xrepotest.tasks import Entry

_NOT_PLAIN = re.compile(r"[^A-Za-z0-9_.-]+")
_OPERATOR_WORDS = {"=": "eq", "<": "lt", ">": "gt", "[": "index", "+": "plus", "-": "minus", "*": "times", "/": "div"}


@dataclass(frozen=True)
class Item:
    """One sample of one task."""

    name: str
    entry: Entry
    sample: int


def select(entries: Sequence[Entry], settings: Settings) -> dict[str, Item]:
    """By name. A repository's tasks stay together, so that its container stays warm."""
    if settings.subset:
        entries = _subset(entries, settings.subset)
    if settings.function:
        entries = _of_functions(entries, settings.function)
    if settings.limit:
        drawn = sorted(entries, key=lambda entry: digest(settings.seed, entry.language, entry.task_id))
        entries = drawn[: settings.limit]
    first_of: dict[tuple[str, str], int] = {}
    by_id = sorted(entries, key=lambda entry: (entry.language, id_order(entry.task_id)))
    items: dict[str, Item] = {}
    ordered = sorted(by_id, key=lambda each: first_of.setdefault((each.language, each.repository), len(first_of)))
    if settings.shard:
        # One stretch each, so that a shard builds few images and repositories.
        number, count = settings.shard
        if count > len(ordered):
            raise UsageError(f"--xrepotest-shard: {len(ordered)} tasks are too few for {count} shards")
        ordered = ordered[(number - 1) * len(ordered) // count : number * len(ordered) // count]
    for entry in ordered:
        # A tool is its own repository, and its name is its id.
        more = () if entry.task_id == entry.repository else (entry.repository, _spoken(entry.function_name))
        stem = "-".join(map(_plain, (entry.language, str(entry.task_id), *more)))
        for sample in range(settings.samples):
            name = f"{stem}-sample{sample + 1}" if settings.samples > 1 else stem
            name = f"{name}-{digest(entry.task_id)[:6]}" if name in items else name
            items[name] = Item(name, entry, sample)
    return items


def find_entry(items: Mapping[str, Item], wanted: str) -> Entry:
    """By an item's name or node id, by `LANG-ID`, by a task's id, or by its function's name."""
    name = re.sub(r"^.*test_task\[|\]$|-sample\d+(?=\]?$)", "", wanted.strip())
    matches = [
        item
        for item in items.values()
        if name in (item.name, str(item.entry.task_id), f"{item.entry.language}-{item.entry.task_id}")
    ]
    matches = matches or [item for item in items.values() if f".{item.entry.function_name}".endswith(f".{name}")]
    if not matches:
        raise UsageError(f"the suite has no task {wanted!r}; --xrepotest-tasks names another suite")
    if len(matches) > 1:
        raise UsageError(f"{wanted!r} can mean {', '.join(item.name for item in matches[:10])}; name one of them")
    return matches[0].entry


def _of_functions(entries: Sequence[Entry], names: Sequence[str]) -> list[Entry]:
    def is_named(entry: Entry, name: str) -> bool:
        owner, _, own = name.rpartition(".")
        if f".{entry.function_name}".endswith(f".{name}"):
            return True
        return entry.function_name == own and entry.load().metadata.get("class_name") == owner

    if unknown := [name for name in names if not any(is_named(entry, name) for entry in entries)]:
        raise UsageError(f"--xrepotest-function: no task is about {unknown[0]!r}; `xrepotest list` names them")
    return [entry for entry in entries if any(is_named(entry, name) for name in names)]


def _plain(text: str) -> str:
    """Only what a shell, `-k` and a node id all take as it is."""
    return _NOT_PLAIN.sub("_", text)[:60]


def _spoken(function_name: str) -> str:
    """An operator's name in words, as in `Version.lt_eq_gt`."""
    owner, dot, name = function_name.rpartition(".")
    if re.search(r"\w", name):
        return function_name
    return owner + dot + ("_".join(filter(None, map(_OPERATOR_WORDS.get, name))) or "operator")


def _subset(entries: Sequence[Entry], path: Path) -> list[Entry]:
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
        try:
            task_id = normal_id(raw_id)
        except ValueError as error:
            raise UsageError(f"{place}: {error}") from error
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
