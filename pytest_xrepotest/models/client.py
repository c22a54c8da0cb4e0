"""Sends one request with the `openai` client, and reads what comes back."""

import json
import threading
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from typing import Any

from pytest_xrepotest.models.address import Address
from pytest_xrepotest.models.dialect import Dialect
from pytest_xrepotest.models.refusals import NO_CONNECTION, NO_REPLY, UNFINISHED, Refusal, refusal_in
from pytest_xrepotest.models.replies import Reply
from pytest_xrepotest.records import Answer, Prompt, Usage, encodable, tokens_in
from pytest_xrepotest.settings import Settings

_CONNECT_SECONDS = 20.0
#: A gateway gave up on a server that had the prompt, and went on working.
_ABANDONED = (NO_REPLY, 504, 524)


class Client:
    def __init__(self, address: Address, settings: Settings) -> None:
        self._address = address
        self._settings = settings
        self._lock = threading.Lock()
        self._apis: dict[bool, Any] = {}

    def send(self, dialect: Dialect, prompt: Prompt, limit: int | None, begun: Callable[[], None]) -> Answer | Refusal:
        """`begun` is called at a stream's first piece, which shows long before its end that the request was taken."""
        api, deadline = self._api(dialect.is_chat), time.monotonic() + self._settings.request_timeout
        import openai

        headers: dict[str, Any] = dict(self._settings.header)
        if self._address.is_azure and self._address.key:
            headers = {"api-key": self._address.key, "Authorization": openai.Omit(), **headers}
        reply = Reply(tokens_in(prompt))
        try:
            raw = api.create(model=self._settings.model, extra_headers=headers, **dialect.arguments(prompt, limit))
        except openai.APIStatusError as error:
            return _with_cost(refusal_in(error.status_code, error.response.headers, _body(error.response)), prompt)
        except openai.APIConnectionError as error:
            never_arrived = type(error.__cause__).__name__.startswith(("Connect", "Proxy"))
            return _with_cost(Refusal(NO_CONNECTION if never_arrived else NO_REPLY, _described(error)), prompt)
        try:
            with closing(raw.http_response) as response:
                # Some servers take no notice of `stream`.
                if not (dialect.streams and "event-stream" in response.headers.get("content-type", "")):
                    return _whole(dialect, response, reply)
                for piece in raw.parse():
                    (reply.add_chat if dialect.is_chat else reply.add_event)(piece)
                    begun()
                    if time.monotonic() > deadline:
                        raise TimeoutError("the reply ran over --xrepotest-request-timeout")
        # The client lets the faults of its HTTP library and of JSON through, under names that vary with its version.
        except Exception as error:
            if isinstance(error, openai.APIError) and error.body:
                return reply.broken_by(refusal_in(200, {}, error.body))
            return reply.broken_by(Refusal(UNFINISHED, _described(error)))
        return reply.result()

    def _api(self, is_chat: bool) -> Any:
        with self._lock:
            if is_chat not in self._apis:
                # The import is slow, and a run that finds every answer in the cache never needs it.
                import openai

                client = openai.OpenAI(
                    # Azure has its Responses API beside the deployments, and not in each.
                    base_url=self._address.url if is_chat else self._address.url.partition("/deployments/")[0],
                    api_key=self._address.key or "EMPTY",
                    default_query=self._address.query,
                    timeout=openai.Timeout(self._settings.request_timeout, connect=_CONNECT_SECONDS),
                    max_retries=0,
                )
                self._apis[is_chat] = (client.chat.completions if is_chat else client.responses).with_raw_response
            return self._apis[is_chat]


def _whole(dialect: Dialect, response: Any, reply: Reply) -> Answer | Refusal:
    from openai.types.chat import ChatCompletion
    from openai.types.responses import Response

    body = _body(response)
    if not isinstance(body, dict) or not (body.get("choices") or "output" in body):
        return refusal_in(200, response.headers, body)
    if dialect.is_chat:
        reply.add_chat(ChatCompletion.construct(**body))
    else:
        reply.add_response(Response.construct(**body))
    return reply.result()


def _body(response: Any) -> object:
    text = response.read().decode(errors="replace")
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return text


def _described(error: Exception) -> str:
    cause = error.__cause__ or error
    return encodable(f"{type(cause).__name__}: {cause}")


def _with_cost(refusal: Refusal, prompt: Prompt) -> Refusal:
    if refusal.status not in _ABANDONED:
        return refusal
    read = Usage(prompt_tokens=tokens_in(prompt), estimated_tokens=tokens_in(prompt))
    return replace(refusal, usage=read)
