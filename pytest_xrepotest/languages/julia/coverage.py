"""Reads the marks that the probes set in a file mapped into memory, which outlives a crash or a kill."""

from dataclasses import dataclass

_EXECUTABLE, _RAN = 1, 2


@dataclass(frozen=True)
class Marks:
    entered: bool
    lines: dict[int, bool]


def parse_marks(content: bytes | None, first_line: int, last_line: int) -> Marks | None:
    """One byte for entering the method, then one for each line. None if the answer was never started."""
    if not content or len(content) != last_line - first_line + 2 or not content[0] or max(content) > _RAN:
        return None
    lines = {line: mark == _RAN for line, mark in enumerate(content[1:], first_line) if mark >= _EXECUTABLE}
    return Marks(content[0] == _RAN, lines) if lines else None
