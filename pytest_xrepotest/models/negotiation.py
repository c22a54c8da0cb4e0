"""Finds a request that an endpoint takes, and remembers it for the rest of a run. Refused requests cost nothing."""

import threading
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial

from pytest_xrepotest.models.client import Client
from pytest_xrepotest.models.dialect import Dialect
from pytest_xrepotest.models.limits import MODEST, Step, TokenLimits
from pytest_xrepotest.models.refusals import Refusal
from pytest_xrepotest.records import Answer, Prompt, Usage, tokens_in
from pytest_xrepotest.store.text import without_numbers

#: No endpoint refuses this for its size or its content, so it tells a prompt's fault from the whole run's.
_PROBE = Prompt(system="Be brief.", user="Reply with OK. ")
#: These are about the address or the account, and never about a size.
_NOT_FOR_SIZE = (403, 404, 405, 451, 501)
_RESCUES_TO_STOP_STREAMING = 3


@dataclass
class Call:
    """All the requests for one answer."""

    prompt: Prompt
    used: Usage = field(default_factory=Usage)

    @property
    def size(self) -> int:
        return tokens_in(self.prompt)


class Negotiation:
    """Safe across threads. One of them searches at a time, and the others take what it found."""

    def __init__(self, client: Client, dialect: Dialect) -> None:
        self._client = client
        self._dialect = dialect
        self._limits = TokenLimits(dialect.asked_limit or MODEST)
        self._searching = threading.Lock()
        #: Some request was taken, so the dialect is right.
        self._is_settled = False
        self._has_streamed = False
        self._rescued = 0

    def ask(self, call: Call, *, doubts_rate: bool = False) -> Answer | Refusal:
        """With `doubts_rate`, a 429 is taken for a request that is too large, since waiting did not help."""
        while True:
            known = dialect, step = self._usual(call)
            reply = self._send(call, dialect, step, partial(self._learn, call, dialect, [], step))
            if isinstance(reply, Answer) or not self._may_be_mended(call, reply, step, doubts_rate=doubts_rate):
                return reply
            with ExitStack() as turn:
                turn.enter_context(self._searching)
                if self._usual(call) == known:
                    return self._search(call, dialect, step, reply, turn.close)

    def ask_whole(self, call: Call) -> Answer | Refusal:
        """After streams that failed. Some servers and proxies cannot finish one, and never say so."""
        if self._has_streamed or not self._dialect.streams:
            return self.ask(call)
        dialect, step = self._usual(call)
        reply = self._send(call, dialect.changed("stream"), step)
        if isinstance(reply, Refusal):
            return reply if reply.is_passing else self.ask(call)
        self._rescued += 1
        if self._rescued >= _RESCUES_TO_STOP_STREAMING and not self._has_streamed:
            self._learn(call, dialect.changed("stream"), [], step)
        return reply

    def has_taken(self, call: Call) -> bool:
        """Whether a request as large as this call's was accepted before."""
        return self._limits.has_worked(self._usual(call)[1], call.size)

    def probe(self, call: Call, *, as_long: bool = False) -> Answer | Refusal:
        """Ask something harmless with a modest limit: something tiny, or `as_long` as the call's prompt."""
        repeats = len(f"{call.prompt.system}{call.prompt.user}".encode(errors="replace")) // len(_PROBE.user)
        prompt = Prompt(system=_PROBE.system, user=_PROBE.user * (repeats + 1)) if as_long else _PROBE
        return self._send(call, self._dialect, self._limits.steps(0)[-1], prompt=prompt)

    def takes_others(self, call: Call) -> Answer | Refusal:
        """As `probe`, with the usual limit too, since a budget for thinking rules out a modest one."""
        reply = self.probe(call)
        if isinstance(reply, Answer) or reply.is_passing or reply.status in _NOT_FOR_SIZE:
            return reply
        return self._send(call, *self._usual(Call(_PROBE)), prompt=_PROBE)

    def guess(self, call: Call, refused: Dialect) -> bool:
        """Try each other dialect once, for a refusal that names no field. True if there is a new one to use."""
        with self._searching:
            guesses = () if self._is_settled or self._dialect != refused else refused.guesses()
            self._dialect = next(filter(None, (self._working(call, each) for each in guesses)), self._dialect)
            self._is_settled = self._is_settled or self._dialect == refused
            return self._dialect != refused

    @property
    def dialect(self) -> Dialect:
        return self._dialect

    def _working(self, call: Call, dialect: Dialect) -> Dialect | None:
        """This one, or one that its refusals ask for."""
        reply = self._send(call, dialect, self._limits.steps(0)[-1], prompt=_PROBE)
        if isinstance(reply, Answer):
            return dialect
        asked_for = None if reply.status in (404, 405) else dialect.after(reply)
        return asked_for and self._working(call, asked_for)

    def _usual(self, call: Call) -> tuple[Dialect, Step]:
        return self._dialect, self._limits.steps(call.size)[0]

    def _may_be_mended(self, call: Call, refusal: Refusal, step: Step, *, doubts_rate: bool) -> bool:
        if refusal.ends_the_run or refusal.is_filtered:
            return False
        if refusal.status == 429:
            is_over = doubts_rate or _is_over_the_rate(refusal, step.limit(call.size), call.size)
            return is_over and not self._limits.has_worked(step, call.size)
        return not refusal.is_passing

    def _search(
        self, call: Call, dialect: Dialect, step: Step, first: Refusal, end_turn: Callable[[], None]
    ) -> Answer | Refusal:
        refusal, refused, lower = first, list[Step](), list[Step]()

        def taken() -> None:
            self._learn(call, dialect, refused, step)
            end_turn()

        while True:
            if not refusal.is_passing and (asked_for := dialect.after(refusal)):
                dialect = asked_for
            elif refusal.status in _NOT_FOR_SIZE or dialect.asked_limit is None:
                # That the Responses API is missing too says less than the first refusal did.
                return first if refusal.status in (404, 405) else refusal
            else:
                steps = lower if refused else self._limits.steps(call.size, refusal.numbers)
                if not (lower := [each for each in steps if each.limit(call.size) < step.limit(call.size)]):
                    return refusal
                refused, step = [*refused, step], lower[0]
            reply = self._send(call, dialect, step, taken)
            if isinstance(reply, Answer):
                return reply
            is_the_same = reply.status == first.status and without_numbers(reply.message) == without_numbers(
                first.message
            )
            if not (is_the_same or self._may_be_mended(call, reply, step, doubts_rate=False)):
                return reply
            refusal = reply

    def _learn(self, call: Call, dialect: Dialect, refused: list[Step], step: Step) -> None:
        self._limits.learn(call.size, refused, step)
        # A slower call may have started before another learned more.
        self._dialect = Dialect(dialect.fields, dialect.changes | self._dialect.changes)
        self._is_settled = True

    def _send(
        self,
        call: Call,
        dialect: Dialect,
        step: Step,
        taken: Callable[[], object] = object,
        prompt: Prompt | None = None,
    ) -> Answer | Refusal:
        prompt = prompt or call.prompt
        limit = None if dialect.asked_limit is None else step.limit(tokens_in(prompt))
        once = [taken]

        def begun() -> None:
            if once:
                once.pop()()

        reply = self._client.send(dialect, prompt, limit, begun)
        call.used += reply.usage
        if isinstance(reply, Refusal):
            return reply
        begun()
        self._has_streamed |= dialect.streams
        lowered = limit if limit != dialect.asked_limit else None
        dropped = sorted(dialect.dropped | ({"max_tokens"} if lowered else set()))
        # On the Responses API, llama.cpp calls a reply complete that it cut.
        is_cut = not dialect.is_chat and reply.usage.completion_tokens == limit
        ending = reply.limit or ("truncated" if is_cut else None)
        return reply.model_copy(update={"limit": ending, "token_limit": lowered, "dropped_fields": tuple(dropped)})


def _is_over_the_rate(refusal: Refusal, limit: int, prompt_tokens: int) -> bool:
    """The limit is reserved against a rate. If the largest number stated is our own request, waiting never helps."""
    above = {each for each in refusal.numbers if each > limit} or refusal.numbers & {limit}
    is_ours = len(above) == 1 and max(above) <= limit + 2 * prompt_tokens + MODEST
    return "too large" in refusal.details or (is_ours and any(MODEST <= each < max(above) for each in refusal.numbers))
