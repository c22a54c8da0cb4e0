"""Why a request got no reply. A server's wording is only a hint: `adaptive.py` finds out the rest by trying."""

import json
import math
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass
from email.utils import parsedate_to_datetime

from pytest_xrepotest.records import Usage, encodable

#: Our own statuses, for a call that HTTP gave none to.
NO_CONNECTION, NO_REPLY, UNFINISHED = 599, 598, 597

#: Far more than is shown, so that a secret in what is shown is whole and can be blanked.
_READ_CHARACTERS = 10_000
_FILTERED = re.compile(
    r"content[_ ]?(filter|policy|management)|responsibleai|invalid_prompt|data_inspection_failed|moderation|flagged"
)
_TOO_LONG = re.compile(
    r"context[_ ](length|size|window|limit)|maximum (context|model length|prompt length)|(prompt|input) is too long"
    r"|too many (input )?tokens|input token count|string_above_max_length|max_tokens must be at least 1"
)
_RATE = re.compile(r"rate[_ ]?limit|per[_ ]?min|\btpm\b")
_BAD_ACCOUNT = re.compile(r"insufficient_quota|spend[_ ]limit|usage limit|credit balance|api_key_invalid")
_LONG_QUOTA = re.compile(r"per[_ -]?(day|month)|daily|monthly")
_FAULT_OF_THE_REQUEST = re.compile(
    "|".join(["invalid_request", *(each.pattern for each in (_FILTERED, _TOO_LONG, _BAD_ACCOUNT))])
)
_NUMBER = re.compile(r"(?<![\w.-])(?:\d{1,3}(?:,\d{3})+|\d{3,7})(?![\w-])")


@dataclass(frozen=True)
class RequestFailure:
    status: int
    message: str
    #: The error's message and its other fields, in lower case.
    details: str = ""
    #: In seconds.
    retry_after: float | None = None
    #: What the call used all the same.
    usage: Usage = Usage()  # noqa: RUF009 (it is frozen)

    @property
    def cause(self) -> str:
        return self.message if self.status >= UNFINISHED else f"HTTP {self.status}: {self.message}"

    @property
    def is_transient(self) -> bool:
        """The same request may work later."""
        return self.status in (200, 408, 409, 425, 429) or (self.status >= 500 and self.status != 501)

    @property
    def ends_the_run(self) -> bool:
        if self.status == 429 and self.retry_after is None and _LONG_QUOTA.search(self.details):
            return True
        return self.status in (401, 402) or (400 <= self.status < 500 and bool(_BAD_ACCOUNT.search(self.details)))

    @property
    def is_filtered(self) -> bool:
        return not self.is_transient and bool(_FILTERED.search(self.details))

    @property
    def is_too_long(self) -> bool:
        return self.status == 413 or bool(_TOO_LONG.search(self.details))

    @property
    def is_about_rate(self) -> bool:
        """Then it is the account's limit, and not the model's."""
        return self.status == 429 or bool(_RATE.search(self.details))

    @property
    def numbers(self) -> set[int]:
        return {int(each.replace(",", "")) for each in _NUMBER.findall(self.message)}


def failure_in(status: int, headers: Mapping[str, str], body: object) -> RequestFailure:
    """`body` is JSON's value or else the text. Servers agree on no form for it."""
    body = body[0] if isinstance(body, list) and body else body
    error = (body.get("error") or body) if isinstance(body, dict) else body
    fields = error if isinstance(error, dict) else {}
    message = str(fields.get("message") or fields.get("detail") or error)[:_READ_CHARACTERS]
    # A router that has already sent 200 reports its provider's failure in the body.
    if status == 200 and re.fullmatch(r"[45]\d\d", str(fields.get("code"))):
        status = int(fields["code"])
    elif status == 200 and _FAULT_OF_THE_REQUEST.search(f"{fields.get('code')} {fields.get('type')}".lower()):
        status = 400
    others = json.dumps([value for name, value in fields.items() if name not in ("message", "detail")], default=str)
    return RequestFailure(
        status, encodable(" ".join(message.split())), f"{message} {others}".lower(), _retry_after(headers)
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
