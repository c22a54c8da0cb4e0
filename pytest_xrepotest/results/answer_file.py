"""A `prompts_responses.jsonl` that is being filled."""

from collections import ChainMap
from collections.abc import Callable, Iterable
from itertools import chain
from pathlib import Path

from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.records import Answer, TaskId
from pytest_xrepotest.results import rows
from pytest_xrepotest.results.layout import Output, read_rows, write_rows
from pytest_xrepotest.run.answers import dated, is_reusable
from pytest_xrepotest.settings import Settings
from pytest_xrepotest.store import journal
from pytest_xrepotest.store.jsonl import Record, read_intact
from pytest_xrepotest.store.shelf import ShelvedDict


class AnswerFile:
    """Answers go to a journal at once, and into the file when a run closes or the next one opens."""

    def __init__(
        self,
        output: Output,
        path: Path,
        source: Record,
        settings: Settings,
        belongs: Callable[[Record], bool],
        first_source: Record | None = None,
    ) -> None:
        """If a stored answer neither `belongs` nor records a failure, the file is set aside first.

        Rows of `first_source` that version 0.1.0 wrote are taken over, since it noted no routing and hid no secret.
        """
        self._output = output
        self._path = path
        self._source = source
        self._settings = settings
        with output.exclusive():
            path.parent.mkdir(parents=True, exist_ok=True)
            for live in journal.live_journals(path):
                if next(read_intact(live), {}).get("source") != source:
                    raise UsageError(f"another experiment is running in {path.parent}; add --xrepotest-label=NAME")
            self._merge()
            stored = ShelvedDict((task_id, row) for task_id, row in read_rows(path).items() if rows.holds_answers(row))
            self._written = path.stat().st_mtime if stored else 0.0
            current = ((task_id, self._upgraded(row, first_source)) for task_id, row in stored.items())
            #: What is already answered, and need not be asked again.
            self.kept = ShelvedDict((task_id, row) for task_id, row in current if belongs(row))
            if is_foreign := len(self.kept) < len(stored) or (not stored and _is_unreadable(path)):
                output.copy_aside(path, "another experiment")
            if is_foreign or any(row != stored[task_id] for task_id, row in self.kept.items()):
                write_rows(path, self.kept)
            self._journal = journal.Journal(path)
            self._journal.append({"source": source})

    def stored(self, task_id: TaskId, sample: int) -> Answer | None:
        answer = rows.answers_in(self.kept.get(task_id, {})).get(sample)
        return answer and dated(answer, self._written)

    def save(self, task_id: TaskId, prompt: str, sample: int, answer: Answer) -> None:
        row = rows.response_row(task_id, prompt, {sample: answer}, self._source, self._settings.samples)
        self._journal.append({"row": row})

    def save_failure(self, task_id: TaskId, prompt: str, cause: str) -> None:
        self._journal.append({"row": {"task_id": task_id, "prompt": prompt, **rows.failure_fields(cause)}})

    def close(self) -> None:
        with self._output.exclusive():
            self._journal.close()
            self._merge()

    def _merge(self) -> None:
        with journal.draining(self._path) as events:
            new_rows = (event["row"] for event in events if "row" in event)
            if first := next(new_rows, None):
                self._update(chain([first], new_rows))

    def _update(self, new_rows: Iterable[Record]) -> None:
        stored, replaces = read_rows(self._path), False
        updated = ChainMap(ShelvedDict[TaskId, Record](), stored)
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
        answers = {sample: dated(each, self._written) for sample, each in answers.items()}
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
    return bool(given) and any(each.text or each.usage.total_tokens for each in lost if is_reusable(each))


def _is_unreadable(path: Path) -> bool:
    """Such as one that a user saved in another encoding. It may still hold paid answers."""
    return path.exists() and path.stat().st_size > 0 and not read_rows(path)
