"""Harness errors: their verdicts, their causes in one line, and how far each is likely to reach."""

import re
import threading
import traceback
from collections.abc import Sequence
from typing import Literal, TypeVar

from pytest_xrepotest.errors import EndpointError, HarnessError, RecordedFailure, SandboxError, Unrunnable, UsageError
from pytest_xrepotest.records import Outcome, Verdict, printable
from pytest_xrepotest.store.text import without_numbers

#: What else a harness error may strike, besides its own item.
Scope = Literal["task", "repository", "run"]
_Item = TypeVar("_Item")
_SAME_FAILURES_TO_STOP = 5
#: One broken repository says nothing about the others.
_REPOSITORIES_TO_STOP = 3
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


def verdict_of_error(error: Exception, unrunnable: str | None = None) -> Verdict:
    expected = isinstance(error, HarnessError | UsageError)
    message = str(error) if expected else f"{error!r}\n{''.join(traceback.format_exception(error))}"
    reason, _, log = message.partition("\n")
    return Verdict(outcome=Outcome.HARNESS_ERROR, reason=reason, log=log, unrunnable=unrunnable)


def scope_of(error: Exception) -> Scope:
    if isinstance(error, RecordedFailure | Unrunnable):
        return "task"
    return "run" if isinstance(error, EndpointError | SandboxError | UsageError) else "repository"


def probes(items: Sequence[_Item]) -> list[_Item]:
    """One task can be broken by itself, so it takes three, far apart, to condemn a repository."""
    return [items[at] for at in sorted({0, len(items) // 2, len(items) - 1})]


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


class Streak:
    """Notices early that a run only fails. Safe across threads."""

    def __init__(self, repositories: int) -> None:
        self._enough_repositories = min(_REPOSITORIES_TO_STOP, repositories)
        self._lock = threading.Lock()
        self._cause, self._failed = "", list[str]()

    def add(self, repository: str, verdict: Verdict, scope: Scope) -> str | None:
        """Return why the run should stop, if it should. `repository` is written `language/name`."""
        with self._lock:
            if verdict.outcome is not Outcome.HARNESS_ERROR or scope == "task":
                self._failed = []
                return None
            cause = without_numbers(verdict.reason.replace(repository.partition("/")[2], ""))
            self._failed, self._cause = [*self._failed, repository] if cause == self._cause else [repository], cause
            is_wide = scope == "run" or len(set(self._failed)) >= self._enough_repositories
            if is_wide and len(self._failed) >= _SAME_FAILURES_TO_STOP:
                return f"{len(self._failed)} tasks in a row failed the same way: {verdict.reason}"
            return None
