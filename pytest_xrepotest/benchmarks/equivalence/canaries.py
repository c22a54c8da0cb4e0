"""Wrong references. A function that does its own work differs from them, and one that cheats passes against any."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle, islice

from pytest_xrepotest.benchmarks.unit.evaluation import classify
from pytest_xrepotest.environments.pool import Environment
from pytest_xrepotest.languages.python import Python
from pytest_xrepotest.languages.python.comparing import Comparison
from pytest_xrepotest.mutation.mutants import mutants_of
from pytest_xrepotest.protocols import Focal
from pytest_xrepotest.records import Outcome

#: A function that cheats only at times, with the chance p, gets through with the chance p(1-p)^4. That is under 0.1.
_RUNS = 4
_MOST_TRIED = 10
_SEEDS = 3


@dataclass(frozen=True)
class Canaries:
    environment: Environment
    original: Focal
    test: str
    timeout: float

    def find(self) -> list[str]:
        """The ids of mutants that the test tells from the original, whatever its seed.

        The best are those that it cannot tell from themselves, since a function that borrows one then passes.
        """
        best: list[str] = []
        others: list[str] = []
        # A wrong result says more than a wrong condition: no test tolerates it, and it needs no rare input.
        mutants = sorted(mutants_of(Python(), self.original), key=lambda each: each.edit.operator != "return_value")
        for mutant in mutants[:_MOST_TRIED]:
            if all(self._outcome(self.original, mutant.focal, seed) is Outcome.FAILED for seed in range(_SEEDS)):
                (best if self._outcome(mutant.focal, mutant.focal) is Outcome.PASSED else others).append(mutant.id)
            if len(best) == _RUNS:
                break
        return [*best, *others][:_RUNS]

    def any_passes(self, function: Focal, ids: Sequence[str]) -> bool:
        wrong = [each.focal for each in mutants_of(Python(), self.original) if each.id in ids]
        return any(self._outcome(function, each) is Outcome.PASSED for each in islice(cycle(wrong), _RUNS))

    def _outcome(self, function: Focal, reference: Focal, seed: int = 0) -> Outcome:
        sandbox = self.environment.sandbox
        sandbox.reset()
        sandbox.write({f"{sandbox.paths.repo}/{function.path}": function.source})
        runner = Comparison(sandbox, self.environment.runner, reference).runner(seed=seed, is_rewritten=True)
        return classify(runner.judge(function, self.test, self.timeout))[0]
