"""Which of a task set's tasks a run takes, and the names of its items."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from pytest_xrepotest.environments.repositories import RepositoryFolders
from pytest_xrepotest.environments.resources import Resources
from pytest_xrepotest.errors import InstallFailed, UsageError
from pytest_xrepotest.protocols import Files
from pytest_xrepotest.records import Task, TaskId, id_order
from pytest_xrepotest.sandbox import credentials
from pytest_xrepotest.sandbox.progress import Progress
from pytest_xrepotest.sandbox.providers import Provider
from pytest_xrepotest.settings import Settings
from pytest_xrepotest.store.cache import cache_in
from pytest_xrepotest.store.digests import digest
from pytest_xrepotest.store.spool import SpooledDict
from pytest_xrepotest.tasks import Entry, LoadingContext, TaskSet
from pytest_xrepotest.tasks.subsets import listed_in

if TYPE_CHECKING:
    from pytest_xrepotest.registry import Registry

_Narrow = Callable[[Sequence[Entry]], Sequence[Entry]]
_NOT_PLAIN = re.compile(r"[^A-Za-z0-9_.-]+")
_OPERATOR_WORDS = {"=": "eq", "<": "lt", ">": "gt", "[": "index", "+": "plus", "-": "minus", "*": "times", "/": "div"}


@dataclass(frozen=True)
class Item:
    """One sample of one task."""

    name: str
    entry: Entry
    sample: int


class Selection:
    """The tasks that some settings choose. Making one needs no engine, so tasks can be listed anywhere."""

    def __init__(self, settings: Settings, registry: "Registry", progress: Progress, narrow: _Narrow = list) -> None:
        self.settings, self.registry, self.benchmark = settings, registry, registry.benchmark(settings)
        credentials.gather(settings.install_secret)
        registry.check_mutation_tool(settings.mutation_tool)
        registry.check_languages(
            [*settings.lang, *(each.partition("/")[0] for each in (*settings.image, *settings.env))]
        )
        self.repositories = RepositoryFolders(_private_paths(settings))
        self.resources = Resources(settings, registry.language, self.repositories, cache_in(settings.cache), progress)
        self.task_set = self.benchmark.tasks(
            LoadingContext(settings, registry.language, self.resources.provider, progress)
        )
        self.repositories.hide(self.task_set.files)
        self.items = select(self.task_set, settings, narrow)
        #: All of the task set's entries, selected or not.
        self.by_language: dict[str, dict[TaskId, Entry]] = {}
        for entry in self.task_set.entries:
            self.by_language.setdefault(entry.language, {})[entry.task_id] = entry
        self._tasks = SpooledDict[tuple[str, TaskId], Task]()
        #: These read their attachments through functions, which cannot be spooled.
        self._live_tasks: dict[tuple[str, TaskId], Task] = {}

    @property
    def provider(self) -> Provider:
        return self.resources.provider()

    def entries(self) -> list[Entry]:
        return [item.entry for item in self.items.values() if item.sample == 0]

    def task_with_id(self, language: str, task_id: TaskId, place: object) -> Task:
        """Selected or not. `place` is where the id was read."""
        if task_id not in self.by_language.get(language, ()):
            raise UsageError(f"{place}: unknown task_id {task_id!r}; --xrepotest-tasks names the task set")
        return self.task(self.by_language[language][task_id])

    def task(self, entry: Entry) -> Task:
        key = (entry.language, entry.task_id)
        if task := self._live_tasks.get(key) or self._tasks.get(key):
            return task
        task = entry.load()
        (self._live_tasks if task.attachments else self._tasks)[key] = task
        return task

    def task_of(self, item: str) -> Task:
        return self.task(self.items[item].entry)

    def tasks(self) -> list[Task]:
        return list(map(self.task, self.entries()))

    def files(self, task: Task) -> AbstractContextManager[Files]:
        """Those of its repository. Only one that comes with its image needs the engine."""
        if task.repository_in_image:
            return self.resources.environments().files(self.registry.language(task.language), task)
        return nullcontext(self.repositories.files(task))

    def prepare(self, entries: Iterable[Entry]) -> dict[str, str]:
        """Make each image and layer. Return why dependencies could not be installed, by `language/repository`."""
        environments, faults, installed = self.resources.environments(), {}, set()
        for entry in entries:
            task, repository = self.task(entry), entry.repository_key
            try:
                for name in self.benchmark.toolchains(task):
                    environments.identity(self.registry.language(name), task)
                installed.add(repository)
            except InstallFailed as error:
                if repository not in faults:
                    self.resources.progress(self.repositories.explained(task, str(error)))
                faults[repository] = str(error)
        # A repository's tasks can be at many commits, and one that fails says nothing of the others.
        return {repository: cause for repository, cause in faults.items() if repository not in installed}

    def digest(self) -> str:
        """The same in every shard of a run."""
        return digest(list(select(self.task_set, self.settings.model_copy(update={"shard": None}))))[:16]


def _private_paths(settings: Settings) -> list[Path]:
    """What a test must not see, even where the user keeps it inside a repository."""
    written = (settings.out / name for name in ("results", "responses", "previous", ".xrepotest.lock"))
    secrets = (Path(each.partition("=")[0]).expanduser() for each in settings.install_secret if "/" in each)
    return [*written, *filter(None, (settings.cache, settings.api_key_file)), *secrets]


def select(task_set: TaskSet, settings: Settings, narrow: _Narrow = list) -> dict[str, Item]:
    """By name. A repository's tasks stay together, so that its container stays warm."""
    entries = task_set.entries
    if settings.subset and settings.subset.name in task_set.subsets and not settings.subset.exists():
        entries = [each for each in entries if (each.language, each.task_id) in task_set.subsets[settings.subset.name]]
    elif settings.subset:
        entries = listed_in(entries, settings.subset)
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
    for entry in narrow(ordered):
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
        raise UsageError(f"the task set has no task {wanted!r}; --xrepotest-tasks names another")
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
