"""The starter tasks: pointers into real libraries, which are downloaded on first use."""

from functools import partial
from pathlib import Path
from typing import Literal

from pytest_xrepotest.records import Task
from pytest_xrepotest.store.digests import digest
from pytest_xrepotest.store.folders import shipped
from pytest_xrepotest.store.toml import read_toml
from pytest_xrepotest.tasks import Entry, LoadingContext, Strict, TaskSet, require_languages
from pytest_xrepotest.tasks.libraries import Library, library_folder
from pytest_xrepotest.tasks.pointers import Pointer, pointed_record

NAME = "starter"


class _Pointer(Pointer):
    library: str
    #: A file in `answers/`.
    answer: str


class Listing(Strict):
    format_version: Literal[1]
    library: tuple[Library, ...]
    task: tuple[_Pointer, ...]


def starter_tasks(context: LoadingContext, root: Path | None = None) -> TaskSet:
    root, wanted = root or shipped("tasks"), context.settings.lang
    present = sorted(file.parent.name for file in root.glob("*/tasks.toml"))
    require_languages("the starter task set", wanted, present)
    entries, digests = [], {}
    for name in filter(lambda each: not wanted or each in wanted, present):
        listing = Listing.model_validate(read_toml(root / name / "tasks.toml", "list of tasks"))
        by_name = {library.name: library for library in listing.library}
        digests[name] = digest([pointer.model_dump(exclude={"answer"}) for pointer in listing.task])
        for pointer in listing.task:
            load = partial(_resolve, pointer, by_name[pointer.library], root / name, context)
            entries.append(Entry(name, pointer.id, pointer.library, pointer.symbol, load))
    return TaskSet(NAME, entries, digests.__getitem__, [root])


def _resolve(pointer: _Pointer, library: Library, home: Path, context: LoadingContext) -> Task:
    language = context.language_for(home.name)
    folder = library_folder(library, language, home / "manifests" / library.name, context)
    return Task(
        task_id=pointer.id,
        **pointed_record(pointer, language, folder, f"starter task {language.name}-{pointer.id}", library.version),
        origin=library.model_dump(include={"name", "version", "licence", "homepage"}),
        reference_answer=(home / "answers" / pointer.answer).read_text(encoding="utf-8"),
        repository_folder=folder,
    )
