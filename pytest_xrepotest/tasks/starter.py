"""The starter suite: pointers into real libraries, which are downloaded on first use."""

import hashlib
from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict

from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.protocols import Function, Language
from pytest_xrepotest.records import FunctionComponent, Task
from pytest_xrepotest.store.digests import digest
from pytest_xrepotest.store.folders import shipped
from pytest_xrepotest.store.toml import read_toml
from pytest_xrepotest.tasks import Entry, Suite
from pytest_xrepotest.tasks.libraries import Libraries, Library

NAME = "starter"


class Pointer(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    id: int
    library: str
    file: str
    #: The function's name, after `Owner.` for a method.
    symbol: str
    sha256: str
    #: A file in `answers/`.
    answer: str


class Listing(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    format_version: Literal[1]
    library: tuple[Library, ...]
    task: tuple[Pointer, ...]


def starter_suite(
    wanted: Collection[str], language_for: Callable[[str], Language], libraries: Libraries, root: Path | None = None
) -> Suite:
    root = root or shipped("tasks")
    present = sorted(file.parent.name for file in root.glob("*/tasks.toml"))
    if missing := sorted(set(wanted) - set(present)):
        raise UsageError(f"the starter suite has no {', '.join(missing)} tasks, only {', '.join(present)}")
    entries, digests = [], {}
    for name in filter(lambda each: not wanted or each in wanted, present):
        listing = Listing.model_validate(read_toml(root / name / "tasks.toml", "list of tasks"))
        by_name = {library.name: library for library in listing.library}
        digests[name] = digest([pointer.model_dump(exclude={"answer"}) for pointer in listing.task])
        for pointer in listing.task:
            load = partial(_resolve, pointer, by_name[pointer.library], root / name, language_for, libraries)
            entries.append(Entry(name, pointer.id, pointer.library, pointer.symbol, load))
    return Suite(NAME, entries, digests.__getitem__, [root])


def symbol_of(function: Function) -> str:
    owner = function.metadata.get("class_name")
    return f"{owner}.{function.name}" if owner else function.name


def hash_of(function: Function) -> str:
    return hashlib.sha256(function.text.encode()).hexdigest()


def _resolve(
    pointer: Pointer, library: Library, home: Path, language_for: Callable[[str], Language], libraries: Libraries
) -> Task:
    language = language_for(home.name)
    folder = libraries.folder(library, language, home / "manifests" / library.name)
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
    return Task.model_validate(
        {
            "task_id": pointer.id,
            "function_name": function.name,
            "file_path": f"{library.name}/{pointer.file}",
            "focal_code": function.text,
            "file_content": source.decode(errors="replace"),
            "language": language.name,
            "function_component": FunctionComponent(
                name=function.name,
                signature=function.signature,
                start_line=function.start_line,
                end_line=function.end_line,
            ),
            "metadata": dict(function.metadata),
            "origin": library.model_dump(include={"name", "version", "licence", "homepage"}),
            "reference_answer": (home / "answers" / pointer.answer).read_text(encoding="utf-8"),
            "repository_folder": folder,
        }
    )
