"""A model behind any OpenAI-compatible endpoint. Each sample is one request, so `n` is never needed."""

import random
import threading
import time
from collections.abc import Mapping
from typing import Any

from pytest_xrepotest.errors import EndpointError, RunRefused
from pytest_xrepotest.models.address import find_address
from pytest_xrepotest.models.dialect import Dialect
from pytest_xrepotest.models.replies import Refusal, read_reply
from pytest_xrepotest.records import Answer, Prompt, Task
from pytest_xrepotest.settings import Settings

#: For pass@k. At temperature 0, every sample would be the same.
_SAMPLING_TEMPERATURE = 0.8
_CONNECT_SECONDS = 20.0
_LONGEST_BACKOFF = 60.0
_LONGEST_RETRY_AFTER = 1800.0
#: A rate limit always ends, so it is worth this many times the usual attempts.
_RATE_LIMIT_PATIENCE = 4
#: An endpoint that has never taken a connection is most likely a wrong address.
_RETRIES_BEFORE_FIRST_CONTACT = 2
_NO_CONNECTION, _NO_REPLY = 599, 598


class EndpointModel:
    cacheable = True

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._address = find_address(settings)
        self._dialect = Dialect(_request_fields(settings))
        self._contacted = False
        self._lock = threading.Lock()
        self._completions: Any = None
        self.description = f"at {self._address.public_url}"
        self.identity: Mapping[str, object] = {
            "model": settings.model,
            "endpoint": self._address.public_url,
            "sampling": self._dialect.fields,
        }

    def answer(self, task: Task, prompt: Prompt, sample: int) -> Answer:
        dialect, fits_every_prompt, failures = self._dialect, True, 0
        while isinstance(reply := self._request(dialect, prompt), Refusal):
            if reply.is_filtered:
                return Answer(text="", limit="refused")
            if adapted := dialect.after(reply):
                dialect, fits_every_prompt = adapted, fits_every_prompt and not reply.is_too_long
            elif reply.is_too_long:
                return Answer(text="", limit="context_exceeded")
            else:
                time.sleep(self._wait_after(reply, failures))
                failures += 1
        if fits_every_prompt:
            self._dialect = dialect
        if self._settings.delay:
            time.sleep(self._settings.delay)
        text = self._address.redact_reply(reply.text)
        served = reply.served_model and self._address.redact_reply(reply.served_model)
        return reply.model_copy(update={"text": text, "served_model": served, "dropped_fields": dialect.dropped})

    def _wait_after(self, refusal: Refusal, failures: int) -> float:
        """Raise where trying again is no use."""
        said = self._address.redact_error(refusal.message)[:500]
        cause = said if refusal.status in (_NO_CONNECTION, _NO_REPLY) else f"HTTP {refusal.status}: {said}"
        place = f"{self._settings.model} at {self._address.public_url}"
        retries = self._settings.retries * (_RATE_LIMIT_PATIENCE if refusal.status == 429 else 1)
        if refusal.ends_the_run:
            raise RunRefused(f"the endpoint refuses {place} ({cause})")
        if not self._contacted and failures >= min(retries, _RETRIES_BEFORE_FIRST_CONTACT):
            raise RunRefused(f"cannot reach {place} ({cause})")
        if (refusal.retry_after or 0) > _LONGEST_RETRY_AFTER:
            raise RunRefused(f"{place} asks for a pause of {refusal.retry_after:.0f} s ({cause})")
        if not refusal.is_passing or failures >= retries:
            raise EndpointError(f"the call to {place} failed ({cause})")
        backoff = min(_LONGEST_BACKOFF, self._settings.retry_delay * 2 ** min(failures, 30))
        # The jitter keeps calls that were refused together from coming back together.
        return (refusal.retry_after or backoff / 2) + random.uniform(0, 0.25 if refusal.retry_after else backoff / 2)

    def _request(self, dialect: Dialect, prompt: Prompt) -> Answer | Refusal:
        completions = self._connect()
        import openai

        headers: dict[str, Any] = dict(self._settings.header)
        if self._address.is_azure and self._address.key:
            headers = {"api-key": self._address.key, "Authorization": openai.Omit(), **headers}
        try:
            response = completions.create(
                model=self._settings.model,
                messages=dialect.messages(prompt),
                extra_body=dict(dialect.fields),
                extra_headers=headers,
            ).http_response
        except openai.APIStatusError as error:
            response = error.response
        except openai.APIConnectionError as error:
            cause = error.__cause__ or error
            connected = not type(cause).__name__.startswith(("Connect", "Proxy"))
            self._contacted = self._contacted or connected
            return Refusal(_NO_REPLY if connected else _NO_CONNECTION, f"{type(cause).__name__}: {cause}", "")
        self._contacted = True
        return read_reply(response.status_code, response.headers, response.content)

    def _connect(self) -> Any:
        with self._lock:
            if self._completions is None:
                # The import is slow, and a run that finds every answer in the cache never needs it.
                import openai

                self._completions = openai.OpenAI(
                    base_url=self._address.url,
                    api_key=self._address.key or "EMPTY",
                    default_query=self._address.query,
                    timeout=openai.Timeout(self._settings.request_timeout, connect=_CONNECT_SECONDS),
                    max_retries=0,
                ).chat.completions.with_raw_response
            return self._completions


def _request_fields(settings: Settings) -> dict[str, Any]:
    temperature = _SAMPLING_TEMPERATURE if settings.samples > 1 else 0.0
    fields = {
        "temperature": temperature if settings.temperature is None else settings.temperature,
        "max_tokens": None if "max_completion_tokens" in settings.extra_body else settings.max_tokens,
        "reasoning_effort": settings.reasoning_effort,
        **settings.extra_body,
    }
    return {name: value for name, value in fields.items() if value is not None}
