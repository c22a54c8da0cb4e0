"""Owns what a run shares: tasks, model calls, the budget, caches and result files. Workers only judge."""

import threading
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from pytest_xrepotest.errors import HarnessError, RunRefused, StorageError, UsageError
from pytest_xrepotest.judge.causes import UNRUNNABLE, unrunnable
from pytest_xrepotest.models.agents.model import AgentModel
from pytest_xrepotest.models.secrets import BlankingCache, Secrets
from pytest_xrepotest.protocols import Cache
from pytest_xrepotest.records import Answer, Outcome, Task, Usage, Verdict
from pytest_xrepotest.results.layout import Output
from pytest_xrepotest.results.reading import Result, Round
from pytest_xrepotest.results.shards import leave_note
from pytest_xrepotest.results.summary import summarise
from pytest_xrepotest.run import rounds
from pytest_xrepotest.run.answers import Answers, Budget, BudgetSpent, Reuse
from pytest_xrepotest.run.experiment import Experiment
from pytest_xrepotest.run.ledger import Ledger, Reach
from pytest_xrepotest.run.lookahead import Halted, Lookahead
from pytest_xrepotest.run.plan import Plan
from pytest_xrepotest.run.turns import Shortfall, Turns
from pytest_xrepotest.store.cache import cache_in
from pytest_xrepotest.store.jsonl import Record
from pytest_xrepotest.store.shelf import ShelvedDict

#: Answers that may wait to be judged, for each call in flight. More would waste money under `-x`.
_WINDOW_PER_CALL = 2
_FAULTS_SHOWN = 5


@dataclass(frozen=True)
class Totals:
    by_language: dict[str, Record]
    overall: Record
    selected: int
    #: Items that failed once and passed once.
    flaky: list[str]
    #: The first few distinct causes of harness errors, besides unrunnable repositories.
    faults: list[str]
    #: What this run's own calls used.
    spent: Usage
    folders: list[Path]
    #: Why the run ended early, if it did.
    stop_reason: str | None
    reuse: Reuse = field(default_factory=Reuse)

    @property
    def is_complete(self) -> bool:
        settled = self.overall["judged"] + self.overall["outcomes"].get(Outcome.NO_OWN_TEST.value, 0)
        return bool(settled == self.selected) and not self.stop_reason


class Controller:
    """`start` and `finish` belong to the main thread. The other methods are safe across threads."""

    def __init__(self, plan: Plan, detailed: Path | None = None) -> None:
        """`detailed` is the file for the results, where it is not the usual one of a run in one language."""
        self.plan = plan
        settings = plan.settings
        self._secrets = Secrets.of_run(settings)
        self.cache: Cache = BlankingCache(cache_in(settings.cache), self._secrets)
        self._budget = Budget(settings)
        self._answers = Answers(plan.model, settings, self._budget)
        self.repositories = plan.repositories
        if isinstance(plan.model, AgentModel):
            plan.model.equip(plan.provider, self.repositories, plan.registry.language)
        self._detailed = detailed
        self._experiments: dict[str, Experiment] = {}
        self._lookahead: Lookahead[Answer] | None = None
        self._received = ShelvedDict[str, Answer]()
        self._to_judge: Sequence[str] = ()
        self.ledger = Ledger(())
        self._turns = Turns((), self.ledger, settings.min_valid, settings.concurrency)
        self._turns.halt()
        self._stop_reason: str | None = None
        self._halted = threading.Event()

    def start(self, to_answer: Sequence[str], to_judge: Sequence[str]) -> None:
        """Make ready all that the named items need. Only then do model calls begin."""
        plan, items = self.plan, self.plan.items
        names: dict[str, dict[object, str]] = {}
        for name, task in zip(to_answer, map(self.task, to_answer), strict=True):
            plan.check_answerable(task)
            self.repositories.digest(task)
            names.setdefault(task.language, {})[task.task_id] = name
        prompts = {
            language: Experiment.prompts_for(plan, map(self.task, each.values())) for language, each in names.items()
        }
        uninstalled = plan.prepare(map(self.task, to_judge))
        output = Output(plan.settings.out, plan.progress)
        for language in sorted(names):
            self._experiments[language] = Experiment(plan, output, language, prompts[language], self._detailed)
        leave_note(plan)
        if plan.settings.cache:
            # A cache that cannot be written should stop the run before it pays for an answer, not after.
            self.cache.put("probes", "probe", "")
        self._to_judge = to_judge
        self.ledger = Ledger([items[name] for name in to_judge])
        for item in map(items.__getitem__, to_judge):
            if cause := uninstalled.get((item.entry.language, item.entry.repository)):
                self.ledger.record_repository(item, unrunnable(item.entry.repository, cause))
        concurrency = plan.settings.concurrency
        self._turns = Turns(
            to_judge, self.ledger, plan.settings.min_valid if plan.settings.repair else 100, concurrency
        )
        self._lookahead = Lookahead(to_answer, self._make_answer, concurrency, _WINDOW_PER_CALL * concurrency)
        self._lookahead.start()

    def task(self, name: str) -> Task:
        return self.plan.task(self.plan.items[name].entry)

    def turn(self, name: str, worker: str) -> Result | str:
        """The item's result, or else the item that `worker` must judge first. It raises as `answer` does."""
        return self._turns.take(name, worker)

    def answer(self, name: str, worker: str) -> Answer:
        """Its latest. Raise `Halted` once the run has stopped, and `BudgetSpent` for one that it cannot pay for."""
        self.check_running()
        assert self._lookahead
        try:
            if later := self._turns.later_answer(name):
                return later
            self._received[name] = self._lookahead.take(name, worker)
        except BudgetSpent as error:
            self._stop_reason = self._stop_reason or str(error)
            self._turns.give_up(name, error)
            raise
        return self._received[name]

    def submit(self, name: str, verdict: Verdict) -> None:
        """Take the verdict on an item's latest answer."""
        plan, task, verdict = self.plan, self.task(name), self._secrets.in_verdict(verdict)
        if not plan.settings.repair:
            self.record(name, verdict)
            return
        answer, gates = self._turns.later_answer(name) or self._received[name], plan.settings.gates
        done = [*self._turns.earlier_rounds(name), Round(answer, verdict)]
        first, language = self._experiments[task.language].prompt(task), plan.registry.language(task.language)
        following = rounds.next_round(task, language, first, done, plan.benchmark, gates)
        settle = partial(self._keep, name, rounds.best_of(done, plan.benchmark, gates), "task")
        if following is None or len(done) > plan.settings.repair:
            settle()
        else:
            ask_again = partial(self._ask, name, following)
            self._turns.fell_short(name, Shortfall(done, ask_again, settle))

    def check_running(self) -> None:
        if self._halted.is_set() or self._lookahead is None:
            raise Halted

    def record(self, name: str, verdict: Verdict, reach: Reach = "task") -> None:
        if verdict.outcome is Outcome.HARNESS_ERROR and verdict.reason.startswith(UNRUNNABLE):
            verdict = verdict.model_copy(
                update={"reason": self.repositories.explained(self.task(name), verdict.reason)}
            )
        verdict = self._secrets.in_verdict(verdict)
        self._keep(name, Result(self._received.get(name), verdict, tuple(self._turns.earlier_rounds(name))), reach)

    def _keep(self, name: str, result: Result, reach: Reach) -> None:
        plan, item = self.plan, self.plan.items[name]
        try:
            self._experiments[item.entry.language].save_result(self.task(name), item.sample, result)
        except StorageError as error:
            self.halt(str(error))
        if hopeless := self.ledger.record(item, result, reach):
            self.halt(hopeless)
        is_good = bool(plan.settings.repair) and plan.benchmark.feedback(result.verdict, plan.settings.gates) is None
        self._turns.ended(name, is_good=is_good)

    def forget(self, worker: str) -> None:
        self.ledger.release(worker)
        if self._lookahead:
            self._lookahead.forget(worker)

    def halt(self, reason: str | None = None) -> None:
        if not self._halted.is_set():
            self._stop_reason = reason or self._stop_reason
        self._halted.set()
        self._turns.halt()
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
                if isinstance(self.plan.model, AgentModel):
                    closing.callback(self.plan.model.close)
                for experiment in self._experiments.values():
                    closing.callback(experiment.close)
        except StorageError as error:
            self._stop_reason = f"{error}. The results are safe in the journal beside them; the next run merges it."
        return self._totals()

    def _make_answer(self, name: str) -> Answer:
        task = self.task(name)
        experiment = self._experiments[task.language]
        if cause := self.ledger.fault_of_repository(self.plan.items[name]):
            raise HarnessError(cause)
        with experiment.noting_failure(task):
            return self._ask(name, rounds.NextRound(experiment.prompt(task), 1, "", saw_mutants=False))

    def _ask(self, name: str, asked: rounds.NextRound) -> Answer:
        task, sample, settings = self.task(name), self.plan.items[name].sample, self.plan.settings
        experiment = self._experiments[task.language]
        # A replayed answer keeps the round that it was stored with.
        marked = asked.marked if asked.number > 1 else lambda answer: answer
        reuses = self.plan.model.cacheable and settings.cache
        stored = experiment.stored_answer(task, sample, asked.number, asked.feedback) if reuses else None

        def save(answer: Answer) -> None:
            experiment.save_answer(task, sample, marked(answer))

        try:
            return marked(self._answers.get(task, asked.prompt, sample, save, stored))
        except (RunRefused, StorageError, UsageError) as error:
            self.halt(str(error))
            raise Halted from error

    def _totals(self) -> Totals:
        results, settings = self.ledger.results, self.plan.settings
        names: dict[str, dict[object, dict[int, str]]] = {}
        for name in self._to_judge:
            item = self.plan.items[name]
            by_task = names.setdefault(item.entry.language, {})
            if name in results:
                by_task.setdefault(item.entry.task_id, {})[item.sample] = name

        def summary_of(*languages: str) -> Record:
            tasks = (samples for language in languages for samples in names[language].values())
            return summarise(({sample: results[name] for sample, name in each.items()} for each in tasks), settings)

        flaky, faults = [], []
        for name in list(results):
            verdict = results[name].verdict
            flaky += [name] * bool(verdict.flaky)
            faults += [verdict.reason] * (verdict.outcome is Outcome.HARNESS_ERROR and not verdict.unrunnable)
        return Totals(
            by_language={language: summary_of(language) for language in sorted(names)},
            overall=summary_of(*names),
            selected=len(self._to_judge),
            flaky=sorted(flaky),
            faults=list(dict.fromkeys(faults))[:_FAULTS_SHOWN],
            spent=self._budget.spent,
            reuse=self._answers.reuse,
            folders=[each.summary.parent for each in self._experiments.values() if each.summary.exists()],
            stop_reason=self._stop_reason,
        )
