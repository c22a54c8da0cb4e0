"""Turns away a request that lacks the token or is too large, before any route sees it."""

import hmac
import json
from collections.abc import Callable

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pytest_xrepotest.service.messages import MOST_BYTES, TOKEN_VARIABLE

HEALTH = "/health"
_TOO_LARGE = f"a request can hold {MOST_BYTES} bytes"


def refusal(status: int, detail: str, *, retry_after: int | None = None) -> Response:
    headers = {} if retry_after is None else {"Retry-After": str(retry_after)}
    headers |= {"WWW-Authenticate": "Bearer"} if status == 401 else {}
    return Response(json.dumps({"detail": detail}), status, headers, media_type="application/json")


class Guard:
    def __init__(self, app: ASGIApp, token: str, refused: Callable[[int], None]) -> None:
        self._app, self._token, self._refused = app, token.encode(), refused

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        received = 0

        async def within_limit() -> Message:
            """A body that comes in chunks does not say its length."""
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > MOST_BYTES:
                self._refused(413)
                raise HTTPException(413, _TOO_LARGE, {"Retry-After": "0"})
            return message

        if scope["type"] != "lifespan" and (response := self._refusal(scope)):
            self._refused(response.status_code)
            await response(scope, receive, send)
        else:
            await self._app(scope, within_limit, send)

    def _refusal(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        scheme, _, given = headers.get("authorization", "").partition(" ")
        has_token = scheme.lower() == "bearer" and hmac.compare_digest(given.strip().encode(), self._token)
        if not has_token and scope["path"] != HEALTH:
            return refusal(401, f"send the token of {TOKEN_VARIABLE} as `Authorization: Bearer TOKEN`")
        if int(headers.get("content-length", 0)) > MOST_BYTES:
            return refusal(413, _TOO_LARGE, retry_after=0)
        return None
