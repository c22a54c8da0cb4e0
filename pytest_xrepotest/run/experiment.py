"""The folders of one experiment in one language, in XRepoTest's layout."""

import json
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.records import Answer, Outcome, Prompt, Task, TaskId, Verdict, id_order
from pytest_xrepotest.run import rows
from pytest_xrepotest.run.summary import summarise
from pytest_xrepotest.settings import Settings
from pytest_xrepotest.store import journal
from pytest_xrepotest.store.digests import digest
from pytest_xrepotest.store.files import storage_faults, write_atomically
from pytest_xrepotest.store.jsonl import Record, write_records

_LONGEST_FOLDER_NAME = 200
_ByTask = dict[TaskId, Record]


def folder_name(name: str, longest: int = _LONGEST_FOLDER_NAME) -> str:
    safe = re.sub(r'[/:\\*?"<>|\x00-\x1f]|^\.', "_", name)
    return (
        safe
        if len(safe.encode()) <= longest
        else f"{safe.encode()[: longest - 9].decode(errors='ignore')}-{digest(name)[:8]}"
    )


def variant_name(settings: Settings) -> str:
    return f"{settings.model}_{settings.label}" if settings.label else settings.model


class Experiment:
    """Results go to a journal at once, and into the result files when a run closes or the next one opens."""

    def __init__(self, settings: Settings, language: str, provenance: Record) -> None:
        self._settings = settings
        self._about = {"format_version": rows.FORMAT_VERSION, "fingerprint": _fingerprint(provenance), **provenance}
        self._place = Path(language, folder_name(settings.mode), folder_name(variant_name(settings)))
        self.results = settings.out / "results" / self._place
        self._responses = settings.out / "responses" / self._place
        #: Where another experiment's files went, if this folder held any.
        self.moved_to: Path | None = None
        with self._exclusive():
            self._take_over()
            self._merge()
            self._journal = journal.Journal(self.results)

    def save_answer(self, task: Task, sample: int, prompt: Prompt, answer: Answer) -> None:
        self._journal.append({"sample": sample, "asked": rows.prompt_row(task, prompt), "answer": answer.model_dump()})

    def save_result(self, task: Task, sample: int, result: rows.Result) -> None:
        row = rows.detailed_row(task.model_dump(mode="json"), {sample: result}, self._settings)
        self._journal.append({"row": row})

    def close(self) -> None:
        with self._exclusive():
            self._journal.close()
            self._merge()

    @contextmanager
    def _exclusive(self) -> Iterator[None]:
        """Runs of several models share a mode's `prompts.jsonl`, so one lock covers the whole output folder."""
        with storage_faults(self.results):
            self._settings.out.mkdir(parents=True, exist_ok=True)
            with FileLock(self._settings.out / ".xrepotest.lock"):
                yield

    def _take_over(self) -> None:
        marker = self.results / "experiment.json"
        earlier = _read_marker(marker)
        if earlier.get("fingerprint") == self._about["fingerprint"]:
            return
        if journal.has_live_journal(self.results):
            raise UsageError(f"another experiment is running in {self.results}; add --xrepotest-label=NAME")
        held = [folder for folder in (self.results, self._responses) if folder.is_dir() and _holds_work(folder)]
        if held:
            name = f"{time.strftime('%Y%m%d-%H%M%S')}-{str(earlier.get('fingerprint', 'unknown'))[:8]}"
            self.moved_to = _unused(self._settings.out / "previous" / folder_name(name))
            for folder in held:
                target = self.moved_to / folder.relative_to(self._settings.out)
                target.parent.mkdir(parents=True, exist_ok=True)
                folder.rename(target)
        _write_json(marker, self._about)

    def _merge(self) -> None:
        """Merging a journal twice changes nothing, so a crash in here loses nothing either."""
        journals = journal.abandoned_journals(self.results)
        events = [event for path in journals for event in journal.read_events(path)]
        if answered := [event for event in events if "answer" in event]:
            self._merge_answers(answered)
        if judged := [event["row"] for event in events if "row" in event]:
            self._merge_results(judged)
        for path in journals:
            journal.discard(path)

    def _merge_answers(self, events: list[Record]) -> None:
        prompts_file, responses_file = (
            self._responses.with_name("prompts.jsonl"),
            self._responses / "prompts_responses.jsonl",
        )
        prompts, responses = _read_rows(prompts_file), _read_rows(responses_file)
        for event in events:
            task_id = event["asked"]["task_id"]
            answers = rows.answers_in(responses[task_id]) if task_id in responses else {}
            answers[event["sample"]] = Answer(**event["answer"])
            prompts[task_id] = event["asked"]
            responses[task_id] = rows.response_row(task_id, event["asked"]["prompt"], answers, self._settings)
        write_records(responses_file, _in_order(responses))
        write_records(prompts_file, _in_order(prompts))

    def _merge_results(self, new_rows: list[Record]) -> None:
        detailed_file = self.results / "detailed_results.jsonl"
        records = _read_rows(detailed_file)
        results = {task_id: rows.results_in(row) for task_id, row in records.items()}
        for row in new_rows:
            records[row["task_id"]] = row
            samples = results.setdefault(row["task_id"], {})
            for sample, result in rows.results_in(row).items():
                if _is_judged(result.verdict) or sample not in samples or not _is_judged(samples[sample].verdict):
                    samples[sample] = result
        detailed = [rows.detailed_row(row, results[row["task_id"]], self._settings) for row in _in_order(records)]
        write_records(detailed_file, detailed)
        write_records(self.results / "processed.jsonl", (rows.processed_row(row, self._settings) for row in detailed))
        _write_json(self.results / "summary.json", {**summarise(list(results.values()), self._settings), **self._about})


def _fingerprint(provenance: Record) -> str:
    """Renaming a task file does not make its tasks another suite."""
    return digest({**provenance, "suite": provenance["suite"]["digest"]})[:16]


def _is_judged(verdict: Verdict) -> bool:
    return verdict.outcome is not Outcome.HARNESS_ERROR


def _holds_work(folder: Path) -> bool:
    return any(path.name != "experiment.json" for path in folder.iterdir())


def _unused(path: Path) -> Path:
    candidates = (path.with_name(f"{path.name}-{number}") if number else path for number in range(10**6))
    return next(candidate for candidate in candidates if not candidate.exists())


def _read_marker(path: Path) -> Record:
    try:
        content = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return content if isinstance(content, dict) else {}


def _read_rows(path: Path) -> _ByTask:
    return {row["task_id"]: row for row in journal.read_events(path) if "task_id" in row} if path.exists() else {}


def _in_order(by_task: _ByTask) -> list[Record]:
    return [by_task[task_id] for task_id in sorted(by_task, key=id_order)]


def _write_json(path: Path, content: Mapping[str, object]) -> None:
    write_atomically(path, [json.dumps(content, indent=4).encode(), b"\n"], durable=True)
