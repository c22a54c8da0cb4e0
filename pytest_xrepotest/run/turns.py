"""Says which item a worker judges next, and whether an item that fell short gets another round."""

import math
import threading
from collections import Counter, OrderedDict, deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from pytest_xrepotest.records import Answer
from pytest_xrepotest.results.reading import Result, Round
from pytest_xrepotest.run.ledger import Ledger
from pytest_xrepotest.run.lookahead import Halted


@dataclass(frozen=True)
class Shortfall:
    rounds: Sequence[Round]
    ask_again: Callable[[], Answer]
    #: Makes the best of its rounds the item's result.
    settle: Callable[[], None]


class Turns:
    """A round follows only if fewer than `min_valid` percent of all items are good after the one before.

    That is decided as soon as the items still to come cannot change it, so it never depends on their order.
    """

    def __init__(self, names: Sequence[str], ledger: Ledger, min_valid: float, concurrency: int) -> None:
        self._ledger = ledger
        self._changed = ledger.changed
        self._total, self._enough = len(names), math.ceil(round(min_valid * len(names) / 100, 9))
        self._free_threads = concurrency
        #: Each item without a result, and its rounds that fell short.
        self._open: dict[str, Sequence[Round]] = dict.fromkeys(names, ())
        #: Those that can be judged now. A later round comes with its answer, or with why there is none.
        self._due: OrderedDict[str, Answer | Exception | None] = OrderedDict.fromkeys(names)
        self._undecided: dict[int, dict[str, Shortfall]] = {}
        self._to_ask: deque[tuple[str, Shortfall]] = deque()
        self._given_up: dict[str, Exception] = {}
        #: By round: the items that fell short in it, became good in it, and ended in it without being good.
        self._short, self._good, self._lost = Counter[int](), Counter[int](), Counter[int]()
        self._halted = False

    def take(self, name: str, worker: str) -> Result | str:
        """The item's result, or else the item that `worker` must judge first."""
        with self._changed:
            if not (name in self._open or name in self._ledger.results or name in self._given_up):
                # A test can ask for a fixture that it did not declare.
                self._open[name], self._due[name] = (), None
            while name not in self._ledger.results:
                if name in self._given_up or self._halted:
                    raise self._given_up.get(name) or Halted
                # Where rounds wait for each other, a worker that kept to its own item could wait for ever.
                others = self._due if self._enough < self._total else ()
                for choices in ([name] * (name in self._due), others):
                    if claimed := next((each for each in choices if self._ledger.try_claim(each, worker)), None):
                        return claimed
                self._changed.wait()
            return self._ledger.results[name]

    def earlier_rounds(self, name: str) -> Sequence[Round]:
        return self._open.get(name, ())

    def later_answer(self, name: str) -> Answer | None:
        """None in the first round."""
        waiting = self._due.get(name)
        if isinstance(waiting, Exception):
            raise waiting
        return waiting

    def fell_short(self, name: str, shortfall: Shortfall) -> None:
        number = len(shortfall.rounds)
        with self._changed:
            self._open[name] = shortfall.rounds
            self._short[number] += 1
            self._undecided.setdefault(number, {})[name] = shortfall
            self._withdraw(name)
        self._decide()

    def ended(self, name: str, *, is_good: bool) -> None:
        with self._changed:
            if name in self._open:
                (self._good if is_good else self._lost)[len(self._open.pop(name)) + 1] += 1
            self._withdraw(name)
        self._decide()

    def give_up(self, name: str, cause: Exception) -> None:
        """It gets no result in this run."""
        self._given_up[name] = cause
        self.ended(name, is_good=False)

    def halt(self) -> None:
        with self._changed:
            self._halted = True
            self._changed.notify_all()

    def _withdraw(self, name: str) -> None:
        self._due.pop(name, None)
        self._ledger.give_up(name)

    def _decide(self) -> None:
        settled: list[Shortfall] = []
        with self._changed:
            for number in list(self._undecided):
                if _up_to(self._good, number) >= self._enough:
                    settled += self._undecided.pop(number).values()
                elif self._total - self._short[number] - _up_to(self._lost, number) < self._enough:
                    self._to_ask += self._undecided.pop(number).items()
            for _ in range(min(self._free_threads, len(self._to_ask))):
                self._free_threads -= 1
                # Daemons, so that Ctrl-C need not wait for a reply that takes minutes.
                threading.Thread(target=self._ask, name="xrepotest-repair", daemon=True).start()
        for each in settled:
            each.settle()

    def _ask(self) -> None:
        while claimed := self._next_to_ask():
            name, shortfall = claimed
            answer: Answer | Exception
            try:
                answer = shortfall.ask_again()
            except Exception as error:
                answer = error
            with self._changed:
                self._due[name] = answer
                self._changed.notify_all()

    def _next_to_ask(self) -> tuple[str, Shortfall] | None:
        with self._changed:
            if self._to_ask and not self._halted:
                return self._to_ask.popleft()
            self._free_threads += 1
            return None


def _up_to(by_round: Counter[int], number: int) -> int:
    return sum(count for each, count in by_round.items() if each <= number)
