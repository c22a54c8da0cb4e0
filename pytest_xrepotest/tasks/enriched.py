"""Adds to an official task the context that a mode needs, from the published enriched records."""

import threading
from pathlib import Path
from typing import Any

from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.records import Task
from pytest_xrepotest.store.jsonl import Record, read_records
from pytest_xrepotest.store.spool import Spool, Spooled
from pytest_xrepotest.tasks import official
from pytest_xrepotest.tasks.files import encodable_value

_RETRIEVER_OF_MODE = {"rag_bm25": "bm25", "rag_dense": "unixcoder"}
_LSP_KEYS = ("argument_definitions_lsp", "focal_method_analysis")
_DEFAULT_WINDOW = 50
#: Each record's context under two keys: its file, its function, and either its id or its first line.
_Index = dict[tuple[str, str, str], Spooled[Record]]


class Enrichment:
    def __init__(self, files: official.OfficialFiles, mode: str, window: int | None) -> None:
        self._files = files
        self._retriever = _RETRIEVER_OF_MODE.get(mode)
        self._applies = self._retriever is not None or mode == "lsp_context"
        self._window = window or _DEFAULT_WINDOW
        self._spool = Spool()
        self._lock = threading.Lock()
        self._indexes: dict[str, tuple[Path, _Index] | None] = {}

    def enrich(self, task: Task) -> Task:
        if not self._applies:
            return task
        with self._lock:
            if task.language not in self._indexes:
                self._indexes[task.language] = self._index(task.language)
        if (published := self._indexes[task.language]) is None:
            return task
        path, index = published
        # The id alone will not do: retrieval records can have ids of their own, and a wrong match would go unnoticed.
        place, line = (task.file_path.lower(), task.function_name), task.function_component.start_line
        found = index.get((*place, f"id {task.task_id}")) or index.get((*place, f"line {line}"))
        if found is None:
            raise UsageError(f"{path} has no record of task {task.task_id}; `xrepotest fetch --force` renews all files")
        fields = found.get()
        if self._retriever:
            return task.model_copy(update=fields)
        return task.model_copy(update={"function_component": task.function_component.model_copy(update=fields)})

    def _index(self, language: str) -> tuple[Path, _Index] | None:
        retriever = self._retriever
        name = official.rag_file(language, self._window, retriever) if retriever else official.lsp_file(language)
        if (path := self._files.if_published(name)) is None:
            return None
        index: _Index = {}
        for _, record in read_records(path, "enriched task file"):
            component: dict[str, Any] = record.get("function_component") or {}
            source, keys = (record, [f"retrieved_contexts_{retriever}"]) if retriever else (component, _LSP_KEYS)
            fields = self._spool.put({key: encodable_value(source.get(key) or []) for key in keys})
            place = (str(record.get("file_path")).replace("\\", "/").lower(), str(record.get("function_name")))
            index.setdefault((*place, f"id {record.get('task_id')}"), fields)
            index.setdefault((*place, f"line {component.get('start_line')}"), fields)
        return path, index
