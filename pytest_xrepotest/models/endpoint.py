"""A model behind any OpenAI-compatible endpoint. Each sample is one request, so `n` is never needed."""

import random
import time
from typing import Any

from pytest_xrepotest.errors import EndpointError, HarnessError, RunRefused
from pytest_xrepotest.models.adaptive import AdaptiveClient, Call
from pytest_xrepotest.models.address import find_address
from pytest_xrepotest.models.base import ModelBase
from pytest_xrepotest.models.client import Client
from pytest_xrepotest.models.request_failures import NO_CONNECTION, UNFINISHED, RequestFailure
from pytest_xrepotest.models.request_style import RequestStyle
from pytest_xrepotest.models.secrets import Secrets, routing_of, sent_to, without_secrets
from pytest_xrepotest.records import Answer, Prompt, Task
from pytest_xrepotest.settings import Settings

#: For pass@k. At temperature 0, every sample would be the same.
_SAMPLING_TEMPERATURE = 0.8
_LONGEST_BACKOFF = 60.0
_LONGEST_RETRY_AFTER = 1800.0
#: A rate limit always ends, so it is worth this many times the usual attempts.
_RATE_LIMIT_PATIENCE = 4
#: After so many failed attempts in a row, waiting may not be the cure.
_ATTEMPTS_TO_DOUBT = 4
#: An endpoint that has never taken a connection is most likely a wrong address.
_RETRIES_BEFORE_FIRST_CONTACT = 2


class EndpointModel(ModelBase):
    cacheable = True
    needs_tasks = False

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        address, fields = find_address(settings), _request_fields(settings)
        self._address = address
        self._secrets = Secrets(sent_to(address, settings))
        self._client = AdaptiveClient(Client(address, settings), RequestStyle(fields))
        self._place = f"{settings.model} at {address.public_url}"
        self._contacted = False
        self._answered = 0
        self._last_word: str | None = None
        self.description = f"at {address.public_url}"
        self.first_identity = {"model": settings.model, "endpoint": address.public_url, "sampling": fields}
        routing = {"routing": routes} if (routes := routing_of({**address.query, **settings.header})) else {}
        self.identity = {**self.first_identity, "sampling": without_secrets(fields), **routing}

    def answer(self, task: Task, prompt: Prompt, sample: int) -> Answer:
        return self.answer_prompt(prompt)

    def answer_prompt(self, prompt: Prompt) -> Answer:
        call = Call(prompt)
        try:
            reply = self._answer(call)
        except HarnessError as error:
            error.usage = call.used
            self._last_word = str(error) if isinstance(error, RunRefused) else self._last_word
            raise
        self._answered += 1
        if self._settings.delay:
            time.sleep(self._settings.delay)
        served = reply.served_model and self._secrets.in_reply(reply.served_model)
        blanked = {"text": self._secrets.in_reply(reply.text), "served_model": served}
        return reply.model_copy(update={**blanked, "usage": call.used})

    def log_probabilities(self, text: str) -> list[float]:
        """Those of each token but the first, from an endpoint whose completions can echo a prompt, as vLLM's do."""
        import openai

        settings, url = self._settings, self._address.public_url
        client = self._address.client(default_headers=settings.header, max_retries=settings.retries)
        try:
            reply = client.completions.create(model=settings.model, prompt=text, echo=True, logprobs=1, max_tokens=1)
        except openai.OpenAIError as error:
            raise EndpointError(f"the call to {url} failed: {self._secrets.in_error(str(error))[:500]}") from None
        given = getattr(reply.choices[0].logprobs, "token_logprobs", None) if reply.choices else None
        # The last is the one token that was generated. Alone, it shows that the prompt was not echoed.
        if not given or len(given) < 2:
            raise EndpointError(f"{url} gives no log-probabilities of a prompt; vLLM does")
        return [each for each in given[:-1] if each is not None]

    def _answer(self, call: Call) -> Answer:
        while True:
            style = self._client.style
            reply = self._with_retries(call)
            if isinstance(reply, Answer):
                return reply
            if reply.is_filtered:
                return Answer(text="", limit="refused")
            if reply.is_too_long and not reply.is_about_rate:
                return Answer(text="", limit="context_exceeded")
            other = self._client.takes_others(call)
            if isinstance(other, Answer):
                return self._for_this_prompt(call, reply)
            if other.is_transient:
                raise self._failed(reply)
            if not self._client.guess(call, style):
                raise self._refused(reply)

    def _for_this_prompt(self, call: Call, failure: RequestFailure) -> Answer:
        """The endpoint takes other prompts. What is not shown to be the model's own limit is not scored."""
        if failure.status in (403, 451):
            return Answer(text="", limit="refused")
        if not failure.is_about_rate:
            as_long = self._client.probe(call, as_long=True)
            if isinstance(as_long, RequestFailure) and not as_long.is_transient:
                return Answer(text="", limit="context_exceeded")
        raise self._failed(failure)

    def _with_retries(self, call: Call) -> Answer | RequestFailure:
        """A failure that comes back is one that neither waiting nor a lower limit helps."""
        attempts, answered, doubts_rate, whole = 0, self._answered, False, False
        while not self._last_word:
            reply = self._client.ask_whole(call) if whole else self._client.ask(call, doubts_rate=doubts_rate)
            self._contacted = self._contacted or isinstance(reply, Answer) or reply.status != NO_CONNECTION
            if isinstance(reply, RequestFailure) and reply.ends_the_run:
                raise self._refused(reply)
            if isinstance(reply, Answer) or not reply.is_transient:
                return reply
            # While other calls get through, this one is only waiting for its turn.
            if reply.status == 429 and answered != self._answered:
                attempts, answered = 0, self._answered
            is_last = attempts >= self._settings.retries * (_RATE_LIMIT_PATIENCE if reply.status == 429 else 1)
            is_stuck = reply.status == 429 and (is_last or (attempts + 1) % _ATTEMPTS_TO_DOUBT == 0)
            doubts_rate = is_stuck and not doubts_rate and self._takes_less(call, reply, is_last=is_last)
            if not doubts_rate:
                time.sleep(self._wait_after(reply, attempts, is_last=is_last))
                attempts += 1
            whole = reply.status in (500, UNFINISHED) and 1 < attempts == min(
                _ATTEMPTS_TO_DOUBT, self._settings.retries
            )
        raise RunRefused(self._last_word)

    def _takes_less(self, call: Call, failure: RequestFailure, *, is_last: bool) -> bool:
        """Whether a tiny request gets through the rate limit. If none does to the last, the quota is spent."""
        if self._client.has_taken(call) and not is_last:
            return False
        other = self._client.probe(call)
        if is_last and isinstance(other, RequestFailure) and other.status == 429:
            raise self._refused(failure)
        return isinstance(other, Answer)

    def _wait_after(self, failure: RequestFailure, attempts: int, *, is_last: bool) -> float:
        """Raise where trying again is no use."""
        if not self._contacted and (is_last or attempts >= _RETRIES_BEFORE_FIRST_CONTACT):
            raise RunRefused(f"cannot reach {self._place} ({self._cause(failure)})")
        if (failure.retry_after or 0) > _LONGEST_RETRY_AFTER:
            raise RunRefused(f"{self._place} asks for a pause of {failure.retry_after:.0f} s ({self._cause(failure)})")
        if is_last:
            raise self._failed(failure)
        backoff = min(_LONGEST_BACKOFF, self._settings.retry_delay * 2 ** min(attempts, 30))
        # The jitter keeps calls that were refused together from coming back together.
        return (failure.retry_after or backoff / 2) + random.uniform(0, 0.25 if failure.retry_after else backoff / 2)

    def _failed(self, failure: RequestFailure) -> EndpointError:
        return EndpointError(f"the call to {self._place} failed ({self._cause(failure)})")

    def _refused(self, failure: RequestFailure) -> RunRefused:
        return RunRefused(f"the endpoint refuses {self._place} ({self._cause(failure)})")

    def _cause(self, failure: RequestFailure) -> str:
        return self._secrets.in_error(failure.cause)[:500]


def _request_fields(settings: Settings) -> dict[str, Any]:
    temperature = _SAMPLING_TEMPERATURE if settings.samples > 1 else 0.0
    fields = {
        "temperature": temperature if settings.temperature is None else settings.temperature,
        "max_tokens": None if "max_completion_tokens" in settings.extra_body else settings.max_tokens,
        "reasoning_effort": settings.reasoning_effort,
        **settings.extra_body,
    }
    return {name: value for name, value in fields.items() if value is not None}
