"""Task files in XRepoTest's record format."""

import re
from collections.abc import Callable, Collection, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from pytest_xrepotest.environments.focal import locate
from pytest_xrepotest.errors import HarnessError, UsageError
from pytest_xrepotest.protocols import Language
from pytest_xrepotest.records import Task, TaskId, encodable, normal_id
from pytest_xrepotest.store.digests import digest
from pytest_xrepotest.store.jsonl import Record, read_records
from pytest_xrepotest.suites import Entry, Suite

FORMAT_VERSION = 1


def file_suite(
    path: Path, repos: Path | None, wanted: Collection[str], language_for: Callable[[str], Language]
) -> Suite:
    """`path` is a task file, or a folder of them. An empty `wanted` takes every language."""
    files = sorted(path.glob("*.jsonl")) if path.is_dir() else [path]
    seen: dict[tuple[str, TaskId], str] = {}
    find_repository = cache(partial(_repository_folder, repos))
    entries = []
    contents: dict[str, list[str]] = {}
    for place, task in (found for file in files for found in _tasks(file, wanted)):
        if (earlier := seen.setdefault((task.language, task.task_id), place)) is not place:
            raise UsageError(f"{place}: task_id {task.task_id!r} is already used at {earlier}")
        if wanted and task.language not in wanted:
            continue
        try:
            language = language_for(task.language)
            folder = find_repository(task.language, task.repository)
        except UsageError as error:
            raise UsageError(f"{place}: {error}") from error
        load = partial(_checked, task, folder, language, place)
        entries.append(Entry(task.language, task.task_id, task.repository, task.function_name, load))
        contents.setdefault(task.language, []).append(_content_digest(task))
    if not seen:
        raise UsageError(f"{path} holds no tasks")
    if missing := sorted(set(wanted) - contents.keys()):
        present = ", ".join(sorted({language for language, _ in seen}))
        raise UsageError(f"{path} has no {', '.join(missing)} tasks, only {present}")
    return Suite(path.name, entries, {language: digest(sorted(each)) for language, each in contents.items()}, files)


def _tasks(file: Path, wanted: Collection[str]) -> Iterator[tuple[str, Task]]:
    named = re.match(r"([a-z]+)_functions", file.name.lower())
    implied_language = named[1] if named else next(iter(wanted)) if len(wanted) == 1 else None
    with_ids = None
    for position, (line, record) in enumerate(read_records(file, "task file")):
        place = f"{file}:{line}"
        # XRepoTest's crawler writes no ids; its tools then number the records from 0.
        with_ids = "task_id" in record if with_ids is None else with_ids
        try:
            if not with_ids and "task_id" in record:
                raise ValueError("this record has a task_id, but the first one has none")
            yield place, _task(record, record.get("task_id") if with_ids else position, implied_language)
        except ValidationError as error:
            faults = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg'].lower()}" for fault in error.errors())
            raise UsageError(f"{place}: {'; '.join(faults)}") from error
        except ValueError as error:
            raise UsageError(f"{place}: {error}") from error


def _task(record: Record, raw_id: object, implied_language: str | None) -> Task:
    if record.get("format_version", FORMAT_VERSION) not in (FORMAT_VERSION, str(FORMAT_VERSION)):
        raise ValueError(f"format_version {record['format_version']!r} needs a newer pytest-xrepotest")
    fields: dict[str, Any] = {key: _tidy(value) for key, value in record.items() if value is not None}
    fields.pop("repository_folder", None)
    language = fields.get("language") or implied_language
    if language is not None:
        fields["language"] = language.strip().lower() if isinstance(language, str) else language
    if isinstance(fields.get("file_path"), str):
        fields["file_path"] = _path_in_repos(fields["file_path"])
    if isinstance(fields.get("function_name"), str):
        fields["function_name"] = fields["function_name"].strip()
    return Task.model_validate({**fields, "task_id": normal_id(raw_id)})


def _tidy(value: Any) -> Any:
    if isinstance(value, str):
        return value if value.isascii() else encodable(value)
    if isinstance(value, dict):
        return {encodable(key): _tidy(inner) for key, inner in value.items() if inner is not None}
    return value


def _path_in_repos(raw: str) -> str:
    path = raw.strip().replace("\\", "/")
    parts = [part for part in path.split("/") if part not in ("", ".")]
    if re.match(r"/|[A-Za-z]:", path) or ".." in parts or re.search(r"[\x00-\x1f]", path):
        raise ValueError(f"file_path {raw!r} leaves its repository; it must be relative, without `..`")
    if len(parts) < 2:
        raise ValueError(f"file_path {raw!r} must begin with the repository's folder")
    return "/".join(parts)


def _content_digest(task: Task) -> str:
    return digest(task.task_id, task.file_path, task.function_name, task.focal_code.replace("\r\n", "\n"))


def _repository_folder(repos: Path | None, language: str, name: str) -> Path:
    if repos is None:
        raise UsageError(f"name the folder that holds the repository {name!r} with --xrepotest-repos")
    if not repos.is_dir():
        raise UsageError(f"the repositories folder {repos} does not exist")
    # XRepoTest keeps a folder for each language, and spells some names in two ways.
    parents = [parent for parent in (repos / language, repos) if parent.is_dir() and parent != repos / name]
    exact = (parent / name for parent in parents)
    any_case = (child for parent in parents for child in sorted(parent.iterdir()) if child.name.lower() == name.lower())
    for folder in (*exact, *any_case):
        if folder.is_dir():
            return folder
    raise UsageError(f"there is no repository {name!r} in {repos}")


def _checked(task: Task, folder: Path, language: Language, place: str) -> Task:
    """A task that does not fit its repository is refused before a model is paid to answer it."""
    file = folder / task.path_in_repository
    if not file.resolve().is_relative_to(folder.resolve()):
        raise UsageError(f"{place}: file_path {task.file_path!r} leaves its repository through a link")
    try:
        source = file.read_bytes()
        function = locate(language, task, source).function
    except OSError as error:
        raise UsageError(f"{place}: cannot read {file}: {error.strerror}") from error
    except HarnessError as error:
        raise UsageError(f"{place}: {error}") from error
    known = {key: value for key, value in task.metadata.items() if value}
    return task.model_copy(
        update={
            "repository_folder": folder,
            "file_content": task.file_content or source.decode(errors="replace"),
            "metadata": {**task.metadata, **function.metadata, **known},
        }
    )
