"""Adds to a task what a mode needs and the task lacks. What is found is cached."""

from __future__ import annotations

import json
import threading
from typing import TYPE_CHECKING

from pytest_xrepotest.environments.origins import origin_of
from pytest_xrepotest.environments.resources import Resources
from pytest_xrepotest.errors import Unrunnable
from pytest_xrepotest.protocols import Language
from pytest_xrepotest.records import Task
from pytest_xrepotest.settings import Prompting
from pytest_xrepotest.store.code_digests import context_digest
from pytest_xrepotest.store.digests import digest
from pytest_xrepotest.store.jsonl import Record

if TYPE_CHECKING:
    from pytest_xrepotest.prompts.context.repository import OpenRepository

#: Each mode that needs context, with the key that holds it.
KEYS = {
    "lsp_context": "function_component",
    "rag_bm25": "retrieved_contexts_bm25",
    "rag_dense": "retrieved_contexts_unixcoder",
    "sliced": "sliced_context",
}


class Enricher:
    """Keeps one repository open at a time, so tasks should come in their repositories' order. Safe across threads."""

    def __init__(self, settings: Prompting, resources: Resources) -> None:
        self._settings = settings
        self._resources = resources
        self._open: tuple[tuple[object, ...], OpenRepository] | None = None
        self._lock = threading.Lock()

    def enrich(self, task: Task, language: Language, mode: str) -> Task:
        has_repository = task.repository_folder or task.repository_in_image
        if mode not in KEYS or language.outline is None or not has_repository or self._has(task, mode):
            return task
        with self._lock:
            repository = self._repository(language, task)
            target = (task.file_path, task.focal_code, task.function_component.start_line)
            key = digest(context_digest(), mode, repository.identity(mode), target)
            if (kept := self._resources.cache.get("contexts", key)) is None:
                try:
                    kept = json.dumps(repository.find(mode, task))
                except Unrunnable:
                    # The task fails when it is judged, and need not stop the others here.
                    kept = json.dumps({KEYS[mode]: {"argument_definitions_lsp": []} if mode == "lsp_context" else []})
                self._resources.cache.put("contexts", key, kept)
        found: Record = json.loads(kept)
        component = task.function_component.model_copy(update=found.pop("function_component", {}))
        return task.model_copy(update={**found, "function_component": component})

    def close(self) -> None:
        opened, self._open = self._open, None
        if opened:
            opened[1].close()

    def _has(self, task: Task, mode: str) -> bool:
        """What a task brings is used, unless an option asks for something else."""
        settings, given = self._settings, task.model_extra or {}
        if mode == "lsp_context":
            brought = (task.function_component.model_extra or {}).keys()
            is_asked_for = task.language in dict(settings.language_server)
            return bool(brought & {"argument_definitions_lsp", "focal_method_analysis"}) and not is_asked_for
        if KEYS[mode] not in given or (mode == "rag_dense" and settings.embedder not in (None, given.get("embedder"))):
            return False
        stored = json.dumps(given[KEYS[mode]])
        has_another_size = '"window_size": ' in stored and f'"window_size": {settings.context_size}' not in stored
        return not (settings.context_size and has_another_size)

    def _repository(self, language: Language, task: Task) -> OpenRepository:
        # Imported here, as most runs never need it.
        from pytest_xrepotest.prompts.context.repository import OpenRepository

        key = (language.name, task.repository, self._resources.repositories.digest(task), origin_of(task).subfolder)
        if self._open is None or self._open[0] != key:
            self.close()
            self._open = key, OpenRepository(self._settings, self._resources, language, task)
        return self._open[1]
