"""The side of the plugin that runs items: an xdist worker, or the only process."""

from collections.abc import Callable
from typing import Literal

import pytest
from pydantic import BaseModel

from pytest_xrepotest.benchmarks.base import Benchmark
from pytest_xrepotest.errors import BudgetSpent, Halted
from pytest_xrepotest.plugin.fixtures import ITEM_FIXTURE
from pytest_xrepotest.records import Answer, Outcome, Task, Verdict
from pytest_xrepotest.results.rows import properties
from pytest_xrepotest.run.messages import Done
from pytest_xrepotest.run.worker import Worker
from pytest_xrepotest.settings import Gates, Judging

#: For each test that needs an answer: its node id, its item's name, and whether it needs the verdict too.
Collected = list[tuple[str, str, bool]]


class Setup(BaseModel):
    """What the controller tells each worker at its start."""

    module_id: str
    names: list[str]
    judging: Judging
    gates: Gates
    repair: int


class WorkingPlugin:
    def __init__(
        self, setup: Setup, worker: Worker, benchmark: Benchmark, announce: Callable[[Collected], object]
    ) -> None:
        self._setup, self._worker, self._benchmark, self._announce = setup, worker, benchmark, announce
        self.item_names = setup.names

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self._session = session
        self._announce(
            [
                (item.nodeid, str(item.callspec.params[ITEM_FIXTURE]), "verdict" in item.fixturenames)
                for item in session.items
                if isinstance(item, pytest.Function) and {"answer", "verdict"} & {*item.fixturenames}
                if hasattr(item, "callspec") and ITEM_FIXTURE in item.callspec.params
            ]
        )

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self) -> None:
        self._worker.close()

    def task(self, name: str) -> Task:
        return self._finish(name, "task").task

    def answer(self, name: str) -> Answer:
        return _answer_in(self._finish(name, "answer"))

    def verdict(self, name: str, node: pytest.Item) -> Verdict:
        done = self._finish(name, "verdict")
        assert done.verdict
        measures = self._benchmark.measures(done.verdict)
        node.user_properties += properties(done.task, done.answer, done.verdict, measures, bool(self._setup.repair))
        _answer_in(done)
        if done.verdict.outcome is Outcome.NO_OWN_TEST:
            pytest.skip(f"{done.verdict.outcome}: {done.verdict.reason}")
        return done.verdict

    def shortfall(self, verdict: Verdict) -> str | None:
        return self._benchmark.feedback(verdict, self._setup.gates)

    def _finish(self, name: str, wants: Literal["task", "answer", "verdict"]) -> Done:
        try:
            return self._worker.finish(name, wants)
        except Halted:
            self._session.shouldstop = self._session.shouldstop or "xrepotest stopped the run"
            raise pytest.skip.Exception("not judged: the run stopped") from None
        except BudgetSpent:
            raise pytest.skip.Exception("not judged: the budget is spent") from None


def _answer_in(done: Done) -> Answer:
    """A failure inside a fixture is what pytest calls an error, which keeps it apart from the model's."""
    if done.verdict and done.verdict.outcome is Outcome.HARNESS_ERROR:
        pytest.fail(f"{Outcome.HARNESS_ERROR}: {done.verdict.reason}\n{done.verdict.log}".strip(), pytrace=False)
    assert done.answer
    return done.answer
