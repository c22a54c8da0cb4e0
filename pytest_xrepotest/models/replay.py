"""Answers from a file: a `prompts_responses.jsonl` or a `processed.jsonl`, ours or XRepoTest's."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from pytest_xrepotest.errors import RecordedFailure, UsageError
from pytest_xrepotest.models.base import ModelBase
from pytest_xrepotest.records import FORMAT_VERSION, Answer, Prompt, Task, TaskId, normal_id
from pytest_xrepotest.store.digests import digest
from pytest_xrepotest.store.jsonl import Record, read_records
from pytest_xrepotest.store.spool import SpooledDict
from pytest_xrepotest.tasks.selection import Selection

_LANGUAGE_PLACEHOLDER = "{lang}"
_USUAL_NAME = re.compile(r"prompts_responses|processed")
# How XRepoTest marked a failed call before its rows had a status.
_OLD_FAILURE = re.compile(r"Error\b|Exception\b|\[ERROR:")


@dataclass(frozen=True)
class Row:
    place: str
    answers: Mapping[int, Answer]
    #: Why the recorded call failed, if it did.
    failure: str | None
    #: The model and the template, where one of our own runs noted them.
    source: Record | None = None


class ReplayModel(ModelBase):
    is_billed = False

    def __init__(self, path: str) -> None:
        if not path:
            raise UsageError("name the answers to replay, as in --xrepotest-model=replay:FILE")
        self._pattern = path
        self._rows = SpooledDict[tuple[str, TaskId], Row]()
        self.description = "answers from a file"
        self.identity = {"model": "replay"}

    def open(self, selection: Selection) -> None:
        ids_by_file: dict[Path, dict[str, Collection[TaskId]]] = {}
        for language, entries in selection.by_language.items():
            path = Path(self._pattern.replace(_LANGUAGE_PLACEHOLDER, language)).expanduser()
            ids_by_file.setdefault(path, {})[language] = entries.keys()
        for path, task_ids in ids_by_file.items():
            self._read(path, task_ids)
        most = max((max(row.answers, default=0) + 1 for row in self._rows.values()), default=1)
        self.description = f"answers to {len(self._rows)} of {len(selection.task_set.entries)} tasks from a file"
        if most > 1:
            self.description += f"; --xrepotest-samples={most} judges all that it holds"
        selection.repositories.hide(ids_by_file)

    def identity_in(self, language: str) -> Record:
        rows = ((task_id, row) for (owner, task_id), row in self._rows.items() if owner == language)
        texts = {repr(task_id): {n: each.text for n, each in row.answers.items()} for task_id, row in rows}
        return {**self.identity, "answers": digest(texts)[:16]}

    def recorded_source(self, language: str) -> Record | None:
        """Where all the answers came from, if they agree on that."""
        sources = [row.source for (owner, _), row in self._rows.items() if owner == language and row.answers]
        if not sources or any(source != sources[0] for source in sources) or sources[0] is None:
            return None
        return {key: sources[0].get(key) for key in ("model", "label", "template")}

    def replayed(self, language: str) -> Record:
        """Our files and XRepoTest's lie in `LANGUAGE/MODE/MODEL`. Any other is known by its own name."""
        path = Path(self._pattern).expanduser().absolute()
        if not _USUAL_NAME.fullmatch(path.stem):
            return {"model": re.sub(r"[-_.]?\{lang\}", "", path.stem).strip("-_.") or path.parent.name}
        *_, owner, mode, model = "", "", "", *path.parent.parts
        if owner in (language, _LANGUAGE_PLACEHOLDER):
            return {"model": model, "mode": mode}
        return {"model": mode if model in (language, _LANGUAGE_PLACEHOLDER) else model}

    def answer(self, task: Task, prompt: Prompt, sample: int) -> Answer:
        row = self._rows.get((task.language, task.task_id))
        if row and row.failure and sample not in row.answers:
            raise RecordedFailure(f"{row.place} records a failed call, not an answer: {row.failure[:300]}")
        return (row.answers.get(sample) if row else None) or Answer(text="", limit="missing")

    def _read(self, path: Path, task_ids: Mapping[str, Collection[TaskId]]) -> None:
        # The original keeps each language's answers under a folder of that name.
        in_path = [part for part in path.parts if part in task_ids][-1:]
        known = len(self._rows)
        for line, record in read_records(path, "answers file"):
            place = f"{path}:{line}"
            try:
                task_id = normal_id(record.get("task_id"))
                named = str(record.get("language") or "").strip().lower()
                if named and named not in task_ids:
                    continue
                key = (_language_of(task_id, [named] if named else task_ids, task_ids, in_path), task_id)
            except ValueError as error:
                raise UsageError(f"{place}: {error}") from error
            row = read_row(record, place)
            # An interrupted XRepoTest run leaves a failed row before the row of its retry.
            if (earlier := self._rows.get(key)) and not earlier.failure:
                raise UsageError(f"{place}: task_id {task_id!r} already has an answer at {earlier.place}")
            self._rows[key] = row
        if len(self._rows) == known:
            raise UsageError(f"{path} holds no answers for {', '.join(task_ids)}")


def _language_of(
    task_id: TaskId, candidates: Collection[str], task_ids: Mapping[str, Collection[TaskId]], in_path: list[str]
) -> str:
    owners = [language for language in candidates if task_id in task_ids[language]]
    if not owners:
        raise ValueError(f"unknown task_id {task_id!r}: the task set has no such {' or '.join(candidates)} task")
    if len(owners) > 1 and in_path and in_path[0] in owners:
        return in_path[0]
    if len(owners) > 1:
        raise ValueError(
            f"task_id {task_id!r} exists in {' and '.join(owners)}; choose one with --lang, give each row a "
            f"`language`, or put {_LANGUAGE_PLACEHOLDER} in the path"
        )
    return owners[0]


def read_row(record: Record, place: str) -> Row:
    try:
        return _row(record, place)
    except ValidationError as error:
        raise UsageError(f"{place}: `answers` is not in our format: {error.errors()[0]['msg']}") from error
    except ValueError as error:
        raise UsageError(f"{place}: {error}") from error


def _row(record: Record, place: str) -> Row:
    if "response" not in record:
        raise ValueError("the row has no `response`")
    response = record["response"]
    texts = response if isinstance(response, list) else [response]
    if not all(isinstance(text, str | None) for text in texts):
        raise ValueError("`response` must be text, a list of texts or null")
    status = str(record.get("status") or "").strip().lower()
    first = (texts[0] or "").strip() if texts else ""
    if first and (status == "error" or (not status and _OLD_FAILURE.match(first) and "```" not in first)):
        return Row(place, {}, str(record.get("error") or first))
    if record.get("format_version", FORMAT_VERSION) != FORMAT_VERSION:
        raise ValueError(f"format_version {record['format_version']!r} needs a newer pytest-xrepotest")
    ours = record if "format_version" in record and isinstance(record.get("answers"), list) else {}
    notes = {sample: note for sample, note in enumerate(ours.get("answers", ())) if isinstance(note, dict)}
    answers = {}
    for sample, text in enumerate(texts):
        note = {"form": "reply", **notes.get(sample, {})}
        # XRepoTest's `preprocess` drops the prompt and keeps our other keys, which then describe another text.
        if note["form"] == "reply" and isinstance(response, list) and "prompt" not in record:
            note["form"] = "either"
        if text is not None:
            answers[sample] = Answer(**{**note, "text": text})
    # In our own files, a gap is a sample that the run never got.
    failure = "the run got no reply" if ours and None in texts else None
    return Row(place, answers, failure, ours.get("source") if isinstance(ours.get("source"), dict) else None)
