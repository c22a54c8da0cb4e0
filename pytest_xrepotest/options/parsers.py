"""From an option's text to its value. A `ValueError` without a message says that the text does not fit the metavar."""

import os
import re
from pathlib import Path
from typing import Any

_HEADER = re.compile(r"\s*([\w!#$%&'*+.^`|~-]+)\s*[:=]\s*([ -~]*?)\s*", re.ASCII)


def path(given: str, base: Path) -> str:
    return str(base / os.path.expanduser(given))  # noqa: PTH111 (Path's version raises for an unknown user)


def tasks(given: str, base: Path) -> str:
    return given if given in ("starter", "core", "official") else path(given, base)


def cache(given: str, base: Path) -> str | None:
    return None if given == "off" else path(given, base)


def languages(given: list[str], base: Path) -> tuple[str, ...]:
    return tuple(dict.fromkeys(",".join(given).lower().replace(",", " ").split()))


def shard(given: str, base: Path) -> tuple[str, ...]:
    return tuple(_groups(r"(\d+)\s*/\s*(\d+)", given))


def images(given: list[str], base: Path) -> dict[str, str]:
    return dict(_groups(r"([^=\s]+)=(\S+)", each) for each in given)


def servers(given: list[str], base: Path) -> list[tuple[str, str]]:
    pairs = (_groups(r"([^=\s]+)=(.+)", each) for each in given)
    return sorted({language.lower(): command for language, command in pairs}.items())


def secrets(given: list[str], base: Path) -> list[str]:
    return [each if re.fullmatch(r"\w+|~.*", each) else str(base / each) for each in map(str.strip, given)]


def variables(given: list[str], base: Path) -> dict[str, dict[str, str]]:
    by_scope: dict[str, dict[str, str]] = {}
    for scope, name, value in (_groups(r"([^:=\s]+):(\w+)=(.*)", each) for each in given):
        by_scope.setdefault(scope.lower(), {})[name] = value
    return by_scope


def thresholds(given: list[str], base: Path) -> dict[str, str]:
    pairs = [pair.partition("=") for pair in ",".join(given).split(",") if pair.strip()]
    if wrong := [metric for metric, equals, _ in pairs if not equals]:
        raise ValueError(f"takes METRIC=VALUE, such as test_pass_rate=60, not {wrong[0]!r}")
    return {metric.strip(): value.strip().removesuffix("%") for metric, _, value in pairs}


def headers(given: list[str], base: Path) -> dict[str, str]:
    found = list(map(_HEADER.fullmatch, given))
    if not all(found):
        # The line may hold a key, so the message does not repeat it.
        raise ValueError("takes NAME:VALUE, in ASCII, on one line")
    return {each[1]: each[2] for each in found if each}


def json(given: str, base: Path) -> Any:
    # Unlike the standard parser, this one refuses a nesting that would overflow the stack later.
    from pydantic_core import from_json

    try:
        return from_json(given.encode(errors="replace"))
    except ValueError as error:
        raise ValueError(f"is not valid JSON: {error}") from error


def _groups(pattern: str, given: str) -> Any:
    if (found := re.fullmatch(pattern, given.strip())) is None:
        raise ValueError
    return found.groups()
