"""One experiment's result files in one language."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from pytest_xrepotest.benchmarks.base import Benchmark
from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.records import FORMAT_VERSION, Outcome, Task, TaskId, Verdict, id_order
from pytest_xrepotest.results import rows
from pytest_xrepotest.results.layout import DETAILED, PROCESSED, Output, read_rows
from pytest_xrepotest.results.reading import Result, results_in, summary_beside
from pytest_xrepotest.results.summary import summarise
from pytest_xrepotest.settings import Settings
from pytest_xrepotest.store import journal
from pytest_xrepotest.store.digests import digest
from pytest_xrepotest.store.files import read_json, write_atomically, write_json
from pytest_xrepotest.store.jsonl import Record, write_records
from pytest_xrepotest.store.spool import Spool


class ResultFiles:
    """Results go to a journal at once, and into the files when a run closes or the next one opens."""

    def __init__(
        self,
        output: Output,
        detailed: Path,
        provenance: Record,
        settings: Settings,
        benchmark: Benchmark,
        *,
        asks: bool,
    ) -> None:
        """A run that `asks` owns the whole folder. One that judges stored answers leaves its other files alone."""
        self._output = output
        self._detailed = detailed
        self._settings = settings
        self._benchmark = benchmark
        self._asks = asks
        self.summary = summary_beside(detailed)
        # A task set is known by its content, whatever its file is called and wherever it came from. So are answers.
        decisive = {key: value for key, value in provenance.items() if key != "replayed"}
        fingerprint = digest({**decisive, "suite": provenance["suite"]["digest"]})[:16]
        self._about = {"format_version": FORMAT_VERSION, "fingerprint": fingerprint, **provenance}
        with output.exclusive():
            self._take_over()
            journal.merge_rows(self._detailed, self._update)
            self._journal = journal.Journal(detailed)

    def save(self, task: Task, sample: int, result: Result) -> None:
        record = task.model_dump(mode="json", exclude={"repository_in_image"})
        for name, content in self._benchmark.files(task, sample, result.answer, result.verdict).items():
            write_atomically(self._detailed.parent / name, [content])
        self._journal.append({"row": rows.detailed_row(record, {sample: result}, self._settings)})

    def close(self) -> None:
        with self._output.exclusive():
            self._journal.close()
            journal.merge_rows(self._detailed, self._update)

    def _take_over(self) -> None:
        folder = self._detailed.parent
        marker = self.summary.with_name(self.summary.name.replace("summary", "experiment", 1))
        # XRepoTest's own `eval` writes over the rows and the summary, and leaves the marker.
        notes = [read_json(marker), *([read_json(self.summary)] if self.summary.exists() else [])]
        if all(note.get("fingerprint") == self._about["fingerprint"] for note in notes):
            return
        if journal.live_journals(self._detailed):
            raise UsageError(f"another experiment is running in {folder}; add --xrepotest-label=NAME")
        own = [self._detailed, self.summary, *journal.abandoned_journals(self._detailed)]
        if self._asks and self._detailed.name == DETAILED and folder.is_dir():
            own = [path for path in sorted(folder.iterdir()) if path != marker]
        elif self._asks:
            own.append(folder / PROCESSED)
        if any(path.exists() for path in own):
            self._output.set_aside([*own, marker])
        write_json(marker, self._about)

    def _update(self, new_rows: Iterable[Record]) -> None:
        settings, spool, records = self._settings, Spool(), read_rows(self._detailed)
        results = {
            task_id: {sample: spool.put(each) for sample, each in results_in(row).items()}
            for task_id, row in records.items()
        }
        for row in new_rows:
            records[row["task_id"]] = row
            samples = results.setdefault(row["task_id"], {})
            for sample, result in results_in(row).items():
                if _is_judged(result.verdict) or sample not in samples or not _is_judged(samples[sample].get().verdict):
                    samples[sample] = spool.put(result)

        def by_task(task_ids: Iterable[TaskId]) -> Iterator[tuple[TaskId, dict[int, Result]]]:
            return ((task_id, {at: each.get() for at, each in results[task_id].items()}) for task_id in task_ids)

        in_order = sorted(results, key=id_order)
        detailed = (rows.detailed_row(records[task_id], each, settings) for task_id, each in by_task(in_order))
        write_records(self._detailed, detailed)
        if self._asks:
            source = {key: self._about[key] for key in ("model", "label", "template")}
            processed = (rows.processed_from(task_id, each, source, settings) for task_id, each in by_task(in_order))
            write_records(self._detailed.with_name(PROCESSED), processed)
        write_json(
            self.summary,
            {**summarise((each for _, each in by_task(results)), settings, self._benchmark), **self._about},
        )


def _is_judged(verdict: Verdict) -> bool:
    return verdict.outcome is not Outcome.HARNESS_ERROR
