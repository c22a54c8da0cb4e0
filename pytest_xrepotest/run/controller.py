"""Owns what a run shares: tasks, model calls, the budget, caches and result files. Workers only judge."""

import threading
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from pytest_xrepotest.environments.repositories import RepositoryFolders
from pytest_xrepotest.errors import HarnessError, RunRefused, StorageError, UsageError, XRepoTestError
from pytest_xrepotest.protocols import Cache
from pytest_xrepotest.records import Answer, Task, Usage, Verdict
from pytest_xrepotest.run.answers import Answers, Budget, BudgetSpent
from pytest_xrepotest.run.experiment import Experiment
from pytest_xrepotest.run.ledger import Ledger
from pytest_xrepotest.run.lookahead import Halted, Lookahead
from pytest_xrepotest.run.plan import Plan
from pytest_xrepotest.run.rows import Result
from pytest_xrepotest.run.summary import summarise
from pytest_xrepotest.store.cache import FolderCache, NoCache
from pytest_xrepotest.store.jsonl import Record

#: Answers that may wait to be judged, for each call in flight. More would waste money under `-x`.
_WINDOW_PER_CALL = 2


@dataclass(frozen=True)
class Totals:
    by_language: dict[str, Record]
    overall: Record
    selected: int
    #: Items that failed once and passed once.
    flaky: list[str]
    #: What this run's own calls used.
    spent: Usage
    folders: list[Path]
    #: Why the run ended early, if it did.
    stop_reason: str | None

    @property
    def is_complete(self) -> bool:
        return bool(self.overall["judged"] == self.selected) and not self.stop_reason


class Controller:
    """`start` and `finish` belong to the main thread. The other methods are safe across threads."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        settings = plan.settings
        self.cache: Cache = FolderCache(settings.cache) if settings.cache else NoCache()
        self._budget = Budget(settings)
        self._answers = Answers(plan.model, self.cache, self._budget)
        self.repositories = RepositoryFolders(plan.private_paths)
        self._experiments: dict[str, Experiment] = {}
        self._lookahead: Lookahead[Answer] | None = None
        self._received: dict[str, Answer] = {}
        self._to_judge: Sequence[str] = ()
        self.ledger = Ledger(())
        self._stop_reason: str | None = None
        self._halted = threading.Event()

    def start(self, to_answer: Sequence[str], to_judge: Sequence[str]) -> None:
        """Make ready all that the named items need. Only then do model calls begin."""
        plan, items = self.plan, self.plan.items
        tasks = [plan.task(items[name].entry) for name in to_answer]
        for task in tasks:
            plan.check_answerable(task)
            self.repositories.digest(task)
        for language in sorted({items[name].entry.language for name in to_judge}):
            plan.provider.toolchain(plan.registry.language(language))
        for language in sorted({task.language for task in tasks}):
            experiment = self._experiments[language] = Experiment(plan.settings, language, plan.provenance(language))
            if experiment.moved_to:
                plan.progress(f"{experiment.results} held another experiment, which is now in {experiment.moved_to}")
        if plan.settings.cache:
            # A cache that cannot be written should stop the run before it pays for an answer, not after.
            self.cache.put("probes", "probe", "")
        self._to_judge = to_judge
        self.ledger = Ledger([items[name] for name in to_judge])
        concurrency = plan.settings.concurrency
        self._lookahead = Lookahead(to_answer, self._make_answer, concurrency, _WINDOW_PER_CALL * concurrency)

    def task(self, name: str) -> Task:
        return self.plan.task(self.plan.items[name].entry)

    def answer(self, name: str, worker: str) -> Answer:
        """Raise `Halted` once the run has stopped, and `BudgetSpent` for an answer that it cannot pay for."""
        if self._halted.is_set() or self._lookahead is None:
            raise Halted
        try:
            self._received[name] = self._lookahead.take(name, worker)
        except BudgetSpent:
            self._stop_reason = self._stop_reason or "the budget is spent; the same command goes on from here"
            raise
        return self._received[name]

    def record(self, name: str, verdict: Verdict, *, general_fault: bool = False) -> None:
        item, result = self.plan.items[name], Result(self._received.get(name), verdict)
        try:
            self._experiments[item.entry.language].save_result(self.task(name), item.sample, result)
        except StorageError as error:
            self.halt(str(error))
        if hopeless := self.ledger.record(item, result, general=general_fault):
            self.halt(hopeless)

    def forget(self, worker: str) -> None:
        self.ledger.release(worker)
        if self._lookahead:
            self._lookahead.forget(worker)

    def halt(self, reason: str | None = None) -> None:
        if not self._halted.is_set():
            self._stop_reason = reason or self._stop_reason
        self._halted.set()
        if self._lookahead:
            self._lookahead.halt()

    def finish(self, grace: float) -> Totals:
        """Calls in flight get `grace` seconds to arrive and be saved."""
        self.halt()
        if self._lookahead:
            self._lookahead.halt(grace)
        try:
            with ExitStack() as closing:
                closing.callback(self.repositories.close)
                for experiment in self._experiments.values():
                    closing.callback(experiment.close)
        except StorageError as error:
            self._stop_reason = f"{error}. The results are safe in the journal beside them; the next run merges it."
        return self._totals()

    def _make_answer(self, name: str) -> Answer:
        item, task = self.plan.items[name], self.task(name)
        try:
            prompt = self.plan.prompt(task)
            save = partial(self._experiments[task.language].save_answer, task, item.sample, prompt)
            return self._answers.get(task, prompt, item.sample, save)
        except (RunRefused, StorageError, UsageError) as error:
            self.halt(str(error))
            raise Halted from error
        except (XRepoTestError, BudgetSpent):
            raise
        except Exception as error:
            raise HarnessError(f"the model {self.plan.settings.model!r} raised {error!r}") from error

    def _totals(self) -> Totals:
        results = dict(self.ledger.results)
        tasks: dict[str, dict[object, dict[int, Result]]] = {}
        for name in self._to_judge:
            item = self.plan.items[name]
            by_task = tasks.setdefault(item.entry.language, {})
            if name in results:
                by_task.setdefault(item.entry.task_id, {})[item.sample] = results[name]
        settings = self.plan.settings
        return Totals(
            by_language={language: summarise(list(tasks[language].values()), settings) for language in sorted(tasks)},
            overall=summarise([samples for by_task in tasks.values() for samples in by_task.values()], settings),
            selected=len(self._to_judge),
            flaky=sorted(name for name, result in results.items() if result.verdict.flaky),
            spent=self._budget.spent,
            folders=[experiment.results for experiment in self._experiments.values()],
            stop_reason=self._stop_reason,
        )
