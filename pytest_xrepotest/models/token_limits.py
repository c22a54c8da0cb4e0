"""The token limits that an endpoint accepts, found by trying lower ones."""

from collections.abc import Iterable
from typing import NamedTuple

#: A prompt that leaves less room than this does not fit.
MODEST = 512
#: A prompt must be this much shorter than one that was refused, for the same limit to be worth another try.
_MUCH_SHORTER = 1024
_MOST_STATED = 4


class Step(NamedTuple):
    tokens: int
    #: The prompt shares these tokens with the reply, as in a context window.
    is_shared: bool = False

    def limit(self, prompt_tokens: int) -> int:
        return self.tokens - prompt_tokens if self.is_shared else self.tokens


class TokenLimits:
    """Halves of the limit that was asked for, and the numbers that failures stated, whatever they called them."""

    def __init__(self, asked: int) -> None:
        self._asked = asked
        self._steps = frozenset({Step(asked), Step(MODEST), *(Step(asked >> n) for n in range(asked.bit_length()))})
        self._shortest_refused: dict[Step, int] = {}
        self._longest_accepted: dict[Step, int] = {}

    def steps(self, prompt_tokens: int, stated: Iterable[int] = ()) -> list[Step]:
        """Those worth a try, from the highest limit down. The last is always a modest one."""
        numbers = sorted(stated, reverse=True)[:_MOST_STATED]
        known = self._steps | {Step(number, is_shared) for number in numbers for is_shared in (False, True)}
        lowest = min(MODEST, self._asked)
        fitting = [each for each in known if lowest < each.limit(prompt_tokens) <= self._asked]
        open_ = [each for each in fitting if not self._is_refused(each, prompt_tokens)]
        return [*sorted(open_, key=lambda each: (-each.limit(prompt_tokens), each)), Step(lowest)]

    def has_worked(self, step: Step, prompt_tokens: int) -> bool:
        return prompt_tokens <= self._longest_accepted.get(step, -1)

    def learn(self, prompt_tokens: int, refused: Iterable[Step], accepted: Step) -> None:
        """Failures count only once a lower limit was accepted, which shows that the limit was their cause."""
        for step in refused:
            self._shortest_refused[step] = min(prompt_tokens, self._shortest_refused.get(step, prompt_tokens))
        self._longest_accepted[accepted] = max(prompt_tokens, self._longest_accepted.get(accepted, 0))
        self._steps |= {accepted}

    def _is_refused(self, step: Step, prompt_tokens: int) -> bool:
        shortest = self._shortest_refused.get(step)
        is_alike = shortest is not None and prompt_tokens > shortest - _MUCH_SHORTER
        return is_alike and not self.has_worked(step, prompt_tokens)
