"""Sends one request with the `openai` client, and reads what comes back."""

import json
import threading
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from typing import Any

from pytest_xrepotest.models.address import Address
from pytest_xrepotest.models.replies import Reply
from pytest_xrepotest.models.request_failures import NO_CONNECTION, NO_REPLY, UNFINISHED, RequestFailure, failure_in
from pytest_xrepotest.models.request_style import RequestStyle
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

    def send(
        self, style: RequestStyle, prompt: Prompt, limit: int | None, begun: Callable[[], None]
    ) -> Answer | RequestFailure:
        """`begun` is called at a stream's first piece, which shows long before its end that the request was taken."""
        import openai

        timeout = openai.Timeout(self._settings.request_timeout, connect=_CONNECT_SECONDS)
        api, deadline = self._api(style.is_chat, timeout), time.monotonic() + self._settings.request_timeout
        headers: dict[str, Any] = dict(self._settings.header)
        if self._address.is_azure and self._address.key:
            headers = {"api-key": self._address.key, "Authorization": openai.Omit(), **headers}
        reply = Reply(tokens_in(prompt))
        try:
            raw = api.create(model=self._settings.model, extra_headers=headers, **style.arguments(prompt, limit))
        except openai.APIStatusError as error:
            return _with_cost(failure_in(error.status_code, error.response.headers, _body(error.response)), prompt)
        except openai.APIConnectionError as error:
            never_arrived = type(error.__cause__).__name__.startswith(("Connect", "Proxy"))
            return _with_cost(RequestFailure(NO_CONNECTION if never_arrived else NO_REPLY, _described(error)), prompt)
        try:
            with closing(raw.http_response) as response:
                # Some servers take no notice of `stream`.
                if not (style.streams and "event-stream" in response.headers.get("content-type", "")):
                    return _whole(style, response, reply)
                for piece in raw.parse():
                    (reply.add_chat if style.is_chat else reply.add_event)(piece)
                    begun()
                    if time.monotonic() > deadline:
                        raise TimeoutError("the reply ran over --xrepotest-request-timeout")
        # The client lets the faults of its HTTP library and of JSON through, under names that vary with its version.
        except Exception as error:
            if isinstance(error, openai.APIError) and error.body:
                return reply.broken_by(failure_in(200, {}, error.body))
            return reply.broken_by(RequestFailure(UNFINISHED, _described(error)))
        return reply.result()

    def _api(self, is_chat: bool, timeout: object) -> Any:
        with self._lock:
            if is_chat not in self._apis:
                # Azure has its Responses API beside the deployments, and not in each.
                url = self._address.url if is_chat else self._address.url.partition("/deployments/")[0]
                client = self._address.client(base_url=url, timeout=timeout, max_retries=0)
                self._apis[is_chat] = (client.chat.completions if is_chat else client.responses).with_raw_response
            return self._apis[is_chat]


def _whole(style: RequestStyle, response: Any, reply: Reply) -> Answer | RequestFailure:
    from openai.types.chat import ChatCompletion
    from openai.types.responses import Response

    body = _body(response)
    if not isinstance(body, dict) or not (body.get("choices") or "output" in body):
        return failure_in(200, response.headers, body)
    if style.is_chat:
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


def _with_cost(failure: RequestFailure, prompt: Prompt) -> RequestFailure:
    if failure.status not in _ABANDONED:
        return failure
    read = Usage(prompt_tokens=tokens_in(prompt), estimated_tokens=tokens_in(prompt))
    return replace(failure, usage=read)
