"""Builds a task's prompt in one mode."""

import inspect
import weakref
from contextlib import suppress
from typing import TYPE_CHECKING

from pytest_xrepotest.environments.privacy import check_shareable
from pytest_xrepotest.environments.resources import Resources
from pytest_xrepotest.errors import UsageError, XRepoTestError
from pytest_xrepotest.prompts import support
from pytest_xrepotest.prompts.budget import trimmed
from pytest_xrepotest.prompts.context.enricher import Enricher
from pytest_xrepotest.prompts.rendering import source_of, templates_digest
from pytest_xrepotest.protocols import Language
from pytest_xrepotest.records import Prompt, Task
from pytest_xrepotest.settings import Prompting
from pytest_xrepotest.store.digests import digest
from pytest_xrepotest.tasks.enriched import Enrichment
from pytest_xrepotest.tasks.official import OfficialFiles

if TYPE_CHECKING:
    from pytest_xrepotest.benchmarks.base import Benchmark
    from pytest_xrepotest.registry import Registry


class Prompter:
    def __init__(
        self,
        settings: Prompting,
        benchmark: "Benchmark",
        registry: "Registry",
        files: OfficialFiles | None,
        resources: Resources,
    ) -> None:
        """`files` supply the context of official tasks. For other tasks, it is found in their repository."""
        self._settings = settings
        self._benchmark = benchmark
        self._registry = registry
        self._mode = benchmark.prompt_mode(settings) or registry.prompt_mode(settings)
        self._enrichment = Enrichment(files, settings.mode, settings.context_size) if files else None
        self._enricher = Enricher(settings, resources)
        self._support = support.SupportNotes(resources, settings.prompt_budget)
        self._repositories = resources.repositories
        # A language server's container cannot be removed once Python has begun to shut down.
        weakref.finalize(self, self._enricher.close)
        registry.check_languages(dict(settings.language_server))

    def prompt(self, task: Task) -> Prompt:
        check_shareable(task, self._repositories.private_files(task))
        language = self._registry.language(task.language)
        standard = self._benchmark.prompt(task, language)
        if self._benchmark.tests_a_function:
            standard = self._support.added_to(standard, task, language)
        return self._in_mode(task, language, standard)

    def _in_mode(self, task: Task, language: Language, standard: Prompt) -> Prompt:
        name = self._settings.mode
        try:
            published = self._enrichment.enrich(task) if self._enrichment else task
            shown = self._benchmark.shown(self._enricher.enrich(published, language, name))
            prompt = self._mode(shown, standard, language)
        except XRepoTestError:
            raise
        except Exception as error:
            raise UsageError(f"the mode {name!r} failed on task {task.task_id}: {error!r}") from error
        if not isinstance(prompt, Prompt):
            raise UsageError(f"the mode {name!r} must return a Prompt, not {type(prompt).__name__}")
        return trimmed(prompt, standard, self._settings.prompt_budget)

    def close(self) -> None:
        """Let go of indexes and servers. A later prompt makes them again."""
        self._enricher.close()

    def template_digest(self, probe: Task) -> str:
        """A mode is any function, so it is known by its source and by its prompt for one fixed task."""
        # Without the note on test support, for which the probe's repository would have to be installed.
        language = self._registry.language(probe.language)
        prompt = self._in_mode(probe, language, self._benchmark.prompt(probe, language))
        notes = [source_of(support.TEMPLATE)] if self._benchmark.tests_a_function else []
        return digest(*self._mode_as_written(), prompt.model_dump(), *notes)[:16]

    def template_digest_in(self, name: str) -> str:
        """For a language, where no task is at hand that every selection has. The mode is known by its text alone."""
        probe = Task(task_id=0, function_name="f", file_path="a/b", focal_code="f", language=name)
        prompt = self._benchmark.prompt(probe, self._registry.language(name))
        return digest(*self._mode_as_written(), prompt.model_dump(), templates_digest())[:16]

    def _mode_as_written(self) -> tuple[object, ...]:
        source = ""
        with suppress(OSError, TypeError):
            source = inspect.getsource(self._mode)
        return source, self._settings.model_dump(include={"prompt_budget", "embedder", "language_server"})
