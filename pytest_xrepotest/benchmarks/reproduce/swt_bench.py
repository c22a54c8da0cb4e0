"""SWT-bench's files: its predictions, and the `report.json` of each task."""

import json
import re
from collections.abc import Mapping
from pathlib import Path

from pytest_xrepotest.benchmarks.base import has_code
from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.models.base import ModelBase
from pytest_xrepotest.records import Answer, Outcome, Prompt, Task, TaskId, Verdict, normal_id
from pytest_xrepotest.store.digests import digest
from pytest_xrepotest.store.jsonl import Record, read_records
from pytest_xrepotest.store.spool import SpooledDict
from pytest_xrepotest.tasks import faults_at
from pytest_xrepotest.tasks.selection import Selection

_WHAT = "predictions file"
COVERAGE_KEYS = ("coverage_pred", "coverage_gold", "coverage_base", "coverage_delta_pred", "coverage_delta_gold")
_CLASS_KEYS = ("tests_base", "tests_pred", "tests_gold")


def holds_predictions(path: Path) -> bool:
    first = next(read_records(path, _WHAT), (0, {}))[1] if path.is_file() else {}
    return "instance_id" in first or "model_patch" in first


class Predictions(ModelBase):
    """The last record for a task wins, and one for an unknown task is passed over."""

    is_billed = False

    def __init__(self, path: Path) -> None:
        self._path, self._patches = path, SpooledDict[TaskId, str]()
        self._names = set[str]()
        for line, record in read_records(path, _WHAT):
            with faults_at(f"{path}:{line}", ValueError):
                self._patches[_task_of(record)] = _patch_of(record)
            self._names.add(str(record.get("model_name_or_path") or path.stem).strip().replace("/", "__"))
        if len(self._names) > 1:
            raise UsageError(f"{path} holds predictions of several models: {', '.join(sorted(self._names))}")
        self.description = "predictions from a file"
        self.identity = {
            "model": "replay",
            "answers": digest({repr(id_): digest(each) for id_, each in self._patches.items()})[:16],
        }

    def open(self, selection: Selection) -> None:
        entries = selection.task_set.entries
        if not (known := sum(entry.task_id in self._patches for entry in entries)):
            raise UsageError(f"{self._path} holds no prediction for any of these tasks, such as {entries[0].task_id}")
        self.description = f"predictions for {known} of {len(entries)} tasks from a file"
        if others := len(self._patches) - known:
            self.description += f", which has {others} for other tasks"
        selection.repositories.hide([self._path])

    def replayed(self, language: str) -> Record:
        return {"model": min(self._names)}

    def answer(self, task: Task, prompt: Prompt, sample: int) -> Answer:
        if sample or task.task_id not in self._patches:
            return Answer(text="", limit="missing")
        return Answer(text=self._patches[task.task_id], form="code")


def _task_of(record: Record) -> TaskId:
    if record.get("instance_id") in (None, ""):
        raise ValueError("the record has no `instance_id`")
    return normal_id(record["instance_id"])


def _patch_of(record: Record) -> str:
    if "model_patch" not in record or not isinstance(record["model_patch"], str | None):
        raise ValueError("the record needs a `model_patch`, as text or null")
    # A diff that was made without `--binary` only names such files, and cannot be applied with them.
    parts = re.split(r"(?m)^(?=diff --git )", record["model_patch"] or "")
    return "".join(part for part in parts if not re.search(r"(?m)^Binary files .* differ", part))


def report(task: Task, verdict: Verdict) -> bytes:
    details = verdict.details
    is_applied = "tests_pred" in details and verdict.outcome is not Outcome.TIMEOUT
    fields: Mapping[str, object] = {
        "patch_is_None": not has_code(verdict),
        "patch_exists": has_code(verdict),
        "patch_successfully_applied": is_applied,
        "resolved": verdict.outcome is Outcome.PASSED,
        **{key: details.get(key) if is_applied else None for key in COVERAGE_KEYS},
        **({"added_f2p": len(details["finding"]), **{key: details[key] for key in _CLASS_KEYS}} if is_applied else {}),
    }
    return json.dumps({str(task.task_id): fields}, indent=4).encode()
