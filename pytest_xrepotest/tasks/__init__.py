"""What the benchmarks share for finding their tasks: the starter's, the official ones, or those in a user's files."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict

from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.protocols import Language
from pytest_xrepotest.records import Task, TaskId
from pytest_xrepotest.sandbox.progress import Progress
from pytest_xrepotest.sandbox.providers import Provider
from pytest_xrepotest.settings import Settings
from pytest_xrepotest.store.digests import digest


class Strict(BaseModel):
    """A record in one of our own formats, where an unknown key is a mistake."""

    model_config = ConfigDict(frozen=True, extra="forbid")


@dataclass(frozen=True)
class LoadingContext:
    """What a benchmark may use to find a run's tasks."""

    settings: Settings
    language_for: Callable[[str], Language]
    #: Call it only when a task is loaded, since listing tasks must work without an engine.
    provider: Callable[[], Provider]
    progress: Progress

    def files(self, *patterns: str) -> list[Path]:
        """The task file that the user named, or those in the folder that they named."""
        path = Path(self.settings.tasks).expanduser()
        files = sorted(file for pattern in patterns for file in path.glob(pattern)) if path.is_dir() else [path]
        if not path.exists() or not files:
            kinds = " or ".join(pattern.removeprefix("*") for pattern in patterns)
            fault = f"holds no {kinds} file" if path.exists() else "does not exist"
            raise UsageError(f"{path} {fault}; name a task file, a folder of them, `starter`, `core` or `official`")
        return files


@dataclass(frozen=True)
class Entry:
    """What is known of a task before anything is downloaded or built."""

    language: str
    task_id: TaskId
    repository: str
    function_name: str
    load: Callable[[], Task]

    @property
    def repository_key(self) -> str:
        return f"{self.language}/{self.repository}"

    #: For `TaskSet.of`: gives a text that changes with the task, and not with how its file is saved.
    version: Callable[[], str] = str
    #: Where it is listed, for messages.
    place: str = ""


@dataclass(frozen=True)
class TaskSet:
    name: str
    entries: Sequence[Entry]
    #: Takes a language, and gives a hash that changes with any of its tasks.
    digest: Callable[[str], str]
    #: Where the tasks and their reference answers are on disk.
    files: Sequence[Path]
    #: The repositories come with the images.
    in_image: bool = False
    #: Takes a language, and gives the dataset and revision that its tasks were fetched from.
    origin: Callable[[str], Mapping[str, str | None]] = lambda language: {}
    #: Each of its repositories is downloaded when one of its tasks is loaded.
    is_pinned: bool = False
    #: The languages and ids of the parts that a user can select by name.
    subsets: Mapping[str, Collection[tuple[str, TaskId]]] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        entries: Iterable[Entry],
        languages: Collection[str],
        files: Sequence[Path],
        name: str = "",
        *,
        ids_by_language: bool = True,
    ) -> "TaskSet":
        """Check the entries, and keep those in `languages`, or all if that is empty. `name` defaults to the files'."""
        seen: dict[object, Entry] = {}
        for entry in entries:
            key = (entry.language, entry.task_id) if ids_by_language else entry.task_id
            if (earlier := seen.setdefault(key, entry)) is not entry:
                raise UsageError(f"{entry.place}: the id {entry.task_id!r} is already used at {earlier.place}")
        shown = name or ", ".join(map(str, files))
        if not seen:
            raise UsageError(f"{shown} holds no tasks")
        require_languages(shown, languages, {entry.language for entry in seen.values()})
        kept = [entry for entry in seen.values() if not languages or entry.language in languages]

        def content(language: str) -> str:
            return digest(sorted(entry.version() for entry in kept if entry.language == language))

        return cls(name or (files[0].name if len(files) == 1 else files[0].parent.name), kept, content, files)

    def changed(self, changes: Callable[[Task], Mapping[str, Any]]) -> "TaskSet":
        """The same tasks, each with the fields that `changes` gives for it."""

        def load(entry: Entry) -> Task:
            task = entry.load()
            return task.model_copy(update=changes(task))

        return replace(self, entries=[replace(entry, load=partial(load, entry)) for entry in self.entries])


def require_languages(source: str, wanted: Collection[str], present: Collection[str]) -> None:
    if missing := sorted(set(wanted) - set(present)):
        raise UsageError(f"{source} has no {', '.join(missing)} tasks, only {', '.join(sorted(present))}")


@contextmanager
def faults_at(place: str, also: type[Exception] = UsageError) -> Iterator[None]:
    """Put a record's place before the message of a `UsageError`, and of `also`."""
    try:
        yield
    except (UsageError, also) as error:
        raise UsageError(f"{place}: {error}") from error
