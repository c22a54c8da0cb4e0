"""Where an endpoint is, and which key may go there."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, quote, urlsplit, urlunsplit

from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.settings import Settings
from pytest_xrepotest.store.text import read_text

_OPENAI = "https://api.openai.com/v1"
_AZURE_HOSTS = (".openai.azure.com", ".cognitiveservices.azure.com", ".services.ai.azure.com")


@dataclass(frozen=True)
class Address:
    #: Without credentials or a query, so that it can be shown and stored.
    public_url: str
    is_azure: bool
    url: str = field(repr=False)
    query: dict[str, str] = field(repr=False)
    key: str | None = field(repr=False)
    password: str | None = field(repr=False)

    def client(self, **options: Any) -> Any:
        # The import is slow, and a run that finds every answer in the cache never needs it.
        import openai

        return openai.OpenAI(**{"base_url": self.url, **options}, api_key=self.key or "EMPTY", default_query=self.query)


def find_address(settings: Settings) -> Address:
    base, key = _base_and_key(settings)
    try:
        parts = urlsplit(base)
        valid = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        valid = False
    if not valid:
        raise UsageError("the endpoint must be a URL such as http://localhost:8000/v1 (--xrepotest-api-base)")
    query = dict(parse_qsl(parts.query))
    path = parts.path.rstrip("/").removesuffix("/chat/completions")
    is_azure = (parts.hostname or "").endswith(_AZURE_HOSTS) or "api-version" in query or "/openai/deployments/" in path
    if is_azure and path in ("", "/openai"):
        path = f"/openai/deployments/{quote(settings.model)}" if "api-version" in query else "/openai/v1"
    return Address(
        public_url=urlunsplit((parts.scheme, parts.netloc.rpartition("@")[2], path, "", "")),
        is_azure=is_azure,
        url=urlunsplit((parts.scheme, parts.netloc, path, "", "")),
        query=query,
        key=key,
        password=parts.password,
    )


def _base_and_key(settings: Settings) -> tuple[str, str | None]:
    base = (settings.api_base or os.environ.get("OPENAI_BASE_URL", "")).strip()
    if (settings.api_key or settings.api_key_file) and not base:
        raise UsageError(
            "a key from a flag or a file goes only to an endpoint that you name: "
            f"add --xrepotest-api-base, which is {_OPENAI} for OpenAI"
        )
    if settings.api_key:
        key, holder = settings.api_key.get_secret_value().strip(), "--api_key"
    elif settings.api_key_file:
        key, holder = read_key(settings.api_key_file), str(settings.api_key_file)
    else:
        key, holder = os.environ.get("OPENAI_API_KEY", "").strip(), "OPENAI_API_KEY"
    if not base and not key:
        raise UsageError(
            f"there is no endpoint for the model {settings.model!r}: set OPENAI_API_KEY, or name a server with "
            "--xrepotest-api-base or OPENAI_BASE_URL. The models `reference`, `empty` and `replay:FILE` need none."
        )
    # The HTTP library would quote such a key in its error.
    if not re.fullmatch(r"[!-~]*", key):
        raise UsageError(f"{holder} must hold the key alone, in ASCII, on one line")
    return base or _OPENAI, key or None


def read_key(path: Path) -> str:
    key = read_text(path, "key file").strip()
    if not key:
        raise UsageError(f"the key file {path} is empty")
    return key
