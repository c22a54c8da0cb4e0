"""What keeps a command away from the host: bubblewrap, or Apptainer."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Protocol

from pytest_xrepotest.protocols import Paths
from pytest_xrepotest.sandbox.limits import DISK_BYTES, PROCESSES


class Bind(NamedTuple):
    source: Path
    target: str
    writable: bool = False


class Scratch(NamedTuple):
    """An empty folder in memory, which ends with the command."""

    target: str
    size: int = DISK_BYTES


class OpenFolder(NamedTuple):
    """A folder inside a scratch folder, to which a test can add entries."""

    target: str


Mount = Bind | Scratch | OpenFolder


@dataclass(frozen=True)
class Command:
    words: Sequence[str]
    cwd: str
    variables: Mapping[str, str]
    mounts: Sequence[Mount]
    is_test: bool = False


class Isolation(Protocol):
    """Each sandbox has its own. `folder` is the sandbox's folder on the host."""

    #: If we are root, commands run as this user of the host.
    user: int
    #: What the sandbox's folder stands for in its paths.
    top: str
    #: Where every command can write: the temp directory first, and the tester's home among them.
    scratch: Sequence[str]
    home: str
    #: Whether it takes SIGTERM as the order to kill the command, and then has work left.
    ends_itself: bool = False
    #: A shell command.
    limiting_processes: str = f"ulimit -u {PROCESSES} 2>/dev/null || ulimit -p {PROCESSES}"

    def paths(self, repository: str) -> Paths: ...

    def wrap(self, folder: Path, command: Command) -> tuple[list[str], Mapping[str, str]]:
        """The command line and the environment that run it in isolation."""

    def has_started(self, folder: Path) -> bool:
        """Whether the last command came to run at all."""


def paths_below(top: str, repository: str) -> Paths:
    return Paths(*(f"{top}/{name}" for name in (f"work/{repository}", "cache", "tools", "stage", "out")))


def as_user(user: int) -> list[str]:
    """The words that give up root's rights. Root is exempt from the limit on processes, even in a user namespace."""
    if os.geteuid():
        return []
    return ["setpriv", f"--reuid={user}", f"--regid={user}", "--clear-groups", "--inh-caps=-all"]
