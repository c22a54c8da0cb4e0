"""What of the host an install may see, and the secrets in it that must go no further."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from pytest_xrepotest.errors import UsageError

_PROXIES = r"(https?|no)_proxy|(HTTPS?|NO)_PROXY"
_USER_INFO = re.compile(r"://([^/@\s]+)@")
_LABELLED = re.compile(r"""(?:password|token|secret|_auth)\w*["']?\s*[:= ]\s*["']?([^\s"',}]+)""", re.IGNORECASE)
_USER_AND_PASSWORD = re.compile(r"""(?:^|\s)["']?[^\s:/"']+:([^\s/"'][^\s"']*)""")
_NAMES_A_SECRET = re.compile("token|password|secret|key|^BUNDLE_(?!MIRROR|BUILD|LOCAL)", re.IGNORECASE)
_SHORTEST_REDACTED = 5
#: A shorter one, such as `password`, occurs in honest code too.
_SHORTEST_SEARCHED = 12


@dataclass(frozen=True)
class Credentials:
    variables: dict[str, str] = field(repr=False)
    #: By their path in the home folder.
    files: dict[str, bytes] = field(repr=False)
    _secrets: frozenset[str] = field(repr=False)

    @property
    def searchable(self) -> list[str]:
        return sorted(each for each in self._secrets if len(each) >= _SHORTEST_SEARCHED and "\n" not in each)

    def redact(self, text: str) -> str:
        # A log is read line by line, and a key can have many.
        lines = {line.strip() for secret in self._secrets for line in secret.splitlines()}
        for secret in sorted(self._secrets | lines, key=len, reverse=True):
            if len(secret) >= _SHORTEST_REDACTED:
                text = text.replace(secret, "[redacted]")
        return _USER_INFO.sub("://[redacted]@", text)


def gather(named: Sequence[str], usual: str = "") -> Credentials:
    """`named` holds the user's variables, and files as FILE or FILE=PATH_IN_HOME. `usual` matches more variables."""
    variables = {name: value for name, value in os.environ.items() if re.fullmatch(f"{_PROXIES}|{usual}", name)}
    files = {}
    for each in named:
        if not re.fullmatch(r"\w+", each):
            place, content = _file(each)
            files[place] = content
        elif each in os.environ:
            variables[each] = os.environ[each]
        else:
            raise UsageError(f"--xrepotest-install-secret: the variable {each} is not set; write ./{each} for a file")
    whole = [value for name, value in variables.items() if name in named or _NAMES_A_SECRET.search(name)]
    texts = [*variables.values(), *(content.decode(errors="replace") for content in files.values())]
    lone = (text.strip() for text in texts[len(variables) :] if len(text.split()) == 1)
    return Credentials(variables, files, frozenset({*whole, *lone, *secrets_in(texts)}))


def secrets_in(texts: Iterable[str]) -> Iterator[str]:
    for text in texts:
        yield from _LABELLED.findall(text)
        for user_info in _USER_INFO.findall(text):
            password = user_info.rpartition(":")[2]
            yield from (user_info, password, unquote(password))
        try:
            yield from _json_secrets(json.loads(text))
        except (ValueError, RecursionError):
            yield from _USER_AND_PASSWORD.findall(text)


def _json_secrets(value: object) -> Iterator[str]:
    if isinstance(value, dict):
        yield from (each for key, inner in value.items() if key != "username" for each in _json_secrets(inner))
    elif isinstance(value, str):
        yield value


def _file(given: str) -> tuple[str, bytes]:
    source, _, place = given.partition("=")
    path = Path(os.path.expanduser(source)).absolute()  # noqa: PTH111 (Path's version raises for an unknown user)
    if not place:
        place = path.name
        with suppress(ValueError, RuntimeError):
            place = path.relative_to(Path.home()).as_posix()
    inside = PurePosixPath(place.removeprefix("~/"))
    if inside.is_absolute() or ".." in inside.parts:
        raise UsageError(f"--xrepotest-install-secret: {place} must be a path inside the home folder")
    try:
        return str(inside), path.read_bytes()
    except OSError as error:
        raise UsageError(f"--xrepotest-install-secret: cannot read {path}: {error.strerror}") from error
