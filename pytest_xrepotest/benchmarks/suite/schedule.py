"""Runs a suite on a tool several times and on each of its mutants, in parallel, keeping each run as it ends."""

import random
import threading
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack
from functools import partial

from pytest_xrepotest.benchmarks.suite.runner import Run, SuiteRunner
from pytest_xrepotest.benchmarks.suite.scoring import validity_of
from pytest_xrepotest.errors import HarnessError
from pytest_xrepotest.parallel import in_parallel
from pytest_xrepotest.protocols import Cache
from pytest_xrepotest.store.digests import digest

#: A number for a run on the tool itself, or a mutant's id.
Subject = int | str
NOT_RUN = Run(errors={"": ("not_run", "no test is valid, so none could kill it")})


def order_of(trials: int, mutants: Sequence[str]) -> list[Subject]:
    """Spread the trials among the mutants, so that they run under the same load, at places that no suite knows."""
    chance = random.SystemRandom()
    shuffled, order = chance.sample(mutants, len(mutants)), list[Subject]()
    for trial in range(trials):
        stretch: list[Subject] = [*shuffled[trial::trials]]
        stretch.insert(chance.randrange(len(stretch) + 1), trial)
        order += stretch
    return order


class Schedule:
    def __init__(
        self,
        open_runner: Callable[[], AbstractContextManager[SuiteRunner]],
        run_on: Callable[[SuiteRunner, Subject], Run],
        cache: Cache,
        key: str,
    ) -> None:
        """`key` stands for all that a run depends on besides its subject."""
        self._open_runner, self._run_on, self._cache, self._key = open_runner, run_on, cache, key
        self._lock = threading.Lock()
        self._idle: list[SuiteRunner] = []
        self._opened: ExitStack | None = ExitStack()

    def runs(self, trials: int, mutants: Sequence[str], workers: int) -> tuple[list[Run], dict[str, Run]]:
        """Return the trials, and the run on each mutant. This can be called only once."""
        try:
            if failed := self._failed_probes(trials):
                return failed, dict.fromkeys(mutants, NOT_RUN)
            order = order_of(trials, mutants)
            runs = dict(zip(order, in_parallel((partial(self._run, each) for each in order), workers), strict=True))
            return [runs[trial] for trial in range(trials)], {mutant: runs[mutant] for mutant in mutants}
        finally:
            with self._lock:
                opened, self._opened = self._opened, None
            if opened:
                opened.close()

    def repeat(self, number: int, subjects: Sequence[Subject], workers: int) -> list[Run]:
        """One more round of runs, in a random order.

        Each has a new container, since a suite can keep notes even in the kernel's counts of processes and inodes.
        """

        def alone(subject: Subject) -> Run:
            with self._open_runner() as suite_runner:
                return self._run_on(suite_runner, subject)

        places = random.SystemRandom().sample(range(len(subjects)), len(subjects))
        calls = (partial(self._kept, (number, at, subjects[at]), partial(alone, subjects[at])) for at in places)
        runs = dict(zip(places, in_parallel(calls, workers), strict=True))
        return [runs[at] for at in sorted(runs)]

    def _failed_probes(self, trials: int) -> list[Run]:
        """Notice a broken suite early. A probe that passes is no trial, since a suite can know that it runs first."""
        probes = []
        for number in range(trials):
            probes.append(self._run(-1 - number))
            if validity_of(probes[-1:]).valid:
                return []
        return probes

    def _run(self, subject: Subject) -> Run:
        def in_turn() -> Run:
            suite_runner = self._runner()
            run = self._run_on(suite_runner, subject)
            self._idle.append(suite_runner)
            return run

        return self._kept(subject, in_turn)

    def _kept(self, name: object, make: Callable[[], Run]) -> Run:
        key = digest(self._key, name)
        if kept := self._cache.get("runs", key):
            return Run.model_validate_json(kept)
        run = make()
        self._cache.put("runs", key, run.model_dump_json())
        return run

    def _runner(self) -> SuiteRunner:
        with self._lock:
            if self._opened is None:
                raise HarnessError("the schedule has ended")
            return self._idle.pop() if self._idle else self._opened.enter_context(self._open_runner())
