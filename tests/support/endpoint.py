"""A scripted stand-in for an OpenAI-compatible endpoint, on loopback."""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

DROP = object()


@dataclass
class Reply:
    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)


@dataclass
class Stream:
    """Server-sent events. One that `breaks` loses its connection after them."""

    events: list
    breaks: bool = False


@dataclass
class Request:
    path: str
    headers: dict
    body: dict

    @property
    def prompt(self):
        return self.body.get("messages", self.body.get("input"))[-1]["content"]

    @property
    def limit(self):
        return next((self.body[name] for name in self.body if name.startswith("max_")), None)


def completion(content, finish_reason="stop", **message):
    choice = {
        "index": 0,
        "message": {"role": "assistant", "content": content, **message},
        "finish_reason": finish_reason,
    }
    usage = {"prompt_tokens": 70, "completion_tokens": 30, "total_tokens": 100}
    return Reply({"id": "1", "object": "chat.completion", "model": "served-0501", "choices": [choice], "usage": usage})


def chunks(whole, *, with_usage=True):
    """A completion as OpenAI streams it: the role, the text in pieces, the reason for its end, and the counts."""
    (choice,) = whole["choices"]
    text, common = choice["message"].get("content"), {"id": "1", "object": "chat.completion.chunk"}
    pieces = [text[: len(text) // 2], text[len(text) // 2 :]] if isinstance(text, str) else [text]
    deltas = [{**choice["message"], "content": ""}, *({"content": each} for each in pieces)]
    choices = [{"index": 0, "delta": each, "finish_reason": None} for each in deltas]
    choices.append({"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]})
    events = [{**common, "model": whole["model"], "choices": [each]} for each in choices]
    counts = [{**common, "model": whole["model"], "choices": [], "usage": whole["usage"]}] if with_usage else []
    return [*events, *counts, "[DONE]"]


def failure(status, message, headers=None, **fields):
    return Reply({"error": {"message": message, **fields}}, status, headers or {})


class Endpoint(ThreadingHTTPServer):
    """`respond` maps each request to a reply, to text for a completion, to a stream, or to DROP."""

    daemon_threads = True
    request_queue_size = 128
    #: Whether a completion is streamed if its request asks for that.
    streams = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests = []
        self.respond = lambda request: "No idea."
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def script(self, *replies):
        """One reply for each request in turn. The last one repeats."""
        self.respond = lambda request: replies[min(len(self.requests), len(replies)) - 1]

    def close(self):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = Request(self.path, {name.lower(): value for name, value in self.headers.items()}, body)
        self.server.requests.append(request)
        reply = self.server.respond(request)
        if reply is DROP:
            return
        reply = completion(reply) if isinstance(reply, str) else reply
        is_completion = isinstance(getattr(reply, "body", None), dict) and reply.body.get("object") == "chat.completion"
        if is_completion and body.get("stream") and self.server.streams:
            reply = Stream(chunks(reply.body, with_usage="stream_options" in body))
        if isinstance(reply, Stream):
            lines = (each if isinstance(each, str) else json.dumps(each) for each in reply.events)
            events = "".join(f"data: {line}\n\n" for line in lines).encode()
            promised = len(events) + reply.breaks
            reply = Reply(events, 200, {"Content-Type": "text/event-stream", "Content-Length": promised})
        content = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        with suppress(ConnectionError):
            self.send_response(reply.status)
            for name, value in {
                "Content-Type": "application/json",
                "Content-Length": len(content),
                **reply.headers,
            }.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, *arguments):
        pass
