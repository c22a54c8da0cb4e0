"""The Python API: load tasks, build prompts and judge text, without pytest."""

import functools
import weakref
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from os import PathLike, fspath
from pathlib import Path
from typing import Any, Literal, TypeVar, overload

from pydantic import ValidationError

from pytest_xrepotest import judge
from pytest_xrepotest.environments.repositories import RepositoryFolders
from pytest_xrepotest.environments.resources import Resources
from pytest_xrepotest.errors import InstallFailed, NothingToDo, Unrunnable, UsageError
from pytest_xrepotest.models.secrets import Secrets
from pytest_xrepotest.options.arguments import checks_arguments, of_type
from pytest_xrepotest.parallel import usable_cores
from pytest_xrepotest.prompts.prompter import Prompter
from pytest_xrepotest.records import Answer, Prompt, Task, Verdict
from pytest_xrepotest.registry import Registry
from pytest_xrepotest.sandbox.progress import to_stderr
from pytest_xrepotest.settings import Judging, Prompting, Settings
from pytest_xrepotest.store.cache import cache_in
from pytest_xrepotest.store.folders import user_cache
from pytest_xrepotest.tasks.official import OfficialFiles
from pytest_xrepotest.tasks.selection import Selection

_Path = str | PathLike[str]
_Replies = Iterable[tuple[Task, str]]
_Options = TypeVar("_Options", Judging, Prompting)


@checks_arguments
def load_tasks(
    tasks: _Path = "starter", *, repos: _Path | None = None, lang: str | Iterable[str] = (), benchmark: str = "unit"
) -> list[Task]:
    """Load `starter`, `official`, or a task file whose repositories are in the folder `repos`."""
    folder = Path(repos) if repos else None
    settings = Settings(model="none", benchmark=benchmark, tasks=fspath(tasks), repos=folder, lang=_languages(lang))
    try:
        selection = selection_of(settings)
    except NothingToDo:
        return []
    with closing(selection.repositories):
        files = [file.resolve() for file in selection.task_set.files]
        return [_hiding(files, entry.load()) for entry in selection.task_set.entries]


@checks_arguments
def build_prompt(task: Task, mode: str | None = None, *, benchmark: str = "unit", **options: Any) -> Prompt:
    """The prompt that a run with this mode sends. `options` are the fields of `settings.Prompting`."""
    settings = _checked(Prompting, benchmark, {**({"mode": mode} if mode else {}), **options})
    _check_kind(task, benchmark)
    return _prompter(settings, benchmark, task.repository_in_image).prompt(task)


class Judge:
    """Judges replies in sandboxes that it keeps warm until it is closed. Safe across threads.

    `options` are the fields of `settings.Judging`, such as `benchmark`, `timeout` and `mutation`, and a benchmark's
    own options for judging, as on the command line. Verdicts are cached only in a folder named by `cache`.
    """

    @checks_arguments
    def __init__(self, *, cache: _Path | None = None, **options: Any) -> None:
        settings = _checked(Judging, options.get("benchmark", "unit"), options)
        self._benchmark = settings.benchmark
        _registry().check_mutation_tool(settings.mutation_tool)
        self._repositories = RepositoryFolders([Path(cache)] if cache else ())
        self._secrets = Secrets.of_run(settings)
        kept = cache_in(Path(cache) if cache else None)
        resources = Resources(settings, _registry().language, self._repositories, kept, to_stderr, lasting=True)
        # A missing engine is said at once, and not by the first verdict.
        resources.provider()
        self._judge = judge.Judge(settings, _registry().benchmark(settings), resources)
        opened = ExitStack()
        opened.callback(self._repositories.close)
        opened.callback(self._judge.close)
        self._close = weakref.finalize(self, opened.close)

    @checks_arguments
    def judge(self, task: Task, reply: str) -> Verdict:
        """Judge a model's reply, or bare code. A fault that is not the reply's raises `HarnessError`."""
        _check_kind(task, self._benchmark)
        if not (task.repository_folder or task.repository_in_image):
            raise UsageError(f"task {task.task_id} has no repository; get tasks from load_tasks")
        try:
            return self._judge.judge(task, Answer(text=reply))
        except (Unrunnable, InstallFailed) as error:
            raise type(error)(self._secrets.in_error(self._repositories.explained(task, str(error)))) from None

    @overload
    def judge_many(
        self, replies: _Replies, *, workers: int | None = None, return_exceptions: Literal[False] = False
    ) -> list[Verdict]: ...

    @overload
    def judge_many(
        self, replies: _Replies, *, workers: int | None = None, return_exceptions: bool
    ) -> list[Verdict | Exception]: ...

    @checks_arguments
    def judge_many(
        self, replies: _Replies, *, workers: int | None = None, return_exceptions: bool = False
    ) -> list[Verdict] | list[Verdict | Exception]:
        """Judge in parallel, by default on every core. The verdicts keep the order of `replies`.

        With `return_exceptions`, what `judge` would raise takes its verdict's place, and the others are still judged.
        """
        if workers is not None and workers < 1:
            raise UsageError(f"workers must be at least 1, not {workers}")
        pairs = [_pair(f"replies[{at}]", each) for at, each in enumerate(replies)]

        def judged(pair: tuple[Task, str]) -> Verdict | Exception:
            try:
                return self.judge(*pair)
            except Exception as error:
                if not return_exceptions:
                    raise
                return error

        pool = ThreadPoolExecutor(workers or usable_cores())
        try:
            return list(pool.map(judged, pairs))
        finally:
            pool.shutdown(cancel_futures=True)

    def close(self) -> None:
        self._close()

    def __enter__(self) -> "Judge":
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()


def settings_for(tasks: _Path, repos: _Path | None, lang: str | Iterable[str], options: dict[str, Any]) -> Settings:
    """With pytest's defaults, and with paths that hold in any working folder."""
    registry, here = _registry(), Path.cwd()
    benchmark = options.get("benchmark", "unit")
    judging = _checked(Judging, benchmark, {**registry.spec(benchmark).pytest_defaults, **options})
    paths = {
        name: registry.options[name].parsed(fspath(each), here)
        for name, each in (("tasks", tasks), ("repos", repos))
        if each
    }
    given = judging.model_dump(include=judging_options())
    return registry.settings({**given, **paths, "model": "none", "lang": _languages(lang), "cache": None}, here)


def selection_of(settings: Settings) -> Selection:
    return Selection(settings, _registry(), to_stderr)


def judging_options() -> set[str]:
    """The names of those that `Judge` takes."""
    own = (option for name, option in _registry().options.items() if name not in Settings.model_fields)
    return {*Judging.model_fields, *(option.name for option in own if option.is_for_judging)} - {"own_options"}


def _languages(lang: str | Iterable[str]) -> tuple[str, ...]:
    names = lang.split(",") if isinstance(lang, str) else [of_type("each of lang", name, str) for name in lang]
    return tuple(name.strip().lower() for name in names if name.strip())


def _hiding(files: Iterable[Path], task: Task) -> Task:
    if task.repository_folder is None:
        return task
    top = task.repository_folder.resolve()
    return task.model_copy(update={"hidden_files": tuple(file for file in files if file.is_relative_to(top))})


def _check_kind(task: Task, benchmark: str) -> None:
    if not _registry().benchmark(Judging(benchmark=benchmark)).takes(task):
        raise UsageError(f"task {task.task_id} is no task of the benchmark {benchmark}; give load_tasks the same one")


def _pair(name: str, given: object) -> tuple[Task, str]:
    if not isinstance(given, tuple | list) or len(given) != 2:
        raise UsageError(f"{name} must be a pair of a task and a reply, not {given!r:.60}")
    return of_type(f"the task in {name}", given[0], Task), of_type(f"the reply in {name}", given[1], str)


def _checked(kind: type[_Options], benchmark: str, options: dict[str, Any]) -> _Options:
    registry = _registry()
    known = judging_options() if kind is Judging else set(kind.model_fields)
    if unknown := sorted(options.keys() - known):
        raise UsageError(f"unknown option {unknown[0]!r}")
    values = {name: value for name, value in {**registry.spec(benchmark).defaults, **options}.items() if name in known}
    try:
        return registry.checked(kind, values) if issubclass(kind, Judging) else kind(**values)
    except ValidationError as error:
        raise UsageError("; ".join(map(_described, error.errors()))) from error


def _described(fault: Any) -> str:
    return ": ".join([*map(str, fault["loc"]), fault["msg"]])


@functools.lru_cache(maxsize=4)
def _prompter(settings: Prompting, benchmark: str, is_official: bool) -> Prompter:
    files = OfficialFiles(to_stderr) if is_official else None
    judging = Judging(benchmark=benchmark)
    resources = Resources(
        judging, _registry().language, RepositoryFolders(), cache_in(user_cache()), to_stderr, lasting=True
    )
    return Prompter(settings, _registry().benchmark(judging), _registry(), files, resources)


@functools.cache
def _registry() -> Registry:
    return Registry()
