"""The tasks of both benchmarks: the starter's, a task file's, or those in R2E's files."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Literal

from pytest_xrepotest.benchmarks.equivalence import r2e
from pytest_xrepotest.environments.focal import locate
from pytest_xrepotest.errors import Unrunnable, UsageError
from pytest_xrepotest.languages.python import Python
from pytest_xrepotest.protocols import Focal, Function
from pytest_xrepotest.records import Task
from pytest_xrepotest.store.digests import digest
from pytest_xrepotest.store.folders import shipped
from pytest_xrepotest.store.jsonl import Record
from pytest_xrepotest.store.toml import read_toml
from pytest_xrepotest.tasks import LoadingContext, Strict, TaskSet, official, starter
from pytest_xrepotest.tasks.files import tasks_in_files

LANGUAGE = Python.name


class _Pair(Strict):
    #: The id of the `unit` starter's task for the same function.
    id: int
    #: A file in `harnesses/`.
    harness: str
    specification: str


class _Listing(Strict):
    format_version: Literal[1]
    task: tuple[_Pair, ...]


def equivalence_tasks(context: LoadingContext, needed: tuple[str, ...] = ()) -> TaskSet:
    """`needed` are the keys that each task must have."""
    settings = context.settings
    if others := sorted(set(settings.lang) - {LANGUAGE}):
        raise UsageError(f"the {settings.benchmark} benchmark is for {LANGUAGE}, not {', '.join(others)}")
    if settings.tasks == official.NAME:
        raise UsageError(f"{settings.benchmark} has no official tasks; give --xrepotest-tasks a file, or `starter`")
    context = replace(context, settings=settings.model_copy(update={"lang": (LANGUAGE,)}))
    if settings.tasks == starter.NAME:
        return _starter(context, needed)
    read = partial(r2e.records, repos=settings.repos, warn=context.progress, needs_test=bool(needed))
    return tasks_in_files(context, context.files("*.jsonl", "*_out.json"), read=read, needed=needed)


def given(task: Task, key: str) -> str:
    return str((task.model_extra or {})[key])


def function_of(task: Task) -> Function:
    """The function in the task's copy of its file. Raise `Unrunnable` if the grammar cannot read it."""
    return _located(task).function


def shown_focal(task: Task) -> Focal:
    """A stub stands for a function that the grammar cannot read, so that only the judging of its own task fails."""
    try:
        return _located(task)
    except Unrunnable:
        stub = f"def {task.function_name.rpartition('.')[2]}(*args, **kwargs):\n    pass\n".encode()
        return Focal(task.path_in_repository, stub, Python().functions(stub)[0])


def _located(task: Task) -> Focal:
    return locate(Python(), task, (task.file_content or task.focal_code).encode())


def _starter(context: LoadingContext, needed: tuple[str, ...]) -> TaskSet:
    home = shipped("tasks") / LANGUAGE
    listing = _Listing.model_validate(read_toml(home / "equivalence.toml", "list of tasks"))
    texts = {pair.id: _texts(pair, home) for pair in listing.task}
    unit = starter.starter_tasks(context)
    content = digest(unit.digest(LANGUAGE), [[task_id, *map(own.get, needed)] for task_id, own in texts.items()])
    own = replace(unit, entries=[each for each in unit.entries if each.task_id in texts], digest=lambda _: content)
    return own.changed(lambda task: texts[int(task.task_id)])


def _texts(pair: _Pair, home: Path) -> Record:
    test = (home / "harnesses" / pair.harness).read_text(encoding="utf-8")
    return {"harness": test, "specification": pair.specification.strip()}
