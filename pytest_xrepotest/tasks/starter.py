"""The starter tasks: pointers into real libraries, which are downloaded on first use."""

import hashlib
from functools import partial
from pathlib import Path
from typing import Literal

from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.protocols import Function
from pytest_xrepotest.records import Task
from pytest_xrepotest.store.digests import digest
from pytest_xrepotest.store.folders import shipped
from pytest_xrepotest.store.toml import read_toml
from pytest_xrepotest.tasks import Entry, LoadingContext, Strict, TaskSet, require_languages
from pytest_xrepotest.tasks.files import function_record
from pytest_xrepotest.tasks.libraries import Library, library_folder

NAME = "starter"


class Pointer(Strict):
    id: int
    library: str
    file: str
    #: The function's name, after `Owner.` for a method.
    symbol: str
    sha256: str
    #: A file in `answers/`.
    answer: str


class Listing(Strict):
    format_version: Literal[1]
    library: tuple[Library, ...]
    task: tuple[Pointer, ...]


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


def symbol_of(function: Function) -> str:
    owner = function.metadata.get("class_name")
    return f"{owner}.{function.name}" if owner else function.name


def hash_of(function: Function) -> str:
    return hashlib.sha256(function.text.encode()).hexdigest()


def _resolve(pointer: Pointer, library: Library, home: Path, context: LoadingContext) -> Task:
    language = context.language_for(home.name)
    folder = library_folder(library, language, home / "manifests" / library.name, context)
    file = folder / pointer.file
    source = file.read_bytes() if file.is_file() else b""
    namesakes = [function for function in language.functions(source) if symbol_of(function) == pointer.symbol]
    function = next((each for each in namesakes if hash_of(each) == pointer.sha256), None)
    if function is None:
        found = ", ".join(f"{hash_of(each)} at line {each.start_line}" for each in namesakes) or "no such function"
        raise UsageError(
            f"starter task {language.name}-{pointer.id}: {pointer.symbol} in {file} is not the code that the task "
            f"was made for ({library.name} {library.version}). Expected the hash {pointer.sha256}, found {found}. "
            f"Remove {folder.parent} to get the library again; if that does not help, upgrade pytest-xrepotest."
        )
    return Task(
        task_id=pointer.id,
        **function_record(f"{library.name}/{pointer.file}", source.decode(errors="replace"), language, function),
        origin=library.model_dump(include={"name", "version", "licence", "homepage"}),
        reference_answer=(home / "answers" / pointer.answer).read_text(encoding="utf-8"),
        repository_folder=folder,
    )
