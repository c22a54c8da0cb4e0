"""Where tasks come from: the starter suite, the official one, or the user's files."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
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
    #: Of one language: changes with any of its tasks, and not with how a file is saved.
    digest: Callable[[str], str]
    #: Where the tasks and their reference answers are on disk.
    files: Sequence[Path]
    #: The repositories come with the images.
    in_image: bool = False
    #: By language: the dataset and revision that the tasks were fetched from.
    origins: Mapping[str, Mapping[str, str | None]] = field(default_factory=dict)
