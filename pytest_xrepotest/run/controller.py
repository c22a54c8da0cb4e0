"""Owns what a run shares: tasks, model calls, the budget, caches and result files. Workers only judge."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

from pytest_xrepotest.errors import BudgetSpent, Halted, HarnessError, StorageError, XRepoTestError
from pytest_xrepotest.judge.faults import UNRUNNABLE, Scope, Streak, scope_of, unrunnable, verdict_of_error
from pytest_xrepotest.models.secrets import BlankingCache, Secrets
from pytest_xrepotest.records import Answer, Outcome, Prompt, Verdict, encodable
from pytest_xrepotest.results.reading import Result, Round
from pytest_xrepotest.results.responses import Responses
from pytest_xrepotest.results.result_files import ResultFiles
from pytest_xrepotest.results.shards import leave_note
from pytest_xrepotest.results.summary import best_of
from pytest_xrepotest.results.totals import Totals, totals_of
from pytest_xrepotest.run import messages, repair
from pytest_xrepotest.run.answers import Answers, Question
from pytest_xrepotest.run.budget import Budget
from pytest_xrepotest.run.calls import CallLoop
from pytest_xrepotest.run.forecast import forecast
from pytest_xrepotest.run.plan import Plan
from pytest_xrepotest.run.schedule import Schedule
from pytest_xrepotest.run.tally import Tally
from pytest_xrepotest.store.digests import digest
from pytest_xrepotest.store.spool import SpooledDict
from pytest_xrepotest.tasks import Entry
from pytest_xrepotest.tasks.selection import Item

#: Answers that may wait to be judged, for each call in flight. More would waste money under `-x`.
_WINDOW_PER_CALL = 2


class Controller:
    """`start` and `finish` belong to the main thread. The other methods are safe across threads."""

    def __init__(self, plan: Plan, to_answer: Sequence[str], to_judge: Sequence[str]) -> None:
        self._plan, settings = plan, plan.settings
        self._to_answer = to_answer
        # Only judging tells which round's answer is the best.
        self.to_judge = dict.fromkeys(to_answer if settings.repair else to_judge)
        self._secrets = Secrets.of_run(settings)
        self._cache = BlankingCache(plan.resources.cache, self._secrets)
        self._budget = Budget(settings)
        self._answers = Answers(plan.model, settings, self._budget)
        self._calls = CallLoop(to_answer, self._ask, settings.concurrency, _WINDOW_PER_CALL * settings.concurrency)
        self._schedule = Schedule(plan.items, self.to_judge, self._calls, has_baselines=plan.benchmark.has_baselines)
        self._quorum = repair.Quorum(len(self.to_judge), settings.min_valid)
        self._streak = Streak(len({plan.items[name].entry.repository_key for name in self.to_judge}))
        self._tally = Tally(len(self.to_judge), plan.benchmark, settings)
        self._blobs: dict[str, Callable[[], bytes]] = {}
        #: Of each item that is being repaired: its rounds so far, and what it is asked next.
        self._repairs: dict[str, tuple[list[Round], repair.NextRound]] = {}
        self._responses: dict[str, Responses] = {}
        self._files: dict[str, ResultFiles] = {}
        self._opened = ExitStack()
        self.results = SpooledDict[str, Result]()

    def start(self) -> None:
        """Make ready all that the items need. Only then do model calls begin."""
        with ExitStack() as opened:
            opened.callback(self._plan.close)
            self._prepare(opened)
            self._opened = opened.pop_all()
        self._tally.start()
        self._calls.start()

    def status(self) -> str:
        """The rates so far and the time left, about once a minute. Otherwise it is empty."""
        return self._tally.line(self._budget.spent)

    def serve(self, worker: str, request: str) -> bytes:
        """Reply to one of the three `messages`."""
        message = messages.REQUEST.validate_json(request)
        reply: messages.Reply | None = None
        try:
            for entry in message.cache_entries:
                self._cache.put(*entry)
            match message:
                case messages.NextJob():
                    reply = self._next_job(worker, message)
                case messages.TakeVerdict():
                    self._take_verdict(worker, message)
                case messages.GetBlob():
                    reply = self._blob(message)
        except (BudgetSpent, Halted) as error:
            reply = messages.Stopped(by_budget=isinstance(error, BudgetSpent))
        except Exception as error:
            # The disk is full, or the fault is our own. Either way, later results could be lost.
            self.halt(str(error) if isinstance(error, StorageError) else verdict_of_error(error).reason)
            reply = messages.Stopped()
        return messages.REPLY.dump_json(reply)

    def record_fault(self, name: str, verdict: Verdict, scope: Scope = "task", answer: Answer | None = None) -> None:
        if verdict.reason.startswith(UNRUNNABLE):
            reason = self._plan.repositories.explained(self._plan.task_of(name), verdict.reason)
            verdict = verdict.model_copy(update={"reason": reason})
        rounds = self._rounds(name)
        self._end(
            name, Result(rounds[0].answer if rounds else answer, self._secrets.in_verdict(verdict), rounds), scope
        )

    def forget(self, worker: str) -> None:
        self._schedule.release(worker)
        self._calls.forget(worker)

    def halt(self, reason: str | None = None) -> None:
        self._calls.halt(reason)

    def finish(self, grace: float) -> Totals:
        """Calls in flight get `grace` seconds to arrive and be saved."""
        self._calls.halt(grace=grace)
        reason, plan = self._calls.stop_reason, self._plan
        try:
            self._opened.close()
        except StorageError as error:
            reason = f"{error}. The results are safe in the journal beside them; the next run merges it."
        totals = totals_of([plan.items[name] for name in self.to_judge], self.results, plan.settings, plan.benchmark)
        folders = [each.summary.parent for each in self._files.values() if each.summary.exists()]
        return replace(totals, spent=self._budget.spent, reuse=self._answers.reuse, folders=folders, stop_reason=reason)

    def _prepare(self, opened: ExitStack) -> None:
        plan = self._plan
        entries = self._entries(self._to_answer)
        for task in map(plan.task, entries):
            plan.model.check(task)
            plan.repositories.digest(task)
        languages = sorted({entry.language for entry in entries})
        prompts = {name: plan.prompts(each for each in entries if each.language == name) for name in languages}
        uninstalled = plan.prepare(self._entries(self.to_judge))
        for repository, cause in uninstalled.items():
            self._schedule.faults[repository] = unrunnable(repository.partition("/")[2], cause)
        for language in languages:
            self._files[language] = plan.result_files(language)
            opened.callback(self._files[language].close)
            if prompts[language]:
                self._responses[language] = plan.responses(language, prompts[language])
                opened.callback(self._responses[language].close)
        leave_note(plan)
        # A cache that cannot be written should stop the run before it pays for an answer, not after.
        self._cache.put("probes", "probe", "")
        asked = (plan.items[name] for name in self._to_answer)
        questions = (self._question(each) for each in asked if each.entry.repository_key not in uninstalled)
        if expected := forecast(plan.model, questions if self._responses else (), self._stored, plan.settings):
            plan.resources.progress(expected)

    def _question(self, item: Item) -> Question:
        """That of the first round, without its task."""
        language, task_id = item.entry.language, item.entry.task_id
        return Question(language, task_id, item.sample, self._responses[language].prompt(task_id), None)

    def _stored(self, question: Question) -> Answer | None:
        file = self._responses[question.language].files[0] if self._plan.settings.cache else None
        return self._answers.stored(question, file)

    def _entries(self, names: Iterable[str]) -> list[Entry]:
        """Each task once, however many of its samples are named."""
        entries = (self._plan.items[name].entry for name in names)
        return list({(entry.language, entry.task_id): entry for entry in entries}.values())

    def _next_job(self, worker: str, message: messages.NextJob) -> messages.Job | messages.Done:
        name, task = message.item, self._plan.task_of(message.item)
        if message.wants == "task":
            return messages.Done(task=task)
        if name not in self._calls:
            fault = HarnessError(f"name the fixture `{message.wants}` as an argument, so that the model is asked")
            return messages.Done(task=task, verdict=verdict_of_error(fault))
        if message.wants == "answer" and not self._plan.settings.repair:
            self._calls.want(name, worker)
            try:
                return messages.Done(task=task, answer=self._calls.take(name))
            except XRepoTestError as error:
                # The item of a test that also wants the verdict must count as a harness error.
                if name not in self.to_judge:
                    return messages.Done(task=task, verdict=verdict_of_error(error))
        while claim := self._schedule.claim(name, worker):
            if job := self._job(claim.item, claim.probes):
                return job
        if name not in self.results:
            raise BudgetSpent
        result = self.results[name]
        return messages.Done(task=task, answer=result.answer, verdict=result.verdict)

    def _job(self, name: str, probes: Sequence[str]) -> messages.Job | None:
        """None if the item has ended instead, since there is no answer to judge."""
        item = self._plan.items[name]
        if probes:
            return messages.Job(tasks=list(map(self._job_task, probes)))
        if fault := self._schedule.faults[item.entry.repository_key]:
            self.record_fault(name, verdict_of_error(HarnessError(fault), item.entry.repository), "repository")
            return None
        try:
            return messages.Job(tasks=[self._job_task(name)], answer=self._calls.take(name))
        except XRepoTestError as error:
            self.record_fault(name, verdict_of_error(error), scope_of(error))
        except BudgetSpent:
            self._end(name, None)
        return None

    def _job_task(self, name: str) -> messages.JobTask:
        task, repositories = self._plan.task_of(name), self._plan.repositories
        attachments = {each: digest(task.language, task.task_id, each) for each in task.attachments}
        self._blobs |= {key: partial(repositories.attachment, task, each) for each, key in attachments.items()}
        self._blobs.setdefault(repositories.digest(task), partial(repositories.archive, task))
        return messages.JobTask(task=task, repository=repositories.digest(task), attachments=attachments)

    def _blob(self, message: messages.GetBlob) -> messages.Blob:
        if message.cached_as:
            kept = self._cache.get(message.cached_as, message.digest)
            return messages.Blob(content=None if kept is None else kept.encode())
        try:
            return messages.Blob(content=self._blobs[message.digest]())
        except HarnessError as error:
            return messages.Blob(fault=encodable(str(error)))

    def _take_verdict(self, worker: str, message: messages.TakeVerdict) -> None:
        (name, probes), verdict = self._schedule.claims[worker], message.verdict
        failed = verdict.outcome is Outcome.HARNESS_ERROR
        if probes and (verdict.unrunnable or not failed):
            self._schedule.faults[self._plan.items[name].entry.repository_key] = verdict.reason if failed else ""
        elif failed:
            self.record_fault(name, verdict, message.scope, None if probes else self._calls.take(name))
        else:
            self._end_round(name, Round(self._calls.take(name), self._secrets.in_verdict(verdict)))
        self._schedule.release(worker)

    def _end_round(self, name: str, latest: Round) -> None:
        plan, settings, rounds = self._plan, self._plan.settings, [*self._rounds(name), latest]
        if not settings.repair:
            return self._end(name, Result(latest.answer, latest.verdict))
        task, following = plan.task_of(name), None
        if len(rounds) <= settings.repair:
            first, language = self._responses[task.language].prompt(task.task_id), plan.registry.language(task.language)
            following = repair.next_round(
                task, language, first, rounds, len(rounds) + 1, plan.benchmark, settings.gates
            )
        if following is None:
            return self._end(name, best_of(rounds, plan.benchmark, settings.gates))
        self._repairs[name] = rounds, following
        self._schedule.hold(name)
        return self._go_on(self._quorum.fell_short(name, len(rounds)))

    def _end(self, name: str, result: Result | None, scope: Scope = "task") -> None:
        """An item that the budget cut short ends without a result."""
        plan, item, number = self._plan, self._plan.items[name], len(self._rounds(name)) + 1
        if result:
            try:
                self._files[item.entry.language].save(plan.task_of(name), item.sample, result)
            except StorageError as error:
                self.halt(str(error))
            self.results[name] = result
            self._tally.add(result.verdict)
            if hopeless := self._streak.add(item.entry.repository_key, result.verdict, scope):
                self.halt(hopeless)
        self._repairs.pop(name, None)
        self._schedule.end(name)
        if plan.settings.repair:
            is_good = result is not None and plan.benchmark.feedback(result.verdict, plan.settings.gates) is None
            self._go_on(self._quorum.ended(number, is_good=is_good))

    def _go_on(self, decided: dict[str, bool]) -> None:
        for name, gets_another_round in decided.items():
            if gets_another_round:
                self._schedule.ask_again(name)
            else:
                self._end(name, best_of(self._rounds(name), self._plan.benchmark, self._plan.settings.gates))

    def _rounds(self, name: str) -> tuple[Round, ...]:
        return tuple(self._repairs[name][0]) if name in self._repairs else ()

    def _ask(self, name: str) -> Answer:
        plan, item, task = self._plan, self._plan.items[name], self._plan.task_of(name)
        if fault := self._schedule.faults.get(item.entry.repository_key):
            raise HarnessError(fault)
        if (responses := self._responses.get(task.language)) is None:
            return self._answers.get(
                Question(task.language, task.task_id, item.sample, Prompt(system="", user=""), task), None
            )
        following = self._repairs[name][1] if name in self._repairs else None
        question = self._question(item)._replace(task=task, repair=following)
        file = responses.files[following.number - 1 if following else 0]
        return self._answers.get(question, file, from_file=bool(plan.model.cacheable and plan.settings.cache))
