"""What a run has to show at its end."""

import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timezone
from pathlib import Path

from pytest_xrepotest.benchmarks.base import Benchmark
from pytest_xrepotest.records import Answer, Outcome, Usage
from pytest_xrepotest.results.reading import Result
from pytest_xrepotest.results.summary import summarise
from pytest_xrepotest.settings import Settings
from pytest_xrepotest.store.jsonl import Record
from pytest_xrepotest.tasks.selection import Item

_FAULTS_SHOWN = 5


class Reuse:
    """Counts the answers that a run took from the cache or from its own files. Safe across threads."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self.count = 0
        #: When the oldest and the newest were paid for.
        self._span: tuple[datetime, ...] = ()

    def add(self, answer: Answer) -> Answer:
        with self._lock:
            times = (*self._span, answer.answered_at or datetime.now(timezone.utc))
            self.count, self._span = self.count + 1, (min(times), max(times))
        return answer

    def line(self) -> str:
        times = dict.fromkeys(f"{each.astimezone():%Y-%m-%d %H:%M}" for each in self._span)
        answers = "1 stored answer" if self.count == 1 else f"{self.count} stored answers"
        return f"reused {answers} from {' to '.join(times)}, without a call; --xrepotest-fresh asks again"


@dataclass(frozen=True)
class Totals:
    benchmark: Benchmark
    by_language: dict[str, Record]
    overall: Record
    selected: int
    #: Items that failed once and passed once.
    flaky: Sequence[str] = ()
    #: The first few distinct causes of harness errors, besides unrunnable repositories.
    faults: Sequence[str] = ()
    folders: Sequence[Path] = ()
    #: What this run's own calls used.
    spent: Usage = field(default_factory=Usage)
    reuse: Reuse = field(default_factory=Reuse)
    #: Why the run ended early, if it did.
    stop_reason: str | None = None
    #: By the items' names.
    results: Mapping[str, Result] = field(default_factory=dict)

    @property
    def is_complete(self) -> bool:
        settled = self.overall["judged"] + self.overall["outcomes"].get(Outcome.NO_OWN_TEST.value, 0)
        return bool(settled == self.selected) and not self.stop_reason


def totals_of(items: Sequence[Item], results: Mapping[str, Result], settings: Settings, benchmark: Benchmark) -> Totals:
    """`results` are by the items' names. They are read one at a time, as they may not all fit in memory."""
    names: dict[str, dict[object, dict[int, str]]] = {item.entry.language: {} for item in items}
    flaky, faults = [], {}
    for item in (item for item in items if item.name in results):
        names[item.entry.language].setdefault(item.entry.task_id, {})[item.sample] = item.name
        verdict = results[item.name].verdict
        if verdict.flaky:
            flaky.append(item.name)
        if verdict.outcome is Outcome.HARNESS_ERROR and not verdict.unrunnable:
            faults[verdict.reason] = item.name

    def summary_of(*languages: str) -> Record:
        tasks = (samples for language in languages for samples in names[language].values())
        return summarise(({at: results[name] for at, name in each.items()} for each in tasks), settings, benchmark)

    by_language = {language: summary_of(language) for language in sorted(names)}
    causes = list(faults)[:_FAULTS_SHOWN]
    return Totals(benchmark, by_language, summary_of(*names), len(items), sorted(flaky), causes, results=results)
