"""Reads what libtest and rustc write. A test may have overwritten any of it."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from pytest_xrepotest.store.jsonl import json_lines

_RESULT = re.compile(r"(ok|failed|ignored)[ :]")


def decoded(content: bytes | None) -> str:
    return (content or b"").decode(errors="replace")


def results(log: str, names: Collection[str]) -> dict[str, str]:
    """`ok`, `failed` or `ignored` for each test in a `--logfile`. A message of many lines may precede the name."""
    pending, found = set(names), {}
    result = None
    for line in log.split("\n")[:-1]:
        opening = _RESULT.match(line)
        result = result or (opening[1] if opening else None)
        name = line.rpartition(" ")[2]
        if result and name in pending and (result != "ok" or line == f"ok {name}"):
            found[name], result = result, None
            pending.remove(name)
    return found


@dataclass(frozen=True)
class Diagnostic:
    """An error from rustc."""

    message: str
    rendered: str
    #: File and line: the main places first, each followed by the macro calls that it came from.
    places: tuple[tuple[str, int], ...]


def errors(stream: str) -> list[Diagnostic]:
    """Reads the output of `--error-format=json`."""
    found = []
    for entry in json_lines(stream.encode(errors="replace")):
        with suppress(ValueError, KeyError, TypeError, AttributeError):
            if entry["level"].startswith("error"):
                spans = sorted(entry["spans"], key=lambda span: not span["is_primary"])
                places = tuple(place for span in spans for place in _places(span))
                found.append(Diagnostic(str(entry["message"]), str(entry["rendered"]), places))
    return found


def _places(span: Any) -> Iterator[tuple[str, int]]:
    while span:
        yield str(span["file_name"]), int(span["line_start"])
        span = (span["expansion"] or {}).get("span")
