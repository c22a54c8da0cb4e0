"""Repair: an answer that falls short goes back to the model, with what was wrong. It serves every benchmark."""

import math
import threading
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from pytest_xrepotest.benchmarks.base import Benchmark
from pytest_xrepotest.prompts.rendering import render
from pytest_xrepotest.protocols import Language
from pytest_xrepotest.records import Prompt, Task
from pytest_xrepotest.results.reading import Round
from pytest_xrepotest.settings import Gates


@dataclass(frozen=True)
class NextRound:
    prompt: Prompt
    number: int
    feedback: str
    saw_mutants: bool


def next_round(
    task: Task,
    language: Language,
    first: Prompt,
    rounds: Sequence[Round],
    number: int,
    benchmark: Benchmark,
    gates: Gates,
) -> NextRound | None:
    """None where there is nothing to mend, or where a longer prompt could not be read either."""
    # After a reply without a test, the last test is the one to go on from.
    latest = next((each for each in reversed(rounds) if each.verdict.test), rounds[-1])
    advice = benchmark.advice(task, language, latest.verdict, gates)
    if advice is None or rounds[-1].answer.limit == "context_exceeded":
        return None
    # The number keeps a round from getting the cached answer of an earlier one that failed in the same way.
    user = render("again.md.jinja", prompt=first, advice=advice.text, number=number)
    # A test that was mended with mutants carries them into every later round.
    saw_mutants = advice.shows_mutants or latest.answer.saw_mutants
    return NextRound(Prompt(system=first.system, user=user), number, advice.text, saw_mutants)


class Quorum:
    """A round follows only if fewer than `min_valid` percent of all items are good after the one before.

    That is decided as soon as the items still to come cannot change it, so it never depends on their order.
    """

    def __init__(self, total: int, min_valid: float) -> None:
        self._total, self._enough = total, math.ceil(round(min_valid * total / 100, 9))
        self._lock = threading.Lock()
        #: By round: the items that fell short in it, became good in it, and ended in it without being good.
        self._short, self._good, self._lost = Counter[int](), Counter[int](), Counter[int]()
        self._undecided: dict[int, list[str]] = {}

    def fell_short(self, name: str, number: int) -> dict[str, bool]:
        """Like `ended`, return whether each item that this decides gets another round."""
        with self._lock:
            self._short[number] += 1
            self._undecided.setdefault(number, []).append(name)
            return self._decided()

    def ended(self, number: int, *, is_good: bool) -> dict[str, bool]:
        with self._lock:
            (self._good if is_good else self._lost)[number] += 1
            return self._decided()

    def _decided(self) -> dict[str, bool]:
        decided: dict[str, bool] = {}
        for number in list(self._undecided):
            if _up_to(self._good, number) >= self._enough:
                decided |= dict.fromkeys(self._undecided.pop(number), False)
            elif self._total - self._short[number] - _up_to(self._lost, number) < self._enough:
                decided |= dict.fromkeys(self._undecided.pop(number), True)
        return decided


def _up_to(by_round: Counter[int], number: int) -> int:
    return sum(count for each, count in by_round.items() if each <= number)
