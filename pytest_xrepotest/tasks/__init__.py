"""Where tasks come from: the starter suite, the official one, or the user's files."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.protocols import Language
from pytest_xrepotest.records import Task, TaskId
from pytest_xrepotest.sandbox.progress import Progress
from pytest_xrepotest.sandbox.providers import Provider
from pytest_xrepotest.settings import Settings


@dataclass(frozen=True)
class Sources:
    """What finding a run's tasks may use."""

    settings: Settings
    language_for: Callable[[str], Language]
    #: Not to be called for a mere listing, which must work without an engine.
    provider: Callable[[], Provider]
    progress: Progress

    def files(self, *patterns: str) -> list[Path]:
        """The task file that the user named, or those in the folder that they named."""
        path = Path(self.settings.tasks).expanduser()
        files = sorted(file for pattern in patterns for file in path.glob(pattern)) if path.is_dir() else [path]
        if not path.exists() or not files:
            kinds = " or ".join(pattern.removeprefix("*") for pattern in patterns)
            fault = f"holds no {kinds} file" if path.exists() else "does not exist"
            raise UsageError(f"{path} {fault}; name a task file, a folder of them, `starter` or `official`")
        return files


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
    #: Of one language: the dataset and revision that its tasks were fetched from.
    origin: Callable[[str], Mapping[str, str | None]] = lambda language: {}
