"""A `prompts_responses.jsonl` that is being filled."""

from collections import ChainMap
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.models.base import ModelBase
from pytest_xrepotest.records import Answer, TaskId, normal_id
from pytest_xrepotest.results import rows
from pytest_xrepotest.results.agent_log import log_session
from pytest_xrepotest.results.layout import Output, read_rows, write_rows
from pytest_xrepotest.settings import Settings
from pytest_xrepotest.store import journal
from pytest_xrepotest.store.jsonl import Record, read_intact
from pytest_xrepotest.store.spool import SpooledDict
from pytest_xrepotest.store.text import without_numbers


class Source(NamedTuple):
    """Whose answers a file holds: the model, the label and the template."""

    record: Record
    #: How version 0.1.0 described the same source. It noted no routing, and hid no secret.
    first: Record | None = None

    @classmethod
    def of(cls, model: ModelBase, identity: Record, label: str | None, template: str | None) -> "Source":
        record = {"model": identity, "label": label, "template": template}
        return cls(record, {**record, "model": model.first_identity} if model.first_identity else None)


class AnswerFile:
    """Answers go to a journal at once, and into the file when a run closes or the next one opens."""

    def __init__(
        self,
        output: Output,
        path: Path,
        origin: Source,
        settings: Settings,
        prompts: Mapping[TaskId, Record],
        *,
        adopts: bool = False,
    ) -> None:
        """If a stored answer has another source or prompt, a copy of the file is set aside first.

        One that `adopts` takes answers that name no source, as XRepoTest's do, for its own.
        """
        self._output, self._path, self._settings = output, path, settings
        self._source = source = origin.record

        def belongs(row: Record) -> bool:
            is_own = row.get("source", source if adopts else None) == source
            return is_own and row.get("prompt") == prompts.get(normal_id(row["task_id"]), row).get("prompt")

        with output.exclusive():
            path.parent.mkdir(parents=True, exist_ok=True)
            for live in journal.live_journals(path):
                if next(read_intact(live), {}).get("source") != source:
                    raise UsageError(f"another experiment is running in {path.parent}; add --xrepotest-label=NAME")
            journal.merge_rows(self._path, self._update)
            stored = SpooledDict((task_id, row) for task_id, row in read_rows(path).items() if rows.holds_answers(row))
            self._written = path.stat().st_mtime if stored else 0.0
            current = ((task_id, self._upgraded(row, origin.first)) for task_id, row in stored.items())
            #: What is already answered, and need not be asked again.
            self.kept = SpooledDict((task_id, row) for task_id, row in current if belongs(row))
            if is_foreign := len(self.kept) < len(stored) or (not stored and _is_unreadable(path)):
                output.copy_aside(path, "another experiment")
            if is_foreign or any(row != stored[task_id] for task_id, row in self.kept.items()):
                write_rows(path, self.kept)
            self._journal = journal.Journal(path)
            self._journal.append({"source": source})

    def stored(self, task_id: TaskId, sample: int, feedback: str) -> Answer | None:
        """Logs in a later round's feedback hold times and seeds, which vary from run to run."""
        answer = rows.answers_in(self.kept.get(task_id, {})).get(sample)
        is_same = answer and without_numbers(answer.feedback) == without_numbers(feedback)
        return answer.dated(self._written) if answer and is_same else None

    def save(self, task_id: TaskId, prompt: str, sample: int, answer: Answer) -> None:
        row = rows.response_row(task_id, prompt, {sample: answer}, self._source, self._settings.samples)
        self._journal.append({"row": row})
        log_session(self._output, self._path.parent, task_id, sample, answer)

    def save_failure(self, task_id: TaskId, prompt: str, cause: str) -> None:
        self._journal.append({"row": {"task_id": task_id, "prompt": prompt, **rows.failure_fields(cause)}})

    def close(self) -> None:
        with self._output.exclusive():
            self._journal.close()
            journal.merge_rows(self._path, self._update)

    def _update(self, new_rows: Iterable[Record]) -> None:
        stored, replaces = read_rows(self._path), False
        updated = ChainMap(SpooledDict[TaskId, Record](), stored)
        for row in new_rows:
            replaces = replaces or _replaces(stored.get(row["task_id"], {}), row)
            updated[row["task_id"]] = self._combined(updated.get(row["task_id"], {}), row)
        if replaces:
            self._output.copy_aside(self._path, "answers that were asked for again")
        write_rows(self._path, updated)

    def _upgraded(self, row: Record, first_source: Record | None) -> Record:
        if first_source in (None, self._source) or row.get("source") != first_source:
            return row
        answers = rows.answers_in(row)
        if any(each.answered_at for each in answers.values()):
            return row
        answers = {sample: each.dated(self._written) for sample, each in answers.items()}
        return {**row, **rows.response_row(row["task_id"], row["prompt"], answers, self._source, len(row["answers"]))}

    def _combined(self, old: Record, new: Record) -> Record:
        if not rows.holds_answers(new):
            return old if rows.holds_answers(old) else new
        same = all(old.get(key) == new[key] for key in ("source", "prompt"))
        answers = {**(rows.answers_in(old) if same else {}), **rows.answers_in(new)}
        samples = max(len(new["answers"]), max(answers) + 1)
        row = rows.response_row(new["task_id"], new["prompt"], answers, new["source"], samples)
        return {**row, "usage": rows.usage_record(rows.total_usage(answers.values()), self._settings)}


def _replaces(old: Record, new: Record) -> bool:
    """Whether the new row would take the place of an answer that cost something."""
    had, given = rows.answers_in(old), rows.answers_in(new)
    is_same_question = all(old.get(key) == new.get(key) for key in ("source", "prompt"))
    lost = (each for sample, each in had.items() if not is_same_question or given.get(sample, each).text != each.text)
    return bool(given) and any(each.text or each.usage.total_tokens for each in lost if each.is_reusable)


def _is_unreadable(path: Path) -> bool:
    """Such as one that a user saved in another encoding. It may still hold paid answers."""
    return path.exists() and path.stat().st_size > 0 and not read_rows(path)
