"""Makes a pinned suite from a list of libraries, one library at a time."""

import difflib
import json
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Annotated, Literal

from pydantic import ConfigDict, Field

from pytest_xrepotest.curation.crawl import Crawl
from pytest_xrepotest.curation.filters import Filters
from pytest_xrepotest.curation.registries import SOURCE, Registries
from pytest_xrepotest.curation.sources import Source
from pytest_xrepotest.environments.origins import checked
from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.protocols import Language
from pytest_xrepotest.records import HumanBaseline, Task
from pytest_xrepotest.store.digests import digest
from pytest_xrepotest.store.files import write_atomically
from pytest_xrepotest.store.toml import read_toml
from pytest_xrepotest.tasks import LoadingContext, Strict
from pytest_xrepotest.tasks.pinned import LibraryTasks, ValidatedPointer
from pytest_xrepotest.tasks.pointers import hash_of, symbol_of
from pytest_xrepotest.tasks.releases import FolderName, PinnedLibrary, repository_of

LIST = "libraries.toml"
#: Two functions are near-duplicates if this share of their tokens matches, in order.
_ALIKE = 0.8
_Source = Annotated[str, Field(pattern=f"^{SOURCE.pattern}$")]


class Limits(Strict):
    """The top of a list sets them for all libraries, and a library can set its own."""

    most_tasks: int = Field(default=20, ge=1)
    least_mutants: int = Field(default=5, ge=1)
    #: Of the test files that reach a function, and of one warm run of their tests. They bound a run of `own-tests`.
    most_test_files: int = Field(default=5, ge=1)
    most_seconds: float = Field(default=3, gt=0)
    #: These two are the filters of a crawl.
    least_lines: int = Field(default=Filters.min_lines, ge=0)
    visibility: Literal["public", "all"] = "public"


class Listed(Limits):
    language: FolderName
    name: FolderName
    source: _Source
    licence: str
    homepage: str
    domain: str
    needs: tuple[_Source, ...] = ()
    leave_out: tuple[str, ...] = ()
    go_without: tuple[str, ...] = ()


class LibraryList(Limits):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    format_version: Literal[1] = 1
    name: FolderName
    version: str
    seed: int = 0
    library: tuple[Listed, ...] = Field(min_length=1)


#: Gives a task's baseline, or the reason to drop it.
Measure = Callable[[Task, Limits], HumanBaseline | str]


def read_list(file: Path) -> LibraryList:
    """Each library of the result has the limits that hold for it."""
    listed = checked(LibraryList, read_toml(file, "list of libraries"), str(file))
    names = Counter(f"{each.language}/{each.name}".lower() for each in listed.library)
    if twice := [name for name, count in names.items() if count > 1]:
        raise UsageError(f"{file}: the library {twice[0]} is listed twice")
    shared = listed.model_dump(include=set(Limits.model_fields))
    libraries = (Listed(**{**shared, **each.model_dump(exclude_unset=True)}) for each in listed.library)
    return listed.model_copy(update={"library": tuple(libraries)})


def file_of(folder: Path, listed: Listed) -> Path:
    return folder / listed.language / f"{listed.name}.json"


def recipe_of(listed: Listed, seed: int) -> str:
    return digest(listed.model_dump(mode="json", exclude_defaults=True), seed)[:16]


def pinned_library(listed: Listed, language: Language, registries: Registries) -> PinnedLibrary:
    return PinnedLibrary(
        **listed.model_dump(include={"name", "licence", "homepage", "domain", "leave_out", "go_without"}),
        release=registries.release(listed.source, language),
        needs=tuple(registries.release(each, language, is_dependency=True) for each in listed.needs),
    )


def draw_tasks(
    listed: Listed, library: PinnedLibrary, seed: int, measure: Measure, context: LoadingContext
) -> LibraryTasks:
    """Try the library's functions in the seed's order, until it has its share."""
    language = context.language_for(listed.language)
    functions = _functions(repository_of(library, language, context), language, listed)
    kept: list[ValidatedPointer] = []
    texts: list[Sequence[str]] = []
    dropped: Counter[str] = Counter()
    for task in sorted(functions, key=lambda each: digest(seed, each.task_id)):
        if len(kept) == listed.most_tasks:
            break
        tokens = tokens_of(task.focal_code)
        found = "near-duplicate" if any(are_alike(tokens, each) for each in texts) else measure(task, listed)
        if isinstance(found, str):
            dropped[found] += 1
            continue
        symbol = symbol_of(task.function_name, task.metadata.get("class_name"))
        place = {"id": task.task_id, "file": task.path_in_repository, "symbol": symbol}
        kept.append(ValidatedPointer(**place, sha256=hash_of(task.focal_code), human=found))
        texts.append(tokens)
    kept.sort(key=lambda each: (each.file, each.symbol, each.id))
    return LibraryTasks(
        library=library, recipe=recipe_of(listed, seed), dropped=dict(dropped.most_common()), tasks=tuple(kept)
    )


def tokens_of(code: str) -> list[str]:
    return re.findall(r"\w+|[^\w\s]", code)


def are_alike(one: Sequence[str], other: Sequence[str]) -> bool:
    matcher = difflib.SequenceMatcher(None, one, other, autojunk=False)
    return matcher.quick_ratio() >= _ALIKE and matcher.ratio() >= _ALIKE


def write_library(file: Path, found: LibraryTasks) -> None:
    """One task a line, so that a diff of two versions can be read."""
    head = json.dumps(found.model_dump(mode="json", exclude={"tasks"}, exclude_none=True), indent=1)
    lines = ",\n".join(f"  {json.dumps(each.model_dump())}" for each in found.tasks)
    write_atomically(file, [f'{head[:-2]},\n "tasks": [\n{lines}\n ]\n}}\n'.encode()])


def _functions(folder: Path, language: Language, limits: Limits) -> Iterator[Task]:
    """A pointer finds the first function with its name and text, so a later twin is left out."""
    filters = Filters(limits.least_lines, public_only=limits.visibility == "public")
    crawl, seen = Crawl(Source(folder.name, folder, "", False, None, None), [language], filters), set()
    for record in (each for file in crawl.files() for each in crawl.records(*file, lambda _: None)):
        if (twin := (record["file_path"], record["focal_code"])) not in seen:
            seen.add(twin)
            yield Task(**{**record, "origin": {}}, repository_folder=folder)
