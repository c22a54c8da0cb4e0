"""The secrets that a run knows of, and blanking them out of what it shows and stores."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.models.address import Address, find_address, read_key
from pytest_xrepotest.protocols import Cache
from pytest_xrepotest.records import Verdict
from pytest_xrepotest.sandbox import credentials
from pytest_xrepotest.settings import Judging, Settings
from pytest_xrepotest.store.digests import digest

_BLANK = "[redacted]"
_SECRET = re.compile(r"auth|key|token|secret|cookie|sig|passw|credential|^code$", re.IGNORECASE)
_SECRET_VARIABLE = re.compile(r"(^|_)(API_?KEY|KEY|TOKEN|SECRET|PASSWORD)$", re.IGNORECASE)
#: Names of headers and parameters that choose what answers, even if they hold the word "key".
_ROUTING = re.compile(r"rout|model|deploy|adapter|provider|virtual|checkpoint", re.IGNORECASE)
#: Those that neither choose nor hide anything.
_ORDINARY = re.compile(
    r"accept.*|content-type|user-agent|(http-)?referer|x-title|api-version|.*(trace|(request|correlation)-?id).*",
    re.IGNORECASE,
)
#: Unlike a tokenizer's `eos_token`.
_SPECIAL_TOKEN = re.compile(r"<.*>|\[.*\]|\s*")
_LOOKS_LIKE_A_KEY = re.compile(r"(?=.*\d)(?=.*[A-Za-z])(sk-[\w-]{9,}|[\w-]*[A-Za-z\d]{20,}[\w.=-]*)")
# Local servers take placeholders such as "test", which also occur in honest code and must stay there.
_SHORTEST_IN_REPLIES, _SHORTEST_IN_LOGS, _SHORTEST_IN_ERRORS = 12, 8, 5


class Secrets:
    def __init__(self, values: Iterable[str]) -> None:
        self._values = sorted(set(values), key=len, reverse=True)

    @classmethod
    def of_run(cls, settings: Judging) -> "Secrets":
        """What is sent to an endpoint, and what a test could find in its variables or in a file of the repository."""
        given = (pair for variables in settings.env.values() for pair in variables.items())
        values = [value for name, value in given if _SECRET.search(name)]
        values += credentials.secrets_in(value for variables in settings.env.values() for value in variables.values())
        inherited = (value.strip() for name, value in os.environ.items() if _SECRET_VARIABLE.search(name))
        values += (value for value in inherited if len(value) >= _SHORTEST_IN_REPLIES)
        # A run that needs one of these says what is wrong with it. One that replays answers needs none.
        with suppress(UsageError):
            values += credentials.gather(settings.install_secret).searchable
        if isinstance(settings, Settings):
            with suppress(UsageError):
                values += sent_to(find_address(settings), settings)
            with suppress(UsageError):
                values += [read_key(settings.api_key_file)] if settings.api_key_file else []
        return cls(values)

    def in_reply(self, text: str) -> str:
        return self._blanked(text, _SHORTEST_IN_REPLIES)

    def in_error(self, text: str) -> str:
        return self._blanked(text, _SHORTEST_IN_ERRORS)

    def in_verdict(self, verdict: Verdict) -> Verdict:
        texts = verdict.model_dump(include={"reason", "log", "details"})
        blanked = self._in_texts(texts)
        return verdict if blanked == texts else verdict.model_copy(update=blanked)

    def _in_texts(self, value: Any) -> Any:
        if isinstance(value, Mapping):
            return {key: self._in_texts(inner) for key, inner in value.items()}
        if isinstance(value, list | tuple):
            return type(value)(map(self._in_texts, value))
        return self._blanked(value, _SHORTEST_IN_LOGS) if isinstance(value, str) else value

    def _blanked(self, text: str, shortest: int) -> str:
        for secret in self._values:
            if len(secret) >= shortest:
                text = text.replace(secret, _BLANK)
        return text


class BlankingCache:
    """Keeps secrets out of the verdicts in a cache, whichever machine they were made on."""

    def __init__(self, cache: Cache, secrets: Secrets) -> None:
        self._cache = cache
        self._secrets = secrets

    def get(self, kind: str, key: str) -> str | None:
        return self._cache.get(kind, key)

    def put(self, kind: str, key: str, value: str) -> None:
        if kind == "verdicts":
            value = self._secrets.in_verdict(Verdict.model_validate_json(value)).model_dump_json()
        self._cache.put(kind, key, value)


def without_secrets(value: Any, name: str = "") -> Any:
    """Request fields as they can be stored. What only looks like a key may choose a model, so its hash stays."""
    if isinstance(value, Mapping):
        return {key: without_secrets(inner, name if _is_credential(name) else key) for key, inner in value.items()}
    if isinstance(value, list):
        return [without_secrets(each, name) for each in value]
    if not _is_secret_field(name, value):
        return value
    return _BLANK if _is_credential(name) else f"[redacted {digest(value)[:12]}]"


def routing_of(named: Mapping[str, str]) -> dict[str, str]:
    """The hashes of the headers and parameters that may choose what answers. A new key alone changes no answer."""
    return {
        name.lower(): digest(value)[:12]
        for name, value in named.items()
        if not (_ORDINARY.fullmatch(name) or _is_credential(name))
    }


def _is_credential(name: str) -> bool:
    return bool(_SECRET.search(name)) and not _ROUTING.search(name)


def _is_secret_field(name: str, value: object) -> bool:
    if not isinstance(value, str):
        return False
    is_named = _SECRET.search(name) and not _SPECIAL_TOKEN.fullmatch(value)
    return bool(is_named or _LOOKS_LIKE_A_KEY.fullmatch(value) or re.search(r"://[^/@\s]+@", value))


def sent_to(address: Address, settings: Settings) -> Iterator[str]:
    """The secrets that an endpoint is sent, and may echo."""
    yield from filter(None, (address.key, address.password))
    for name, value in (*settings.header.items(), *address.query.items()):
        # The name of a model is no secret, and is in every reply.
        if value.strip() and not _ORDINARY.fullmatch(name) and (_SECRET.search(name) or not _ROUTING.search(name)):
            yield from (value, value.split()[-1])
    yield from _hidden(settings.extra_body, without_secrets(settings.extra_body))


def _hidden(whole: Any, stored: Any) -> Iterator[str]:
    if isinstance(whole, Mapping):
        yield from (each for key in whole for each in _hidden(whole[key], stored[key]))
    elif isinstance(whole, list):
        yield from (each for pair in zip(whole, stored, strict=True) for each in _hidden(*pair))
    elif isinstance(whole, str) and whole != stored and whole.strip():
        yield from (whole, whole.split()[-1])
