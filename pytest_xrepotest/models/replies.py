"""Reads what OpenAI-compatible servers send back. They agree on little beyond the happy path."""

import json
import math
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any, Literal

from pytest_xrepotest.records import Answer, Usage, encodable

_FILTERED = re.compile(r"content[_ ]?(filter|policy|management)|responsibleai|invalid_prompt|data_inspection_failed")
_TOO_LONG = re.compile(
    r"context[_ ](length|size|window|limit)|maximum (context|model length|prompt length)|(prompt|input) is too long"
    r"|too many (input )?tokens|input token count|string_above_max_length|max_tokens must be at least 1"
)
_OUT_OF_CREDIT = re.compile(r"insufficient_quota|billing|credit balance")
_UNKNOWN_MODEL = re.compile(r"model_not_found|(invalid|unknown|not a valid) model|model.{0,80}(not exist|not found)")


@dataclass(frozen=True)
class Refusal:
    """A reply that holds no completion."""

    status: int
    message: str
    #: The error's message, code, type and parameter, in lower case.
    details: str
    #: In seconds.
    retry_after: float | None = None

    @property
    def is_filtered(self) -> bool:
        return self.status in (400, 403, 422) and bool(_FILTERED.search(self.details))

    @property
    def is_too_long(self) -> bool:
        return (self.status == 413 or bool(_TOO_LONG.search(self.details))) and self.status != 429

    @property
    def ends_the_run(self) -> bool:
        if self.status == 429:
            return "insufficient_quota" in self.details
        hopeless = _OUT_OF_CREDIT.search(self.details) or _UNKNOWN_MODEL.search(self.details)
        return self.status in (401, 402, 403, 404, 405) or (self.status == 400 and bool(hopeless))

    @property
    def is_passing(self) -> bool:
        return self.status in (200, 408, 409, 425, 429) or self.status >= 500


def read_reply(status: int, headers: Mapping[str, str], content: bytes) -> Answer | Refusal:
    try:
        body = json.loads(content.decode(errors="replace"), strict=False)
    except (ValueError, RecursionError):
        body = None
    body = body[0] if isinstance(body, list) and body else body
    choice = _mapping(next(iter(_sequence(_mapping(body).get("choices"))), None))
    # A router that has already sent 200 reports its provider's failure in the body.
    error = choice.get("error") or _mapping(body).get("error")
    if status == 200 and choice.keys() & {"message", "finish_reason"} and choice.get("finish_reason") != "error":
        return _answer(choice, _mapping(body))
    fields = _mapping(error) or _mapping(body)
    message = str(fields.get("message") or error or fields.get("detail") or content[:300].decode(errors="replace"))
    if status == 200 and isinstance(fields.get("code"), int):
        status = fields["code"]
    details = " ".join([message, *(str(fields.get(name) or "") for name in ("code", "type", "param", "metadata"))])
    return Refusal(status, encodable(" ".join(message.split())), details.lower(), _retry_after(headers))


def _answer(choice: Mapping[str, Any], body: Mapping[str, Any]) -> Answer:
    """Reasoning that comes in a field or a part of its own is left behind here."""
    message, usage = _mapping(choice.get("message")), _mapping(body.get("usage"))
    content = message.get("content")
    parts = (part for part in map(_mapping, _sequence(content)) if part.get("type") == "text")
    limit: Literal["truncated", "refused"] | None = None
    if choice.get("finish_reason") in ("length", "model_length"):
        limit = "truncated"
    elif choice.get("finish_reason") in ("content_filter", "refusal") or message.get("refusal"):
        limit = "refused"
    prompt_tokens = _count(usage.get("prompt_tokens"))
    # Some servers leave reasoning out of the completion's count, though it is billed and in the total.
    completion_tokens = max(_count(usage.get("completion_tokens")), _count(usage.get("total_tokens")) - prompt_tokens)
    return Answer(
        text=content if isinstance(content, str) else "".join(str(part.get("text") or "") for part in parts),
        limit=limit,
        usage=Usage(prompt_tokens=prompt_tokens, completion_tokens=completion_tokens),
        served_model=encodable(str(body["model"]))[:200] if body.get("model") else None,
    )


def _retry_after(headers: Mapping[str, str]) -> float | None:
    value = headers.get("retry-after", "")
    try:
        seconds = float(headers["retry-after-ms"]) / 1000 if "retry-after-ms" in headers else float(value)
    except ValueError:
        try:
            seconds = parsedate_to_datetime(value).timestamp() - time.time()
        except ValueError:
            return None
    return max(seconds, 0.0) if math.isfinite(seconds) else None


def _mapping(value: object) -> Mapping[str, Any]:
    return value if isinstance(value, dict) else {}


def _sequence(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def _count(value: object) -> int:
    return int(value) if isinstance(value, int | float) and 0 <= value < 2**31 else 0
