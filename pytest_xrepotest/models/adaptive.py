"""Finds a request that an endpoint takes, and remembers it for the rest of a run. Refused requests cost nothing."""

import threading
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cache, partial

from pytest_xrepotest.models.client import Client
from pytest_xrepotest.models.request_failures import RequestFailure
from pytest_xrepotest.models.request_style import RequestStyle
from pytest_xrepotest.models.token_limits import MODEST, Step, TokenLimits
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


class AdaptiveClient:
    """Safe across threads. One of them searches at a time, and the others take what it found."""

    def __init__(self, client: Client, style: RequestStyle) -> None:
        self._client = client
        self.style = style
        self._limits = TokenLimits(style.asked_limit or MODEST)
        self._searching = threading.Lock()
        #: Some request was taken, so the style is right.
        self._is_settled = False
        self._has_streamed = False
        self._rescued = 0

    def ask(self, call: Call, *, doubts_rate: bool = False) -> Answer | RequestFailure:
        """With `doubts_rate`, a 429 is taken for a request that is too large, since waiting did not help."""
        while True:
            known = style, step = self._usual(call)
            reply = self._send(call, style, step, partial(self._learn, call, style, [], step))
            if isinstance(reply, Answer) or not self._may_be_fixed(call, reply, step, doubts_rate=doubts_rate):
                return reply
            with ExitStack() as turn:
                turn.enter_context(self._searching)
                if self._usual(call) == known:
                    return self._search(call, style, step, reply, turn.close)

    def ask_whole(self, call: Call) -> Answer | RequestFailure:
        """After streams that failed. Some servers and proxies cannot finish one, and never say so."""
        if self._has_streamed or not self.style.streams:
            return self.ask(call)
        style, step = self._usual(call)
        reply = self._send(call, style.changed("stream"), step)
        if isinstance(reply, RequestFailure):
            return reply if reply.is_transient else self.ask(call)
        self._rescued += 1
        if self._rescued >= _RESCUES_TO_STOP_STREAMING and not self._has_streamed:
            self._learn(call, style.changed("stream"), [], step)
        return reply

    def has_taken(self, call: Call) -> bool:
        """Whether a request as large as this call's was accepted before."""
        return self._limits.has_worked(self._usual(call)[1], call.size)

    def probe(self, call: Call, *, as_long: bool = False) -> Answer | RequestFailure:
        """Ask something harmless with a modest limit: something tiny, or `as_long` as the call's prompt."""
        repeats = len(f"{call.prompt.system}{call.prompt.user}".encode(errors="replace")) // len(_PROBE.user)
        prompt = Prompt(system=_PROBE.system, user=_PROBE.user * (repeats + 1)) if as_long else _PROBE
        return self._send(call, self.style, self._limits.steps(0)[-1], prompt=prompt)

    def takes_others(self, call: Call) -> Answer | RequestFailure:
        """As `probe`, with the usual limit too, since a budget for thinking rules out a modest one."""
        reply = self.probe(call)
        if isinstance(reply, Answer) or reply.is_transient or reply.status in _NOT_FOR_SIZE:
            return reply
        return self._send(call, *self._usual(Call(_PROBE)), prompt=_PROBE)

    def guess(self, call: Call, refused: RequestStyle) -> bool:
        """Try each other style once, for a failure that names no field. True if there is a new one to use."""
        with self._searching:
            guesses = () if self._is_settled or self.style != refused else refused.guesses()
            self.style = next(filter(None, (self._working(call, each) for each in guesses)), self.style)
            self._is_settled = self._is_settled or self.style == refused
            return self.style != refused

    def _working(self, call: Call, style: RequestStyle) -> RequestStyle | None:
        """This one, or one that its failures ask for."""
        reply = self._send(call, style, self._limits.steps(0)[-1], prompt=_PROBE)
        if isinstance(reply, Answer):
            return style
        asked_for = None if reply.status in (404, 405) else style.after(reply)
        return asked_for and self._working(call, asked_for)

    def _usual(self, call: Call) -> tuple[RequestStyle, Step]:
        return self.style, self._limits.steps(call.size)[0]

    def _may_be_fixed(self, call: Call, failure: RequestFailure, step: Step, *, doubts_rate: bool) -> bool:
        if failure.ends_the_run or failure.is_filtered:
            return False
        if failure.status == 429:
            is_over = doubts_rate or _is_over_the_rate(failure, step.limit(call.size), call.size)
            return is_over and not self._limits.has_worked(step, call.size)
        return not failure.is_transient

    def _search(
        self, call: Call, style: RequestStyle, step: Step, first: RequestFailure, end_turn: Callable[[], None]
    ) -> Answer | RequestFailure:
        failure, refused, lower = first, list[Step](), list[Step]()

        def taken() -> None:
            self._learn(call, style, refused, step)
            end_turn()

        while True:
            if not failure.is_transient and (asked_for := style.after(failure)):
                style = asked_for
            elif failure.status in _NOT_FOR_SIZE or style.asked_limit is None:
                # That the Responses API is missing too says less than the first failure did.
                return first if failure.status in (404, 405) else failure
            else:
                steps = lower if refused else self._limits.steps(call.size, failure.numbers)
                if not (lower := [each for each in steps if each.limit(call.size) < step.limit(call.size)]):
                    return failure
                refused, step = [*refused, step], lower[0]
            reply = self._send(call, style, step, taken)
            if isinstance(reply, Answer):
                return reply
            is_the_same = reply.status == first.status and without_numbers(reply.message) == without_numbers(
                first.message
            )
            if not (is_the_same or self._may_be_fixed(call, reply, step, doubts_rate=False)):
                return reply
            failure = reply

    def _learn(self, call: Call, style: RequestStyle, refused: list[Step], step: Step) -> None:
        self._limits.learn(call.size, refused, step)
        # A slower call may have started before another learned more.
        self.style = RequestStyle(style.fields, style.changes | self.style.changes)
        self._is_settled = True

    def _send(
        self,
        call: Call,
        style: RequestStyle,
        step: Step,
        taken: Callable[[], None] = lambda: None,
        prompt: Prompt | None = None,
    ) -> Answer | RequestFailure:
        prompt = prompt or call.prompt
        limit = None if style.asked_limit is None else step.limit(tokens_in(prompt))
        # Only the first of a stream's pieces has news.
        begun = cache(taken)
        reply = self._client.send(style, prompt, limit, begun)
        call.used += reply.usage
        if isinstance(reply, RequestFailure):
            return reply
        begun()
        self._has_streamed |= style.streams
        lowered = limit if limit != style.asked_limit else None
        dropped = sorted(style.dropped | ({"max_tokens"} if lowered else set()))
        # On the Responses API, llama.cpp calls a reply complete that it cut.
        is_cut = not style.is_chat and reply.usage.completion_tokens == limit
        ending = reply.limit or ("truncated" if is_cut else None)
        return reply.model_copy(update={"limit": ending, "token_limit": lowered, "dropped_fields": tuple(dropped)})


def _is_over_the_rate(failure: RequestFailure, limit: int, prompt_tokens: int) -> bool:
    """The limit is reserved against a rate. If the largest number stated is our own request, waiting never helps."""
    above = {each for each in failure.numbers if each > limit} or failure.numbers & {limit}
    is_ours = len(above) == 1 and max(above) <= limit + 2 * prompt_tokens + MODEST
    return "too large" in failure.details or (is_ours and any(MODEST <= each < max(above) for each in failure.numbers))
