"""What a run will do, checked before anything is built or paid for."""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from pytest_xrepotest.benchmarks import benchmark_for
from pytest_xrepotest.environments.pool import Environments
from pytest_xrepotest.environments.repositories import RepositoryFolders
from pytest_xrepotest.environments.resources import Resources
from pytest_xrepotest.environments.specs import SandboxSpecs
from pytest_xrepotest.environments.tracing import Traces
from pytest_xrepotest.errors import InstallFailed, UsageError
from pytest_xrepotest.judge import harness_version, provider_for
from pytest_xrepotest.judge.code_digests import context_digest, judging_digest
from pytest_xrepotest.models import ReferenceModel
from pytest_xrepotest.models.endpoint import EndpointModel
from pytest_xrepotest.models.own_tests import OwnTestsModel
from pytest_xrepotest.models.replay import ReplayModel
from pytest_xrepotest.prompts.prompter import Prompter
from pytest_xrepotest.protocols import Model
from pytest_xrepotest.records import Task, TaskId, id_order
from pytest_xrepotest.registry import Registry
from pytest_xrepotest.run.sources import open_suite
from pytest_xrepotest.sandbox import credentials
from pytest_xrepotest.sandbox.progress import Progress
from pytest_xrepotest.sandbox.providers import Provider
from pytest_xrepotest.sandbox.spec import SandboxSpec
from pytest_xrepotest.settings import Settings
from pytest_xrepotest.store.cache import cache_in
from pytest_xrepotest.store.digests import digest
from pytest_xrepotest.store.jsonl import Record
from pytest_xrepotest.store.shelf import ShelvedDict
from pytest_xrepotest.tasks import Entry, official
from pytest_xrepotest.tasks.selection import select


class Plan:
    """Making one needs neither an engine nor an endpoint, so tasks can be listed anywhere."""

    def __init__(self, settings: Settings, registry: Registry, progress: Progress, *, asks: bool = True) -> None:
        """Unless it `asks`, the answers are stored ones, and the mode is only the name of their folder."""
        self.settings = settings
        self.registry = registry
        self.progress = progress
        self.benchmark = benchmark_for(settings)
        files = official.official_files(progress) if settings.tasks == official.NAME else None
        self.prompter = Prompter(settings, self.benchmark, registry, files, self.resources) if asks else None
        self._templates: dict[str, str] = {}
        credentials.gather(settings.install_secret)
        self._check_thresholds()
        registry.check_mutation_tool(settings.mutation_tool)
        self.suite = open_suite(settings, registry, lambda: self.provider, progress)
        self.items = select(self.suite.entries, settings)
        self._tasks = ShelvedDict[tuple[str, TaskId], Task]()
        #: These read their attachments through functions, which cannot be shelved.
        self._live_tasks: dict[tuple[str, TaskId], Task] = {}
        self._answer_files: list[Path] = []

    @cached_property
    def provider(self) -> Provider:
        return provider_for(self.settings, self.progress)

    @cached_property
    def repositories(self) -> RepositoryFolders:
        return RepositoryFolders(self.private_paths)

    @cached_property
    def traces(self) -> Traces:
        environments, settings = Environments(self.provider, self.repositories), self.settings
        return Traces(environments, cache_in(settings.cache), judging_digest(), settings.build_timeout, self.progress)

    def resources(self) -> Resources:
        """What it takes to find a prompt's context in a repository."""
        cache = cache_in(self.settings.cache)
        return Resources(lambda: self.provider, self.repositories, cache, context_digest(), self.progress)

    def prepare(self, tasks: Iterable[Task]) -> dict[tuple[str, str], str]:
        """Make each image and layer. Return why dependencies could not be installed, by language and repository."""
        specs, faults, installed = SandboxSpecs(self.repositories), {}, set()
        for task in tasks:
            try:
                for name in self.benchmark.toolchains(task):
                    self.provider.toolchain(specs.of(self.registry.language(name), task))
                installed.add((task.language, task.repository))
            except InstallFailed as error:
                if (task.language, task.repository) not in faults:
                    self.progress(self.repositories.explained(task, str(error)))
                faults[task.language, task.repository] = str(error)
        # A repository's tasks can be at many commits, and one that fails says nothing of the others.
        return {repository: cause for repository, cause in faults.items() if repository not in installed}

    @cached_property
    def model(self) -> Model:
        kind, _, stored = self.settings.model.partition(":")
        own = self.benchmark.replay(Path(stored).expanduser()) if kind == "replay" and stored else None
        if own:
            self._answer_files = [Path(stored).expanduser()]
            return own
        model = self.registry.model(self.settings)
        if isinstance(model, OwnTestsModel):
            if not self.benchmark.takes_own_tests:
                raise UsageError(f"a repository's own tests cannot take the {self.settings.benchmark} benchmark")
            model.equip(lambda: self.traces, self.registry.language)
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
        secrets = (Path(each.partition("=")[0]).expanduser() for each in settings.install_secret if "/" in each)
        return [*written, *filter(None, named), *secrets]

    def task(self, entry: Entry) -> Task:
        key = (entry.language, entry.task_id)
        if task := self._live_tasks.get(key) or self._tasks.get(key):
            return task
        task = entry.load()
        (self._live_tasks if task.attachments else self._tasks)[key] = task
        return task

    def entries(self) -> list[Entry]:
        """The selected ones."""
        return [item.entry for item in self.items.values() if item.sample == 0]

    def tasks(self) -> list[Task]:
        return list(map(self.task, self.entries()))

    def selection_digest(self) -> str:
        """The same in every shard of a run."""
        return digest(list(select(self.suite.entries, self.settings.model_copy(update={"shard": None}))))[:16]

    def check_answerable(self, task: Task) -> None:
        if isinstance(self.model, ReferenceModel) and task.reference_answer is None:
            raise UsageError(f"the model `reference` needs a `reference_answer`, and task {task.task_id} has none")

    def template(self, language: str) -> str | None:
        if self.prompter and language not in self._templates:
            first = min(self._entries(language), key=lambda entry: id_order(entry.task_id))
            self._templates[language] = self.prompter.template_digest(self.task(first))
        return self._templates.get(language)

    def source_of_answers(self, language: str) -> Record:
        """Stored answers that say where they came from keep that, so that stages add up to the same experiment."""
        model, identity = self.model, dict(self.model.identity)
        if isinstance(model, ReplayModel):
            if self.prompter is None and (recorded := model.recorded_source(language)):
                return recorded
            identity["answers"] = model.content_digest(language)[:16]
        return source_record(identity, self.settings, self.template(language))

    def provenance(self, language: str) -> Record:
        """All that makes one experiment in a language differ from another. Which tasks were chosen does not."""
        settings, suite = self.settings, self.suite
        size = {"tasks": len(self._entries(language)), "digest": suite.digest(language)[:16]}
        own = [scope for scope in sorted({*settings.image, *settings.env}) if scope.partition("/")[0] == language]
        told = {**settings.gates.model_dump(), "min_valid": settings.min_valid}
        return {
            "evaluator": f"pytest-xrepotest {harness_version()}",
            "language": language,
            "suite": {"name": suite.name, **size, **suite.origin(language)},
            "mode": settings.folders[0] if settings.folders else settings.mode_folder,
            **self.source_of_answers(language),
            "samples": settings.samples,
            # The gates decide what the model is told.
            **({"repair": {"rounds": settings.repair, **told}} if settings.repair else {}),
            **settings.decisive(),
            "sandbox": self.provider.name,
            "image": self.provider.describe(SandboxSpec(self.registry.language(language), in_image=suite.in_image)),
            "repository_images": {
                scope: settings.image[scope] for scope in own if "/" in scope and scope in settings.image
            },
            # The values may be private, so only their hash is kept.
            "variables": {scope: digest(settings.env[scope])[:16] for scope in own if scope in settings.env},
        }

    def _entries(self, language: str) -> list[Entry]:
        return [entry for entry in self.suite.entries if entry.language == language]

    def _check_thresholds(self) -> None:
        offered = self.benchmark.metrics([], self.settings.samples)
        for metric in self.settings.fail_under:
            if metric not in offered:
                hint = " (it needs --xrepotest-mutation)" if "mutation" in metric else ""
                raise UsageError(
                    f"--xrepotest-fail-under: this run does not measure {metric!r}{hint}; "
                    f"choose from {', '.join(offered)}"
                )


def source_record(identity: Record, settings: Settings, template: str | None) -> Record:
    return {"model": identity, "label": settings.label, "template": template}


def first_source(model: Model, source: Record) -> Record | None:
    """How version 0.1.0 described the same source."""
    return {**source, "model": model.first_identity} if isinstance(model, EndpointModel) else None
