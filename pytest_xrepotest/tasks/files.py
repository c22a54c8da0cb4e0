"""Task files in XRepoTest's record format."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from pytest_xrepotest.environments.focal import locate, was_edited
from pytest_xrepotest.environments.origins import Origin, checked, origin_in
from pytest_xrepotest.errors import HarnessError, NothingToDo, Unrunnable, UsageError
from pytest_xrepotest.protocols import Function, Language
from pytest_xrepotest.records import Task, TaskId, encodable, normal_id
from pytest_xrepotest.store import git
from pytest_xrepotest.store.digests import digest
from pytest_xrepotest.store.jsonl import Record, read_records
from pytest_xrepotest.store.spool import Spool, Spooled
from pytest_xrepotest.tasks import Entry, LoadingContext, TaskSet, faults_at

FORMAT_VERSION = 1
_NO_TASKS = "no_tasks"
_CRAWL_AGAIN = "run `xrepotest crawl` again"
_LEAVES_REPOSITORY = re.compile(r"^/|^[A-Za-z]:|(^|/)\.\.(/|$)|[\x00-\x1f]")
_READ = partial(read_records, what="task file")


class _Listed(NamedTuple):
    """A record with just enough checked to list it. The rest waits until its task is selected."""

    place: str
    language: str
    task_id: TaskId
    file_path: str
    function_name: str
    origin: Origin
    #: The record without its `file_content`, which the tasks of one file share.
    record: Spooled[Record]
    file_content: Spooled[Any]


def tasks_in_files(
    context: LoadingContext,
    files: Sequence[Path],
    *,
    in_image: bool = False,
    read: Callable[[Path], Iterable[tuple[int, Record]]] = _READ,
    needed: Sequence[str] = (),
) -> TaskSet:
    """`needed` are further keys that every task must have, as text.

    With `in_image`, or where the user names an image, repositories that no folder holds are in the images.
    """
    repos, wanted = context.settings.repos, context.settings.lang
    in_image = repos is None and (in_image or bool(context.settings.image))
    find_repository, find_origin = cache(partial(_repository_folder, repos)), cache(_origin_folder)

    def entry(file: Path, listed: _Listed) -> Entry:
        origin, repository = listed.origin, listed.file_path.partition("/")[0]
        find: Callable[[], Path] | None = None
        if repos is None and (origin.path or origin.url):
            find = partial(find_origin, origin.path, origin.url, origin.commit, file.parent)
        elif not in_image and (not wanted or listed.language in wanted):
            find = partial(find_repository, listed.language, repository)
            # A missing folder is cheap to notice, so even a mere listing reports it.
            with faults_at(listed.place):
                find()
        load, version = partial(_load, listed, find, context.language_for), partial(_version, listed, needed)
        return Entry(listed.language, listed.task_id, repository, listed.function_name, load, version, listed.place)

    reasons: list[str] = []

    def records_in(file: Path) -> Iterator[tuple[int, Record]]:
        for line, record in read(file):
            if record.get(_NO_TASKS) and "focal_code" not in record:
                reasons.append(f"nothing to do: {record[_NO_TASKS]}")
            else:
                yield line, record

    entries = [entry(file, listed) for file in files for listed in _listing(file, records_in(file), wanted, needed)]
    if reasons and not entries:
        raise NothingToDo(reasons[0])
    return replace(TaskSet.of(entries, wanted, files), in_image=in_image)


def no_tasks_record(reason: str) -> Record:
    """An empty file could be the result of a mistake, so one that is empty on purpose holds this."""
    return {_NO_TASKS: reason, "format_version": FORMAT_VERSION}


def function_record(file_path: str, content: str, language: Language, function: Function) -> Record:
    lines = {"start_line": function.start_line, "end_line": function.end_line}
    return {
        "function_name": function.name,
        "file_path": file_path,
        "focal_code": function.text,
        "file_content": content,
        "language": language.name,
        "function_component": {"name": function.name, "signature": function.signature, **lines},
        "metadata": dict(function.metadata),
    }


def record_of(task: Task) -> Record:
    """What a task file must hold to give this task again, with nothing beside it."""
    record = task.model_dump(mode="json", exclude={"repository_in_image"})
    origin = origin_in(record)
    if task.repository_folder and not (origin.path or origin.url):
        given = record["origin"] if isinstance(record.get("origin"), dict) else {}
        record["origin"] = {**given, "path": str(task.repository_folder.absolute())}
    answer = {} if task.reference_answer is None else {"reference_answer": task.reference_answer}
    return {**record, **answer, "format_version": FORMAT_VERSION}


def encodable_value(value: Any) -> Any:
    """A JSON value without lone surrogates, and without the keys that are null."""
    if isinstance(value, str):
        return value if value.isascii() else encodable(value)
    if isinstance(value, list):
        return list(map(encodable_value, value))
    if isinstance(value, dict):
        return {encodable(key): encodable_value(inner) for key, inner in value.items() if inner is not None}
    return value


def _listing(
    file: Path, records: Iterable[tuple[int, Record]], wanted: Collection[str], needed: Sequence[str]
) -> Iterator[_Listed]:
    named = re.match(r"([a-z]+)_functions", file.name.lower())
    implied_language = named[1] if named else next(iter(wanted)) if len(wanted) == 1 else None
    with_ids = None
    spool, last_content = Spool(), None
    content = spool.put(last_content)
    for position, (line, record) in enumerate(records):
        place = f"{file}:{line}"
        # XRepoTest's crawler writes no ids; its tools then number the records from 0.
        with_ids = "task_id" in record if with_ids is None else with_ids
        # A file's tasks follow each other, each with a copy of the file. One copy will do.
        if (own_content := record.pop("file_content", None)) != last_content:
            last_content, content = own_content, spool.put(own_content)
        with faults_at(place, ValueError):
            if not with_ids and "task_id" in record:
                raise ValueError("this record has a task_id, but the first one has none")
            if record.get("format_version", FORMAT_VERSION) not in (FORMAT_VERSION, str(FORMAT_VERSION)):
                raise ValueError(f"format_version {record['format_version']!r} needs a newer pytest-xrepotest")
            for key in ("focal_code", *needed):
                _text(record, key)
            listed = _Listed(
                place,
                _text(record, "language", implied_language).lower(),
                normal_id(record.get("task_id") if with_ids else position),
                _path_in_repos(_text(record, "file_path")),
                _text(record, "function_name"),
                origin_in(record),
                spool.put(record),
                content,
            )
        yield listed


def _text(record: Record, key: str, default: str | None = None) -> str:
    value = record.get(key) or default
    if not isinstance(value, str) or not (bare := value.strip()):
        raise ValueError(f"{key} must be text, not {value!r:.40}" if value else f"{key} is missing")
    return bare if bare.isascii() else encodable(bare)


def _path_in_repos(raw: str) -> str:
    path = raw.replace("\\", "/")
    if _LEAVES_REPOSITORY.search(path):
        raise ValueError(f"file_path {raw!r} leaves its repository; it must be relative, without `..`")
    parts = [part for part in path.split("/") if part not in ("", ".")]
    if len(parts) < 2:
        raise ValueError(f"file_path {raw!r} must begin with the repository's folder")
    return "/".join(parts)


def _version(listed: _Listed, needed: Sequence[str]) -> str:
    record = listed.record.get()
    texts = (record[key].split() for key in ("focal_code", *needed))
    return digest((listed.task_id, listed.file_path, listed.function_name, *texts))


def _repository_folder(repos: Path | None, language: str, name: str) -> Path:
    if repos is None:
        raise UsageError(
            f"name the folder that holds the repository {name!r} with --xrepotest-repos, "
            "or an image that holds it with --xrepotest-image"
        )
    if not repos.is_dir():
        raise UsageError(f"the repositories folder {repos} does not exist")
    # XRepoTest keeps a folder for each language, and spells some names in two ways.
    parents = [parent for parent in (repos / language, repos) if parent.is_dir()]
    exact = (parent / name for parent in parents)
    any_case = (child for parent in parents for child in sorted(parent.iterdir()) if child.name.lower() == name.lower())
    for folder in (*exact, *any_case):
        if folder.is_dir():
            return folder
    raise UsageError(f"there is no repository {name!r} in {repos}")


def _origin_folder(path: str | None, url: str | None, commit: str | None, beside: Path) -> Path:
    """The folder that was crawled, as it is now. Where that is gone, the commit that was crawled."""
    if path and (beside / path).is_dir():
        return beside / path
    if url is None:
        raise UsageError(f"the repository {path} is not there; name the folder that holds it with --xrepotest-repos")
    return git.checkout(url, commit)[0]


def _load(listed: _Listed, find: Callable[[], Path] | None, language_for: Callable[[str], Language]) -> Task:
    """Without a way to `find` its repository's folder, the repository is in the image."""
    with faults_at(listed.place, HarnessError):
        folder, language = find() if find else None, language_for(listed.language)
    record = encodable_value(task_in({**listed.record.get(), "file_content": listed.file_content.get()}))
    record |= {name: getattr(listed, name) for name in ("language", "task_id", "file_path", "function_name")}
    task = checked(Task, {**record, "repository_folder": folder, "repository_in_image": not find}, listed.place)
    with faults_at(listed.place, HarnessError):
        return _fitted(task, folder, language) if folder else task


def _fitted(task: Task, folder: Path, language: Language) -> Task:
    """A task that does not fit its repository is refused before a model is paid to answer it."""
    file = folder / task.path_in_repository
    if not file.resolve().is_relative_to(folder.resolve()):
        raise UsageError(f"file_path {task.file_path!r} leaves its repository through a link")
    is_crawled = "origin" in (task.model_extra or {})
    try:
        source = file.read_bytes()
    except OSError as error:
        hint = f"; if it was moved or removed, {_CRAWL_AGAIN}" if is_crawled else ""
        raise UsageError(f"cannot read {file}: {error.strerror}{hint}") from error
    if is_crawled and was_edited(language, task, source):
        raise UsageError(f"{task.function_name} in {file} was edited or removed since the crawl; {_CRAWL_AGAIN}")
    try:
        found = locate(language, task, source).function.metadata
    except Unrunnable:
        # The fault is the grammar's, and costs only this task, when it is judged.
        found = {}
    given = {key: value for key, value in task.metadata.items() if value}
    content = task.file_content or source.decode(errors="replace")
    return task.model_copy(update={"file_content": content, "metadata": {**task.metadata, **found, **given}})


def task_in(record: Record) -> Record:
    """A row of results is also a task's record. What it says of an earlier run must not pass into the next."""
    results = {"test", "logs", "checks", "coverage_stats", "mutation_scores"}
    results |= {"outcomes", "samples", "verdicts", "answers", "usage", "rounds"}
    return {key: value for key, value in record.items() if key not in results} if "checks" in record else record
