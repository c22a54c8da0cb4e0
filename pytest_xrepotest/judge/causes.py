"""Says in one line why something cannot run."""

import re

from pytest_xrepotest.records import printable

#: Starts the reason of a task or a repository whose control test failed.
UNRUNNABLE = "unrunnable"
_NAMES_A_CAUSE = re.compile(
    r"error\b|exception\b|\bfatal\b|\bpanic|\bcannot\b|\bcould not\b|\bnot found\b|\bno such\b|\bno matching\b"
    r"|\bundefined\b|\bmissing\b|^E\s|^\S+:\d+:\d+: ",
    re.IGNORECASE,
)
#: The frames of a traceback, the code that they quote, and a test framework's rules and totals.
_FRAME = re.compile(
    r"(File \"|from \S+:\d|#\s?\d* ?\S+[:(]\d|at \S+:\d|\[\d+\] |@ |(raise|throw|except|rescue) |[=_!-]{4})"
)
_LINES_FROM_EACH_END = 2
_LINE_CHARACTERS = 300


def unrunnable(repository: str, cause: str) -> str:
    return f"{UNRUNNABLE} repository {repository}: {abridged(cause)}"


def abridged(message: str) -> str:
    """Its first line, then the lines of its log that name a cause. A compiler gives that first, a traceback last."""
    first, *log = (" ".join(line.split()) for line in printable(message).strip().split("\n"))
    log = [line for line in dict.fromkeys(log) if line and not _FRAME.match(line)]
    causes = [line for line in log if _NAMES_A_CAUSE.search(line)] or log[-_LINES_FROM_EACH_END:]
    shown = dict.fromkeys([*causes[:_LINES_FROM_EACH_END], *causes[-_LINES_FROM_EACH_END:]])
    found = " | ".join(line[:_LINE_CHARACTERS] for line in shown)
    return f"{first.rstrip(':')}: {found}" if found else first
