"""What a run will do, checked before anything is built or paid for."""

import inspect
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from pytest_xrepotest.benchmarks import benchmark_for
from pytest_xrepotest.errors import UsageError, XRepoTestError
from pytest_xrepotest.models import ReferenceModel
from pytest_xrepotest.models.replay import ReplayModel
from pytest_xrepotest.protocols import Model
from pytest_xrepotest.records import Prompt, Task, TaskId, id_order
from pytest_xrepotest.run.examiner import harness_version, provider_for
from pytest_xrepotest.run.registry import Registry
from pytest_xrepotest.run.selection import select
from pytest_xrepotest.run.sources import open_suite
from pytest_xrepotest.sandbox.images import Progress
from pytest_xrepotest.sandbox.providers import Provider
from pytest_xrepotest.settings import Settings
from pytest_xrepotest.store.digests import digest
from pytest_xrepotest.store.jsonl import Record
from pytest_xrepotest.suites import Entry


class Plan:
    """Making one needs neither an engine nor an endpoint, so tasks can be listed anywhere."""

    def __init__(self, settings: Settings, registry: Registry, progress: Progress) -> None:
        self.settings = settings
        self.registry = registry
        self.progress = progress
        self.benchmark = benchmark_for(settings)
        self._mode = registry.prompt_mode(settings.mode)
        self.suite = open_suite(
            settings.tasks, settings.repos, settings.lang, registry, lambda: self.provider, progress
        )
        self.items = select(self.suite.entries, settings)
        self._tasks: dict[tuple[str, TaskId], Task] = {}
        self._answer_files: list[Path] = []
        self._check_thresholds()
        registry.check_mutation_tool(settings.mutation_tool)

    @cached_property
    def provider(self) -> Provider:
        return provider_for(self.settings, self.progress)

    @cached_property
    def model(self) -> Model:
        model = self.registry.model(self.settings)
        if isinstance(model, ReplayModel):
            task_ids: dict[str, set[TaskId]] = {}
            for entry in self.suite.entries:
                task_ids.setdefault(entry.language, set()).add(entry.task_id)
            self._answer_files = model.load(task_ids)
        return model

    @property
    def private_paths(self) -> list[Path]:
        """What a test must not see, even where the user keeps it inside a repository."""
        settings = self.settings
        written = (settings.out / name for name in ("results", "responses", "previous", ".xrepotest.lock"))
        named = (settings.cache, settings.api_key_file, *self.suite.files, *self._answer_files)
        return [*written, *filter(None, named)]

    def task(self, entry: Entry) -> Task:
        key = (entry.language, entry.task_id)
        if key not in self._tasks:
            self._tasks[key] = entry.load()
        return self._tasks[key]

    def check_answerable(self, task: Task) -> None:
        if isinstance(self.model, ReferenceModel) and task.reference_answer is None:
            raise UsageError(f"the model `reference` needs a `reference_answer`, and task {task.task_id} has none")

    def prompt(self, task: Task) -> Prompt:
        language = self.registry.language(task.language)
        try:
            prompt = self._mode(task, self.benchmark.prompt(task, language), language)
        except XRepoTestError:
            raise
        except Exception as error:
            raise UsageError(f"the mode {self.settings.mode!r} failed on task {task.task_id}: {error!r}") from error
        if not isinstance(prompt, Prompt):
            raise UsageError(f"the mode {self.settings.mode!r} must return a Prompt, not {type(prompt).__name__}")
        return prompt

    def provenance(self, language: str) -> Record:
        """All that makes one experiment in a language differ from another. Which tasks were chosen does not."""
        settings, model = self.settings, self.model
        entries = [entry for entry in self.suite.entries if entry.language == language]
        answers = {"answers": model.content_digest(language)[:16]} if isinstance(model, ReplayModel) else {}
        return {
            "evaluator": f"pytest-xrepotest {harness_version()}",
            "language": language,
            "suite": {"name": self.suite.name, "tasks": len(entries), "digest": self.suite.digests[language][:16]},
            "model": {**model.identity, **answers},
            "label": settings.label,
            "mode": settings.mode,
            "template": self._template_digest(min(entries, key=lambda entry: id_order(entry.task_id))),
            "samples": settings.samples,
            **settings.judging.model_dump(),
            "sandbox": self.provider.name,
            "image": self.provider.recipe(self.registry.language(language)),
        }

    def _template_digest(self, probe: Entry) -> str:
        """A mode is any function, so it is known by its source and by its prompt for the suite's first task."""
        source = ""
        with suppress(OSError, TypeError):
            source = inspect.getsource(self._mode)
        return digest(source, self.prompt(self.task(probe)).model_dump())[:16]

    def _check_thresholds(self) -> None:
        offered = self.benchmark.metrics([], self.settings.samples)
        for metric in self.settings.fail_under:
            if metric not in offered:
                hint = " (it needs --xrepotest-mutation)" if "mutation" in metric else ""
                raise UsageError(
                    f"--xrepotest-fail-under: this run does not measure {metric!r}{hint}; "
                    f"choose from {', '.join(offered)}"
                )
