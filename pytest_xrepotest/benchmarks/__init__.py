"""What is asked of a model, and how its answer is judged."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from pytest_xrepotest.benchmarks.unit import UnitBenchmark
from pytest_xrepotest.environments.pool import Environment
from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.protocols import Cache, Language
from pytest_xrepotest.records import Advice, Answer, Prompt, Task, Verdict
from pytest_xrepotest.settings import Gates, Judging


class Benchmark(Protocol):
    def prompt(self, task: Task, language: Language) -> Prompt:
        """The prompt before a mode adds context."""

    def submission(self, task: Task, answer: Answer, language: Language) -> str | Verdict:
        """What there is to judge in an answer, or its verdict if there is nothing."""

    def judge(
        self, task: Task, submission: str, language: Language, environment: Environment, cache: Cache, scope: str
    ) -> Verdict:
        """`scope` names the toolchain and the repository's content, for the keys of what is cached."""

    def control(self, task: Task, language: Language, environment: Environment) -> Verdict:
        """Prove that the environment can build, run and measure, or raise `HarnessError` with the cause."""

    def feedback(self, verdict: Verdict, gates: Gates) -> str | None:
        """Why a verdict falls short, or None if it does not."""

    def advice(self, task: Task, language: Language, verdict: Verdict, gates: Gates) -> Advice | None:
        """What to tell the model, or None if another round could not help."""

    def rank(self, verdict: Verdict, gates: Gates) -> tuple[float, ...]:
        """The greater, the better."""

    def metrics(self, verdicts: Sequence[Sequence[Verdict]], samples: int) -> Mapping[str, float | None]:
        """Rates in percent over each task's samples. None stands for what was not measured."""


_BENCHMARKS = {"unit": UnitBenchmark}


def benchmark_for(judging: Judging) -> Benchmark:
    if judging.benchmark not in _BENCHMARKS:
        raise UsageError(f"unknown benchmark {judging.benchmark!r}; choose from {', '.join(_BENCHMARKS)}")
    return _BENCHMARKS[judging.benchmark](judging)
