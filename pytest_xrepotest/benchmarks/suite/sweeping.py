"""Runs a suite on a tool several times and on each of its mutants, in parallel, keeping each run as it ends."""

import random
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, ExitStack

from pytest_xrepotest.benchmarks.suite.running import Rig, Run
from pytest_xrepotest.benchmarks.suite.scoring import validity_of
from pytest_xrepotest.protocols import Cache
from pytest_xrepotest.store.digests import digest

#: A trial's number, or a mutant's id.
Turn = int | str
NOT_RUN = Run(errors={"": ("not_run", "no test is valid, so none could kill it")})


def order_of(trials: int, mutants: Sequence[str]) -> list[Turn]:
    """Each trial is in a stretch of its own, so that they meet the mutants' load, at a place that no suite knows."""
    chance = random.SystemRandom()
    shuffled, order = chance.sample(mutants, len(mutants)), list[Turn]()
    for trial in range(trials):
        stretch: list[Turn] = [*shuffled[trial::trials]]
        stretch.insert(chance.randrange(len(stretch) + 1), trial)
        order += stretch
    return order


class Sweep:
    def __init__(
        self,
        open_rig: Callable[[], AbstractContextManager[Rig]],
        run_turn: Callable[[Rig, Turn], Run],
        cache: Cache,
        key: str,
    ) -> None:
        """`key` stands for all that a run depends on besides its turn."""
        self._open_rig, self._run_turn, self._cache, self._key = open_rig, run_turn, cache, key
        self._lock = threading.Lock()
        self._done: dict[Turn, Run] = {}
        self._waiting: list[Turn] = []
        self._trials = range(0)

    def runs(self, trials: int, mutants: Sequence[str], workers: int) -> tuple[list[Run], dict[str, Run]]:
        self._trials, self._waiting = range(trials), order_of(trials, mutants)
        pool = ThreadPoolExecutor(workers)
        try:
            ended, _ = wait([pool.submit(self._work) for _ in range(workers)], return_when=FIRST_EXCEPTION)
            for worker in ended:
                worker.result()
        finally:
            with self._lock:
                self._waiting = []
            pool.shutdown(wait=False)
        is_hopeless = self._is_hopeless()
        by_mutant = {mutant: NOT_RUN if is_hopeless else self._done[mutant] for mutant in mutants}
        return [self._done[trial] for trial in self._trials], by_mutant

    def _work(self) -> None:
        with ExitStack() as opened:
            rig = None
            while (turn := self._next()) is not None:
                key = digest(self._key, turn)
                if kept := self._cache.get("runs", key):
                    run = Run.model_validate_json(kept)
                else:
                    rig = rig or opened.enter_context(self._open_rig())
                    run = self._run_turn(rig, turn)
                    self._cache.put("runs", key, run.model_dump_json())
                self._note(turn, run)

    def _next(self) -> Turn | None:
        with self._lock:
            return self._waiting.pop(0) if self._waiting else None

    def _note(self, turn: Turn, run: Run) -> None:
        """A suite that is broken or hangs is found out before it has run on every mutant."""
        with self._lock:
            self._done[turn] = run
            if "passed" not in run.statuses.values() and not self._has_passed_on_the_tool():
                self._waiting.sort(key=lambda each: isinstance(each, str))
            if isinstance(turn, int) and self._is_hopeless():
                self._waiting = []

    def _has_passed_on_the_tool(self) -> bool:
        return bool(validity_of([self._done[trial] for trial in self._trials if trial in self._done]).valid)

    def _is_hopeless(self) -> bool:
        return all(trial in self._done for trial in self._trials) and not self._has_passed_on_the_tool()
