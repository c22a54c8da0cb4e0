"""Repair: an answer that falls short goes back to the model, with what was wrong. It serves every benchmark."""

from collections.abc import Sequence
from dataclasses import dataclass

from pytest_xrepotest.benchmarks.base import Benchmark
from pytest_xrepotest.prompts.rendering import render
from pytest_xrepotest.protocols import Language
from pytest_xrepotest.records import Advice, Answer, Prompt, Task
from pytest_xrepotest.results.reading import Result, Round
from pytest_xrepotest.settings import Gates


@dataclass(frozen=True)
class NextRound:
    prompt: Prompt
    number: int
    feedback: str
    saw_mutants: bool

    def marked(self, answer: Answer) -> Answer:
        return answer.model_copy(
            update={"round": self.number, "feedback": self.feedback, "saw_mutants": self.saw_mutants}
        )


def best_of(rounds: Sequence[Round], benchmark: Benchmark, gates: Gates) -> Result:
    """Of equals, the earliest."""
    best = max(rounds, key=lambda each: benchmark.rank(each.verdict, gates))
    return Result(best.answer, best.verdict, tuple(rounds))


def next_round(
    task: Task, language: Language, first: Prompt, rounds: Sequence[Round], benchmark: Benchmark, gates: Gates
) -> NextRound | None:
    """None where there is nothing to mend, or where a longer prompt could not be read either."""
    # After a reply without a test, the last test is the one to go on from.
    latest = next((each for each in reversed(rounds) if each.verdict.test), rounds[-1])
    advice = benchmark.advice(task, language, latest.verdict, gates)
    if advice is None or rounds[-1].answer.limit == "context_exceeded":
        return None
    number = len(rounds) + 1
    # A test that was mended with mutants carries them into every later round.
    return NextRound(
        asked_again(first, advice, number), number, advice.text, advice.shows_mutants or latest.answer.saw_mutants
    )


def asked_again(first: Prompt, advice: Advice, number: int) -> Prompt:
    """The number keeps a round from getting the cached answer of an earlier one that failed in the same way."""
    return Prompt(system=first.system, user=render("again.md.jinja", prompt=first, advice=advice.text, number=number))
