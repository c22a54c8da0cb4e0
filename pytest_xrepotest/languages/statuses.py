"""Reads the reports that have one JSON value a line."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, get_args

from pytest_xrepotest.protocols import Status


def json_lines(report: bytes | None) -> Iterator[Any]:
    """Without the lines that are something else, such as a last one that was cut short."""
    for line in (report or b"").split(b"\n"):
        with suppress(ValueError, RecursionError):
            yield json.loads(line.decode(errors="replace"))


def reported(report: bytes | None) -> Iterator[tuple[str, Status]]:
    """Our drivers write `[name, status]` as each test ends."""
    for line in json_lines(report):
        if isinstance(line, list) and len(line) == 2 and line[1] in get_args(Status):
            yield str(line[0]), line[1]
