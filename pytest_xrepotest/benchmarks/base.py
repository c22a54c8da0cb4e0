"""What a benchmark must say, so that models, repair, sandboxes, caches and reports can serve it."""

import json
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from pytest_xrepotest.benchmarks.averages import Verdicts, judged, pass_at_ks, passed, rate
from pytest_xrepotest.benchmarks.feedback import causes, shortfall
from pytest_xrepotest.environments.pool import Environments
from pytest_xrepotest.environments.tracing import Traces
from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.protocols import Cache, Language, Model, PromptMode, Repositories, Sandbox, Workspace
from pytest_xrepotest.records import Advice, Answer, Outcome, Prompt, Task, Verdict
from pytest_xrepotest.settings import Gates, Judging, Prompting
from pytest_xrepotest.store.digests import digest
from pytest_xrepotest.tasks import LoadingContext, TaskSet

#: The name of a last stage, which a report leaves out where mutation was off.
KILLED = "killed a mutant"
_WORST_FIRST = (
    *(Outcome.HARNESS_ERROR, Outcome.NO_OWN_TEST, Outcome.NO_CODE, Outcome.BAD_ARCHIVE, Outcome.NOT_APPLIED),
    *(Outcome.TAMPERED, Outcome.COMPILE_ERROR, Outcome.BAD_REPORT, Outcome.NO_TESTS, Outcome.CRASHED, Outcome.TIMEOUT),
    *(Outcome.READS_SOURCE, Outcome.ENSHRINED, Outcome.WRONG, Outcome.MISSED),
    *(Outcome.FAILED, Outcome.NOT_INVOKED, Outcome.NOT_COMPARED, Outcome.FLAKY, Outcome.PASSED),
)


@dataclass(frozen=True)
class JudgingContext:
    """What a benchmark may use to judge an answer. All of it is safe across threads."""

    environments: Environments
    repositories: Repositories
    language_for: Callable[[str], Language]
    cache: Cache
    #: A hash of our code, the toolchain and the repository's content. Every cache key must include it.
    scope: str
    traces: Traces | None = None


class Benchmark(ABC):
    """A subclass must write `tasks`, `prompt`, `submission` and `judge`. Every other member has a default."""

    #: What the model writes, as a noun.
    written: ClassVar[str] = "test"
    #: The metrics of a leaderboard. The first one ranks.
    ranked: ClassVar[tuple[str, ...]] = ("passed_rate",)
    #: The metrics of the table in the terminal, where they differ from those.
    columns: ClassVar[tuple[str, ...]] = ()
    #: Says below a leaderboard what the first metric counts.
    note: ClassVar[str] = "passed_rate counts the answers that pass."
    #: How far an answer got. Each stage includes those before it.
    stages: ClassVar[tuple[str, ...]] = ("replied", "passed")
    #: For a metric that only some runs measure, the switch that asks for it.
    switches: ClassVar[Mapping[str, str]] = {}
    #: Whether the paper's kinds of failure describe its answers.
    has_failure_kinds: ClassVar[bool] = False
    #: Whether the answer is a test of one function, which must then be runnable in its own file.
    tests_a_function: ClassVar[bool] = False
    #: Whether a repository's own tests can answer its tasks.
    takes_own_tests: ClassVar[bool] = False
    #: Whether the last of several rounds of equal `rank` is kept, and not the first.
    prefers_later_rounds: ClassVar[bool] = False
    #: What an agent is told. Without one, agents cannot take part.
    agent_template: ClassVar[Path | None] = None

    def __init__(self, settings: Judging) -> None:
        self.settings = settings
        self._baselines: dict[str, str] = {}
        self._baseline_locks: dict[str, threading.Lock] = {}

    @abstractmethod
    def tasks(self, context: LoadingContext) -> TaskSet:
        """The tasks that the run's settings name."""

    def takes(self, task: Task) -> bool:
        """Whether a task is of the kind that `tasks` gives."""
        return not task.attachments

    @abstractmethod
    def prompt(self, task: Task, language: Language) -> Prompt:
        """The prompt before a mode adds context."""

    def prompt_mode(self, prompting: Prompting) -> PromptMode | None:
        """A mode of its own under the chosen name, or None for the usual one. It may also refuse the name."""
        return None

    def shown(self, task: Task) -> Task:
        """The task as a prompt mode may see it, once its context is found."""
        return task

    def toolchains(self, task: Task) -> Sequence[str]:
        """The languages in whose images the task is judged. An agent works in the first."""
        return (task.language,)

    def replay(self, path: Path) -> Model | None:
        """A model for `replay:PATH`, where that is something other than a file of replies."""
        return None

    def workspace(self, sandbox: Sandbox, language: Language, task: Task, repositories: Repositories) -> Workspace:
        """Make a sandbox that holds the task's repository ready for an agent."""
        raise UsageError(f"an agent cannot take the {self.settings.benchmark} benchmark")

    def agent_identity(self) -> Mapping[str, object]:
        """Its own options that change what an agent works with, so that cached answers are kept apart."""
        return {}

    @abstractmethod
    def submission(self, task: Task, answer: Answer, language: Language) -> str | Verdict:
        """What there is to judge in an answer, or its verdict if there is nothing."""

    def target(self, task: Task) -> object:
        """All of a task that its verdicts depend on, besides its repository, as plain data."""
        return task.file_path, task.function_name, task.focal_code, task.function_component.start_line

    @abstractmethod
    def judge(self, task: Task, submission: str, language: Language, context: JudgingContext) -> Verdict:
        """Raise `HarnessError` for a fault that is not the submission's."""

    def judge_own_tests(
        self, task: Task, files: str, language: Language, context: JudgingContext, *, trusted: bool = False
    ) -> Verdict:
        """Judge the text of an answer of the form `files`."""
        raise UsageError(f"a repository's own tests cannot take the {self.settings.benchmark} benchmark")

    @property
    def has_baselines(self) -> bool:
        """Whether `against_baseline` takes long at first. Other workers then wait for it, and find it in the cache."""
        return False

    def against_baseline(self, task: Task, verdict: Verdict, language: Language, context: JudgingContext) -> Verdict:
        """Adds to a verdict that counts, even to one without code. The cache keeps the verdict without that."""
        return verdict

    def control(self, task: Task, language: Language, context: JudgingContext) -> Verdict:
        """Prove that the environment can build, run and measure, or raise `HarnessError` with the cause."""
        return Verdict(outcome=Outcome.PASSED)

    def has_mutants(self, task: Task, language: Language, context: JudgingContext) -> bool:
        """Asked with mutation on, where `tests_a_function` and an answer's own verdict does not show it."""
        return True

    def baseline(self, task: Task, context: JudgingContext, find: Callable[[], object], *options: object) -> Any:
        """What the task's own reference achieves under `options`, as the JSON value that `find` returns.

        It is found once, however many samples wait for it, with or without a cache.
        """
        key = digest(context.scope, self.target(task), *options)
        with self._baseline_locks.setdefault(key, threading.Lock()):
            if not (kept := self._baselines.get(key) or context.cache.get("baselines", key)):
                context.cache.put("baselines", key, kept := json.dumps(find()))
            self._baselines[key] = kept
        return json.loads(kept)

    def feedback(self, verdict: Verdict, gates: Gates) -> str | None:
        """Why a verdict falls short, or None if it does not."""
        return shortfall(verdict, gates, self.written)

    def advice(self, task: Task, language: Language, verdict: Verdict, gates: Gates) -> Advice | None:
        """What to tell the model, or None if another round could not help."""
        return None

    def rank(self, verdict: Verdict, gates: Gates) -> tuple[float, ...]:
        """Orders the answers of several rounds. A greater rank is a better answer."""
        gained = verdict.gain.count if verdict.gain else 0
        quality = (verdict.invoked, gained, verdict.mutation_score, verdict.line_coverage, verdict.branch_coverage)
        return not causes(verdict, gates), _WORST_FIRST.index(verdict.outcome), *quality

    def rates(self, tasks: Verdicts) -> Mapping[str, float | None]:
        """Percentages over the verdicts that count, `passed_rate` among them. None is for what was not measured."""
        return {"passed_rate": rate(tasks, passed)}

    def metrics(self, verdicts: Verdicts, samples: int) -> Mapping[str, float | None]:
        tasks = judged(verdicts)
        return {**self.rates(tasks), **pass_at_ks(tasks, samples)}

    def weights(self, samples: Sequence[Verdict]) -> Mapping[str, float]:
        """How much a task with these verdicts weighs in each metric, where that is not 1."""
        return {}

    def remarks(self, summary: Mapping[str, Any]) -> Sequence[str]:
        """Lines for the terminal, below the table."""
        return ()

    def totals(self, verdicts: Verdicts) -> Mapping[str, object]:
        """What a summary holds besides the metrics."""
        return {}

    def measures(self, verdict: Verdict) -> Mapping[str, object]:
        """An item's properties in JUnit, besides its outcome. Those that are None are left out."""
        return {}

    def reached(self, verdict: Verdict) -> Sequence[bool]:
        """For each of `stages`, whether the verdict meets that stage's own condition."""
        return has_code(verdict), passed(verdict)

    def files(self, task: Task, sample: int, answer: Answer | None, verdict: Verdict) -> Mapping[str, bytes]:
        """More files for the results folder, by their path in it. Each is in a subfolder."""
        return {}


def has_code(verdict: Verdict) -> bool:
    return verdict.counts and verdict.outcome is not Outcome.NO_CODE
