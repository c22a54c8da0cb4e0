"""What a run will do, checked before anything is built or paid for."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from functools import cached_property
from importlib.metadata import version
from pathlib import Path

from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.models.base import ModelBase
from pytest_xrepotest.prompts.prompter import Prompter
from pytest_xrepotest.records import TaskId, id_order
from pytest_xrepotest.registry import Registry
from pytest_xrepotest.results import rows
from pytest_xrepotest.results.answer_file import Source
from pytest_xrepotest.results.layout import DETAILED, Output, place_of
from pytest_xrepotest.results.responses import Responses
from pytest_xrepotest.results.result_files import ResultFiles
from pytest_xrepotest.sandbox.progress import Progress
from pytest_xrepotest.sandbox.spec import SandboxSpec
from pytest_xrepotest.settings import Settings
from pytest_xrepotest.store.digests import digest
from pytest_xrepotest.store.jsonl import Record
from pytest_xrepotest.store.spool import SpooledDict
from pytest_xrepotest.tasks import Entry, official
from pytest_xrepotest.tasks.selection import Selection


class Plan(Selection):
    """The selected tasks, with the model that answers them, its prompts, and the files that the run writes."""

    def __init__(
        self,
        settings: Settings,
        registry: Registry,
        progress: Progress,
        *,
        asks: bool = True,
        detailed: Path | None = None,
        narrow: Callable[[Sequence[Entry]], Sequence[Entry]] = list,
    ) -> None:
        """Unless it `asks`, the answers are stored ones, and the mode is only the name of their folder.

        `detailed` is the file for the results, where it is not the usual one of a run in one language.
        """
        super().__init__(settings, registry, progress, narrow)
        files = official.OfficialFiles(progress) if settings.tasks == official.NAME else None
        self.prompter = Prompter(settings, self.benchmark, registry, files, self.resources) if asks else None
        self._output, self._detailed = Output(settings.out, progress), detailed
        self._templates: dict[str, str] = {}
        offered = self.benchmark.metrics([], settings.samples)
        if unknown := next((metric for metric in settings.fail_under if metric not in offered), None):
            switch = self.benchmark.switches.get(unknown) or ("mutation" if "mutation" in unknown else "")
            hint = switch and f" (it needs --xrepotest-{switch})"
            raise UsageError(
                f"--xrepotest-fail-under: this run does not measure {unknown!r}{hint}; choose from {', '.join(offered)}"
            )

    @cached_property
    def model(self) -> ModelBase:
        model = self.registry.model(self.settings)
        model.open(self)
        return model

    def close(self) -> None:
        with closing(self.repositories):
            self.model.close()

    def prompts(self, entries: Iterable[Entry], advance: Callable[[], object] = object) -> SpooledDict[TaskId, Record]:
        """The rows for one language's tasks. They are all built first, so that a mode's fault costs no call."""
        made = SpooledDict[TaskId, Record]()
        if self.prompter:
            with closing(self.prompter):
                for task in map(self.task, entries):
                    template = self._template(task.language)
                    made[task.task_id] = rows.prompt_row(task, self.prompter.prompt(task), template)
                    advance()
        return made

    def responses(self, language: str, prompts: SpooledDict[TaskId, Record]) -> Responses:
        settings = self.settings
        reuses = bool(self.model.cacheable and settings.cache and not settings.fresh)
        return Responses(self._output, settings, language, self.source(language), prompts, reuses=reuses)

    def result_files(self, language: str) -> ResultFiles:
        detailed = self._detailed or self._output.root / "results" / place_of(self.settings, language) / DETAILED
        about = self._provenance(language)
        return ResultFiles(self._output, detailed, about, self.settings, self.benchmark, asks=bool(self.prompter))

    def source(self, language: str) -> Source:
        """Stored answers that say where they came from keep that, so that stages add up to the same experiment."""
        if self.prompter is None and (recorded := self.model.recorded_source(language)):
            return Source(recorded)
        return Source.of(self.model, self.model.identity_in(language), self.settings.label, self._template(language))

    def _template(self, language: str) -> str | None:
        if self.prompter is None or language in self._templates:
            return self._templates.get(language)
        if self.task_set.is_pinned:
            # Its first task's library may not be selected, and is then not downloaded.
            self._templates[language] = self.prompter.template_digest_in(language)
        else:
            first = min(self.by_language[language].values(), key=lambda entry: id_order(entry.task_id))
            self._templates[language] = self.prompter.template_digest(self.task(first))
        return self._templates[language]

    def _replayed(self, language: str) -> Record:
        """XRepoTest's commands name the folders themselves. A label is the user's own name for the answers."""
        found = None if self.settings.folders else self.model.replayed(language)
        return {"replayed": {**found, "model": self.settings.label or found["model"]}} if found else {}

    def _provenance(self, language: str) -> Record:
        """All that makes one experiment in a language differ from another. Which tasks were chosen does not."""
        settings, task_set = self.settings, self.task_set
        size = {"tasks": len(self.by_language[language]), "digest": task_set.digest(language)[:16]}
        own = [scope for scope in sorted({*settings.image, *settings.env}) if scope.partition("/")[0] == language]
        # Without that gate, a run has the fingerprint that its stored results have.
        gates = settings.gates.model_dump(exclude=None if settings.min_gain else {"min_gain"})
        told = {**gates, "min_valid": settings.min_valid}
        return {
            "evaluator": f"pytest-xrepotest {version('pytest-xrepotest')}",
            "language": language,
            "suite": {"name": task_set.name, **size, **task_set.origin(language)},
            "mode": settings.folders[0] if settings.folders else settings.mode_folder,
            **self.source(language).record,
            **self._replayed(language),
            "samples": settings.samples,
            # The gates decide what the model is told.
            **({"repair": {"rounds": settings.repair, **told}} if settings.repair else {}),
            **settings.decisive(),
            "sandbox": self.provider.name,
            "image": self.provider.describe(SandboxSpec(self.registry.language(language), in_image=task_set.in_image)),
            "repository_images": {
                scope: settings.image[scope] for scope in own if "/" in scope and scope in settings.image
            },
            # The values may be private, so only their hash is kept.
            "variables": {scope: digest(settings.env[scope])[:16] for scope in own if scope in settings.env},
        }
