"""The `unit` benchmark: write a unit test for one function."""

from collections.abc import Mapping, Sequence

from pytest_xrepotest.benchmarks.unit import feedback, judging, metrics, repair
from pytest_xrepotest.benchmarks.unit.extraction import extract_test
from pytest_xrepotest.environments.pool import Environment
from pytest_xrepotest.prompts.rendering import standard_prompt
from pytest_xrepotest.protocols import Cache, Language
from pytest_xrepotest.records import Advice, Answer, Outcome, Prompt, Task, Verdict
from pytest_xrepotest.settings import Gates, Judging

#: Real replies stay under a fiftieth of this.
MOST_REPLY_CHARACTERS = 2_000_000

_WHY_NO_CODE = {
    "truncated": "the reply reached the token limit before any test",
    "refused": "the model or a content filter refused",
    "context_exceeded": "the prompt is longer than the model's context",
    "missing": "there is no answer for this task",
    "out_of_time": "the agent ran out of time before it wrote a test",
    "out_of_turns": "the agent ran out of turns before it wrote a test",
    None: "the reply holds no code",
}


class UnitBenchmark:
    def __init__(self, settings: Judging) -> None:
        self._settings = settings

    def prompt(self, task: Task, language: Language) -> Prompt:
        return standard_prompt(task, language)

    def submission(self, task: Task, answer: Answer, language: Language) -> str | Verdict:
        if len(answer.text) > MOST_REPLY_CHARACTERS:
            return Verdict(outcome=Outcome.NO_CODE, reason=f"the reply has over {MOST_REPLY_CHARACTERS:,} characters")
        code = extract_test(answer, task, language)
        return code or Verdict(outcome=Outcome.NO_CODE, reason=_WHY_NO_CODE[answer.limit])

    def judge(
        self, task: Task, submission: str, language: Language, environment: Environment, cache: Cache, scope: str
    ) -> Verdict:
        return judging.Trial(self._settings, task, submission, language, environment).verdict(cache, scope)

    def control(self, task: Task, language: Language, environment: Environment) -> Verdict:
        return judging.Trial(self._settings, task, "", language, environment).control()

    def feedback(self, verdict: Verdict, gates: Gates) -> str | None:
        return feedback.shortfall(verdict, gates)

    def advice(self, task: Task, language: Language, verdict: Verdict, gates: Gates) -> Advice | None:
        return repair.advice(task, language, verdict, gates)

    def rank(self, verdict: Verdict, gates: Gates) -> tuple[float, ...]:
        return repair.rank(verdict, gates)

    def metrics(self, verdicts: Sequence[Sequence[Verdict]], samples: int) -> Mapping[str, float | None]:
        return metrics.rates(verdicts, samples, self._settings)
