"""Pinned suites, such as `core`: validated pointers into releases of libraries, which are downloaded on first use."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Literal

from pytest_xrepotest.environments.origins import checked
from pytest_xrepotest.records import HumanBaseline, Task, TaskId
from pytest_xrepotest.store.digests import digest
from pytest_xrepotest.store.folders import shipped
from pytest_xrepotest.store.jsonl import read_document
from pytest_xrepotest.tasks import Entry, LoadingContext, Strict, TaskSet, require_languages
from pytest_xrepotest.tasks.pointers import Pointer, pointed_record
from pytest_xrepotest.tasks.releases import FolderName, PinnedLibrary, repository_of

CORE = "core"
HARD = "hard"
#: Marks a folder as a pinned suite. Beside it is a folder for each language, with a file for each library.
INDEX = "suite.json"
_HARD_ONE_IN = 5


class Index(Strict):
    format_version: Literal[1] = 1
    name: FolderName
    version: str


class ValidatedPointer(Pointer):
    human: HumanBaseline


class LibraryTasks(Strict):
    """What one library's file holds."""

    library: PinnedLibrary
    #: A hash of what the list of libraries asked for.
    recipe: str
    #: How many functions were tried and not kept, by reason.
    dropped: dict[str, int]
    tasks: tuple[ValidatedPointer, ...]


def folder_named(tasks: str) -> Path | None:
    """The pinned suite that `--xrepotest-tasks` names, if it names one."""
    folder = shipped("tasks") / CORE if tasks == CORE else Path(tasks).expanduser()
    folder = folder.parent if folder.name == INDEX else folder
    return folder if (folder / INDEX).is_file() else None


def read_library(file: Path) -> LibraryTasks:
    return checked(LibraryTasks, read_document(file, "library's tasks"), str(file))


def libraries_in(folder: Path, language: str) -> list[LibraryTasks]:
    return list(map(read_library, sorted((folder / language).glob("*.json"))))


def hard_ids(libraries: Sequence[LibraryTasks]) -> set[TaskId]:
    """The fifth of a language's tasks with the most mutants. No test's score has a say, so none is biased by it."""
    pointers = sorted(
        (each for own in libraries for each in own.tasks), key=lambda each: (-each.human.mutants, each.id)
    )
    return {each.id for each in pointers[: len(pointers) // _HARD_ONE_IN]}


def pinned_tasks(context: LoadingContext, folder: Path) -> TaskSet:
    index = checked(Index, read_document(folder / INDEX, "suite's index"), str(folder / INDEX))
    wanted, present = context.settings.lang, sorted({file.parent.name for file in folder.glob("*/*.json")})
    require_languages(f"the suite {index.name}", wanted, present)
    found = {name: libraries_in(folder, name) for name in present if not wanted or name in wanted}
    hard = {(name, task_id) for name, libraries in found.items() for task_id in hard_ids(libraries)}

    def entries() -> Iterator[Entry]:
        for name, libraries in found.items():
            for own, pointer in ((one, each) for one in libraries for each in one.tasks):
                load = partial(_resolve, pointer, own.library, name, (name, pointer.id) in hard, context)
                version = partial(_version, pointer, own.library)
                place = str(folder / name / f"{own.library.name}.json")
                yield Entry(name, pointer.id, own.library.name, pointer.symbol, load, version, place)

    tasks = TaskSet.of(entries(), wanted, [folder], index.name)
    return replace(tasks, origin=lambda language: {"version": index.version}, is_pinned=True, subsets={HARD: hard})


def origin_for(library: PinnedLibrary) -> dict[str, str]:
    release = library.release
    described = library.model_dump(include={"name", "licence", "homepage", "domain"})
    return {**described, "version": release.version, "released": release.released.isoformat()}


def _version(pointer: Pointer, library: PinnedLibrary) -> str:
    return digest(pointer.id, pointer.sha256, library.model_dump(mode="json", include={"release", "needs"}))


def _resolve(
    pointer: ValidatedPointer, library: PinnedLibrary, name: str, is_hard: bool, context: LoadingContext
) -> Task:
    language = context.language_for(name)
    folder = repository_of(library, language, context)
    return Task(
        task_id=pointer.id,
        **pointed_record(pointer, language, folder, f"task {name}-{pointer.id}", library.release.version),
        origin=origin_for(library),
        human_baseline=pointer.human.model_dump(),
        hard=is_hard,
        repository_folder=folder,
    )
