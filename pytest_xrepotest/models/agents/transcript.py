"""Follows an agent's output as it comes: its turns, what it used, and the text to keep."""

import re
from collections.abc import Mapping
from typing import Any

from pytest_xrepotest.protocols import AgentOutput
from pytest_xrepotest.records import Usage
from pytest_xrepotest.store.jsonl import json_lines

#: Kept of each end. A longer line is not read.
_END_BYTES = 2_000_000


class Transcript:
    def __init__(self, reading: AgentOutput) -> None:
        self._reading = reading
        self._head, self._tail, self._line = bytearray(), bytearray(), b""
        self._turns: set[object] = set()
        self.errors = b""
        self._usage: Usage | None = None
        self.is_out_of_turns = self.has_failed = False

    @property
    def usage(self) -> Usage:
        """Agents report it at their end, so one that was stopped has not."""
        return self._usage or Usage(unreported=1)

    @property
    def turns(self) -> int | None:
        return len(self._turns) if self._reading.turn_event else None

    @property
    def text(self) -> str:
        gap = b"\n[... output cut here ...]\n" if len(self._tail) > _END_BYTES else b""
        return (self._head + gap + self._tail).decode(errors="replace")

    def add_errors(self, chunk: bytes) -> None:
        self.errors = (self.errors + chunk)[-_END_BYTES // 100 :]

    def add(self, chunk: bytes) -> None:
        room = _END_BYTES - len(self._head)
        self._head += chunk[:room]
        self._tail += chunk[room:]
        del self._tail[: -_END_BYTES - 1]
        *lines, self._line = (self._line[-_END_BYTES:] + chunk).split(b"\n")
        for event in json_lines(lines):
            self._note(event)

    def _note(self, event: object) -> None:
        reading = self._reading
        if _matches(event, reading.turn_event):
            self._turns.add(str(_at(event, reading.turn_id)) if reading.turn_id else len(self._turns))
        self.is_out_of_turns |= _matches(event, reading.out_of_turns_event)
        self.has_failed |= _matches(event, reading.failure_event)
        if _matches(event, reading.usage_event):
            read, written = int(_total(event, reading.prompt_tokens)), int(_total(event, reading.completion_tokens))
            thinking = max(0, int(_total(event, reading.total_tokens)) - read - written)
            self._usage = (self._usage or Usage()) + Usage(
                prompt_tokens=read,
                completion_tokens=written + thinking,
                cached_tokens=min(read, int(_total(event, reading.cached_tokens))),
                reasoning_tokens=int(_total(event, reading.reasoning_tokens)) or thinking,
                reported_cost=_total(event, reading.cost) if reading.cost else None,
            )


def _at(event: Any, path: str) -> Any:
    for key in path.split("."):
        event = event.get(key) if isinstance(event, dict) else None
    return event


def _matches(event: object, patterns: Mapping[str, str]) -> bool:
    return bool(patterns) and all(re.fullmatch(wanted, str(_at(event, path))) for path, wanted in patterns.items())


def _total(event: object, paths: tuple[str, ...]) -> float:
    numbers = (_at(event, path) for path in paths)
    return float(sum(each for each in numbers if type(each) in (int, float) and 0 <= each < 1e15))
