"""Where tasks come from: the starter suite, or the user's files."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from pytest_xrepotest.records import Task, TaskId


@dataclass(frozen=True)
class Entry:
    """A task's name in its suite. It is known before anything is downloaded or built."""

    language: str
    task_id: TaskId
    repository: str
    function_name: str
    load: Callable[[], Task]


@dataclass(frozen=True)
class Suite:
    name: str
    entries: Sequence[Entry]
    #: By language: changes with any of its tasks, and not with how a file is saved.
    digests: dict[str, str]
    #: Where the tasks and their reference answers are on disk.
    files: Sequence[Path]
