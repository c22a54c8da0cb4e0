"""The service's routes."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from concurrent.futures import Future
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Request, Response, Security
from fastapi.exceptions import RequestValidationError
from fastapi.responses import PlainTextResponse, StreamingResponse
from fastapi.security import HTTPBearer

from pytest_xrepotest.service.guard import HEALTH, Guard, refusal
from pytest_xrepotest.service.messages import MOST_ANSWERS, MOST_BYTES, ROUTE, Batch, Message, Result, Results
from pytest_xrepotest.service.monitoring import Monitor
from pytest_xrepotest.service.queue import Queue, QueueFull

#: A load balancer ends a connection that is silent for long, and a client takes silence for a dead server.
HEARTBEAT_SECONDS = 5.0


def make_app(queue: Queue, monitor: Monitor, token: str) -> FastAPI:
    # The pages of documentation would load scripts from elsewhere.
    app = FastAPI(title="XRepoTest rewards", version=version("pytest-xrepotest"), docs_url=None, redoc_url=None)
    app.add_middleware(Guard, token=token, refused=monitor.refused)
    # This puts the token into the schema. The guard checks it, before any of the body is read.
    secured = [Security(HTTPBearer(auto_error=False))]
    no_token = {401: "The token is missing or wrong."}
    most = int(min(MOST_ANSWERS, queue.capacity))
    refusals = {
        400: "The body cannot be read.",
        413: f"There are over {most} answers or {MOST_BYTES} bytes. Send them in parts, after `Retry-After` seconds.",
        422: "The body is no batch.",
        429: "The queue is full. Send the batch again after `Retry-After` seconds.",
    }

    @app.post(ROUTE, response_model=Results, dependencies=secured, responses=_described(no_token | refusals))
    async def rewards(batch: Batch) -> Response:
        """Judge a batch. Until its results are ready, spaces are sent ahead of the JSON text."""
        if len(batch.answers) > most:
            monitor.refused(413)
            return refusal(413, f"a batch can hold {most} answers, not {len(batch.answers)}", retry_after=0)
        try:
            futures = queue.submit(batch.answers)
        except QueueFull as full:
            monitor.refused(429)
            return refusal(429, "the queue is full", retry_after=full.seconds)
        monitor.received(len(futures))
        # Otherwise nginx would keep the spaces from the client.
        return StreamingResponse(_body(futures), media_type="application/json", headers={"X-Accel-Buffering": "no"})

    @app.get(HEALTH, response_model=Message, responses=_described({503: "The sandboxes fail."}))
    async def health() -> Response | Message:
        """The only route that needs no token."""
        return Message(detail="ok") if monitor.is_healthy else refusal(503, "the sandboxes fail")

    @app.get("/metrics", response_class=PlainTextResponse, dependencies=secured, responses=_described(no_token))
    async def metrics() -> str:
        """In Prometheus's text format."""
        return monitor.text(len(queue))

    @app.exception_handler(RequestValidationError)
    async def invalid(_request: Request, error: RequestValidationError) -> Response:
        """FastAPI's own message repeats the input, which can be large and need not be valid text."""
        fault = error.errors()[0]
        return refusal(422, f"{'.'.join(map(str, fault['loc'])):.200}: {fault['msg']}")

    return app


async def _body(futures: Sequence[Future[Result]]) -> AsyncIterator[bytes]:
    waiting = set(map(asyncio.wrap_future, set(futures)))
    while waiting:
        _, waiting = await asyncio.wait(waiting, timeout=HEARTBEAT_SECONDS)
        if waiting:
            yield b" "
    yield Results(results=[each.result() for each in futures]).model_dump_json().encode()


def _described(causes: dict[int, str]) -> dict[int | str, dict[str, Any]]:
    """FastAPI would give a model the route's own media type."""
    body = {"content": {"application/json": {"schema": {"$ref": "#/components/schemas/Message"}}}}
    return {status: {"description": cause, **body} for status, cause in causes.items()}
