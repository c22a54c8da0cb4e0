"""Judges the items that it is given, with tasks and answers from the controller."""

import traceback
from collections.abc import Callable

from pytest_xrepotest.errors import EndpointError, HarnessError, RecordedFailure, SandboxError, Unrunnable, UsageError
from pytest_xrepotest.judge import Judge
from pytest_xrepotest.judge.causes import unrunnable
from pytest_xrepotest.records import Answer, Outcome, Task, Verdict
from pytest_xrepotest.registry import Registry
from pytest_xrepotest.run.answers import BudgetSpent
from pytest_xrepotest.run.desk import DeskClient
from pytest_xrepotest.run.ledger import Reach
from pytest_xrepotest.run.lookahead import Halted
from pytest_xrepotest.sandbox.providers import Provider
from pytest_xrepotest.settings import Judging


class Worker:
    def __init__(
        self, desk: DeskClient, settings: Judging, registry: Registry, provider: Callable[[], Provider]
    ) -> None:
        self._desk = desk
        self._make_examiner: Callable[[], Judge] = lambda: Judge(settings, registry, provider(), desk, desk)
        self._examiner: Judge | None = None
        self._closed = False

    def task(self, name: str) -> Task:
        return self._desk.task(name)

    def answer(self, name: str, *, to_be_judged: bool) -> Answer:
        try:
            return self._desk.answer(name)
        except HarnessError as error:
            if to_be_judged and self._desk.claim(name):
                self._record_fault(name, error)
            raise

    def verdict(self, name: str, task: Task) -> tuple[Answer | None, Verdict]:
        """The best round's. A fault of ours comes back as the outcome `harness_error`."""
        while isinstance(turn := self._desk.turn(name), str):
            self._judge_round(turn, task if turn == name else None)
        return turn

    def close(self) -> None:
        """From another thread, this also ends the test that is running."""
        self._closed = True
        if self._examiner:
            self._examiner.close()

    def _judge_round(self, name: str, task: Task | None) -> None:
        try:
            task = task or self._desk.task(name)
            if fault := self._repository_fault(name, task):
                self._record_fault(name, HarnessError(fault), task.repository)
            else:
                answer = self._desk.answer(name)
                self._desk.submit(name, self._examining().judge(task, answer))
        except BudgetSpent:
            # The item's own turn says so.
            return
        except Halted:
            raise
        except Exception as error:
            if self._closed:
                raise Halted from error
            if self._desk.claim(name):
                self._record_fault(name, error)

    def _examining(self) -> Judge:
        self._examiner = self._examiner or self._make_examiner()
        if self._closed:
            raise Halted
        return self._examiner

    def _repository_fault(self, name: str, task: Task) -> str:
        """One control test a repository, on whichever worker gets there first."""
        claimed = self._desk.claim_repository(name)
        if isinstance(claimed, str):
            return claimed
        fault = None
        try:
            for probe in claimed:
                try:
                    self._examining().control(self._desk.task(probe))
                    return (fault := "")
                except HarnessError as error:
                    if error.transient or self._closed:
                        raise
                    cause = str(error)
            return (fault := unrunnable(task.repository, cause))
        finally:
            self._desk.record_repository(name, fault)

    def _record_fault(self, name: str, error: Exception, unrunnable: str | None = None) -> None:
        expected = isinstance(error, HarnessError | UsageError)
        message = str(error) if expected else f"{error!r}\n{''.join(traceback.format_exception(error))}"
        reason, _, rest = message.partition("\n")
        verdict = Verdict(outcome=Outcome.HARNESS_ERROR, reason=reason, log=rest, unrunnable=unrunnable)
        self._desk.record(name, verdict, _reach_of(error))


def _reach_of(error: Exception) -> Reach:
    if isinstance(error, RecordedFailure | Unrunnable):
        return "task"
    return "run" if isinstance(error, EndpointError | SandboxError | UsageError) else "repository"
