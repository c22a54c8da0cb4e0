"""The side of the plugin that runs items: an xdist worker, or the only process."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager

import pytest

from pytest_xrepotest.benchmarks import benchmark_for
from pytest_xrepotest.errors import HarnessError
from pytest_xrepotest.plugin.fixtures import ITEM_FIXTURE
from pytest_xrepotest.records import Answer, Outcome, Task, Verdict, printable
from pytest_xrepotest.run.answers import BudgetSpent
from pytest_xrepotest.run.lookahead import Halted
from pytest_xrepotest.run.worker import Worker
from pytest_xrepotest.settings import Gates, Judging

#: The items that need an answer, those that need a verdict, and the item behind each node id.
Selection = tuple[list[str], list[str], dict[str, str]]
STOPPED = "xrepotest stopped the run"


class JudgingPlugin:
    def __init__(
        self,
        item_names: Sequence[str],
        worker: Worker,
        settings: Judging,
        gates: Gates,
        announce: Callable[[Selection], None],
        *,
        repairs: bool = False,
    ) -> None:
        self._repairs = repairs
        self.item_names = item_names
        self._worker = worker
        self._benchmark = benchmark_for(settings)
        self._gates = gates
        self._announce = announce
        self._to_judge: set[str] = set()

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self._session = session
        to_answer: list[str] = []
        to_judge: dict[str, str] = {}
        for item, name in _items_of_tasks(session):
            wants_verdict = "verdict" in item.fixturenames
            if wants_verdict or "answer" in item.fixturenames:
                to_answer.append(name)
                # Only judging tells which round's answer is the best.
                if wants_verdict or self._repairs:
                    to_judge[item.nodeid] = name
        self._to_judge = set(to_judge.values())
        self._announce((list(dict.fromkeys(to_answer)), list(dict.fromkeys(to_judge.values())), to_judge))

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self) -> None:
        self._worker.close()

    def task(self, name: str) -> Task:
        with self._as_pytest_outcomes():
            return self._worker.task(name)

    def answer(self, name: str) -> Answer:
        with self._as_pytest_outcomes():
            if self._repairs:
                return self._judged(name, self._worker.task(name))[0]
            return self._worker.answer(name, to_be_judged=name in self._to_judge)

    def verdict(self, name: str, node: pytest.Item) -> Verdict:
        task = self.task(name)
        node.user_properties += [("language", task.language), ("task_id", printable(str(task.task_id)))]
        with self._as_pytest_outcomes(node):
            answer, verdict = self._judged(name, task)
        node.user_properties += _properties(answer, verdict, self._benchmark.measures(verdict))
        node.user_properties += [("best_round", answer.round)] * self._repairs
        if verdict.outcome is Outcome.NO_OWN_TEST:
            pytest.skip(f"{verdict.outcome}: {verdict.reason}")
        return verdict

    def shortfall(self, verdict: Verdict) -> str | None:
        return self._benchmark.feedback(verdict, self._gates)

    def _judged(self, name: str, task: Task) -> tuple[Answer, Verdict]:
        answer, verdict = self._worker.verdict(name, task)
        if answer is None or verdict.outcome is Outcome.HARNESS_ERROR:
            raise HarnessError(f"{verdict.reason}\n{verdict.log}".strip())
        return answer, verdict

    @contextmanager
    def _as_pytest_outcomes(self, node: pytest.Item | None = None) -> Iterator[None]:
        """A failure inside a fixture is what pytest calls an error, which keeps it apart from the model's."""
        try:
            yield
        except Halted:
            self._session.shouldstop = self._session.shouldstop or STOPPED
            raise pytest.skip.Exception("not judged: the run stopped") from None
        except BudgetSpent:
            raise pytest.skip.Exception("not judged: the budget is spent") from None
        except HarnessError as error:
            message = printable(str(error))
            if node:
                node.user_properties += [("outcome", Outcome.HARNESS_ERROR.value), ("reason", message.split("\n")[0])]
            raise pytest.fail.Exception(f"{Outcome.HARNESS_ERROR}: {message}", pytrace=False) from None


def _items_of_tasks(session: pytest.Session) -> Iterator[tuple[pytest.Function, str]]:
    for item in session.items:
        if isinstance(item, pytest.Function) and hasattr(item, "callspec") and ITEM_FIXTURE in item.callspec.params:
            yield item, str(item.callspec.params[ITEM_FIXTURE])


def _properties(answer: Answer, verdict: Verdict, measures: Mapping[str, object]) -> list[tuple[str, object]]:
    values = {
        "outcome": verdict.outcome.value,
        "reason": verdict.reason or None,
        **measures,
        "mutants_as_feedback": answer.saw_mutants or None,
        "answer_limit": answer.limit,
        **answer.usage.model_dump(exclude={"reported_cost", "unreported"}),
    }
    return [(name, value) for name, value in values.items() if value is not None]
