"""Asks the service for results, and waits out a full queue or a lost replica."""

import random
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import chain
from threading import Event
from urllib.parse import urlsplit

import requests
from pydantic import ValidationError

from pytest_xrepotest.errors import HarnessError, UsageError
from pytest_xrepotest.service.messages import ROUTE, TOKEN_VARIABLE, Batch, Reply, Result, Results, read_token

#: A large batch goes in parts side by side, so that it reaches several replicas.
_PART, _PARTS_AT_ONCE = 64, 16
#: To connect, and between two signs of life.
_TIMEOUTS = (10, 60)
_FIRST_WAIT, _LONGEST_WAIT = 0.25, 30.0
_TRIES_AFTER_TRANSIENT = 2


class _Unavailable(Exception):
    """Asking again may help."""


def _is_plain_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        _ = parts.port  # To read it is to check it.
    except ValueError:
        return False
    return parts.scheme in ("http", "https") and bool(parts.hostname) and "@" not in parts.netloc and not parts.query


class Client:
    def __init__(self, url: str, patience: float) -> None:
        """`patience` is how many seconds the service may be out of reach."""
        url = url.strip()
        if not _is_plain_address(url):
            raise UsageError(
                f"service must be an address such as http://127.0.0.1:8000; {TOKEN_VARIABLE} has the token"
            )
        self._url = url.rstrip("/").removesuffix(ROUTE) + ROUTE
        self._patience, self._token = patience, read_token()

    def results(self, replies: Sequence[Reply]) -> list[Result]:
        found: dict[Reply, Result] = {}
        # A task's answers stay together.
        wanted = sorted(dict.fromkeys(replies), key=lambda each: (each.language, str(each.task_id)))
        given_up = Event()
        with ThreadPoolExecutor(_PARTS_AT_ONCE) as pool:
            try:
                for _ in range(1 + _TRIES_AFTER_TRANSIENT):
                    parts = [wanted[at : at + _PART] for at in range(0, len(wanted), _PART)]
                    answered = pool.map(partial(self._ask, given_up=given_up), parts)
                    found.update(zip(wanted, chain.from_iterable(answered), strict=True))
                    wanted = [each for each in wanted if found[each].transient]
            finally:
                given_up.set()
        return [found[each] for each in replies]

    def _ask(self, part: list[Reply], given_up: Event) -> list[Result]:
        wait, lost_at = _FIRST_WAIT, None
        while not given_up.is_set():
            try:
                answer = self._post(part, given_up)
            except _Unavailable as cause:
                lost_at = lost_at or time.monotonic()
                if time.monotonic() - lost_at >= self._patience:
                    raise HarnessError(f"{self._url} gave no results for {self._patience:g} s: {cause}") from cause
                answer, wait = wait, min(2 * wait, _LONGEST_WAIT)
            else:
                # A full queue is a sign of life.
                wait, lost_at = _FIRST_WAIT, None
            if isinstance(answer, list):
                return answer
            # Clients that were refused together must not come back together.
            given_up.wait(answer * random.uniform(1, 1.5))
        raise HarnessError("the batch was given up")

    def _post(self, part: list[Reply], given_up: Event) -> list[Result] | float:
        """The results, or how many seconds to wait."""
        body, headers = Batch(answers=part).model_dump_json().encode(), {"Content-Type": "application/json"}
        try:
            # As `auth`, so that no entry in .netrc takes the token's place.
            options = {"auth": self._signed, "timeout": _TIMEOUTS, "allow_redirects": False, "stream": True}
            with requests.post(self._url, body, headers=headers, **options) as response:  # type: ignore[arg-type]
                chunks = []
                for chunk in response.iter_content(1 << 16):
                    if given_up.is_set():
                        return 0
                    chunks.append(chunk)
        except requests.exceptions.SSLError as error:
            raise UsageError(f"{self._url} is not trusted: {error}; REQUESTS_CA_BUNDLE names certificates") from error
        except requests.RequestException as error:
            raise _Unavailable(error) from error
        status, content = response.status_code, b"".join(chunks)
        if status == 200:
            with suppress(ValidationError):
                if len(results := Results.model_validate_json(content).results) == len(part):
                    return results
            if content.strip()[:1] not in (b"", b"{"):
                raise UsageError(f"{self._url} is no service of ours: it answers {content[:80]!r}")
            # A proxy can pass on a body that a dying replica left unfinished.
            raise _Unavailable("its reply was cut short")
        if status == 413:
            if len(part) == 1:
                return [Result.of_error("the reply is too large for the service, or for a proxy before it")]
            return self._ask(part[: len(part) // 2], given_up) + self._ask(part[len(part) // 2 :], given_up)
        if status == 429:
            seconds = response.headers.get("Retry-After", "")
            return min(max(float(seconds), _FIRST_WAIT), _LONGEST_WAIT) if seconds.isdecimal() else 1.0
        if status == 401:
            raise UsageError(f"{self._url} does not accept the token in {TOKEN_VARIABLE}")
        if status >= 500 or status == 408:
            raise _Unavailable(f"status {status}")
        raise UsageError(f"{self._url} answers with status {status}: {content[:200].decode(errors='replace')}")

    def _signed(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers["Authorization"] = f"Bearer {self._token}"
        return request
