"""Reads a git history, with or without a work tree, and never writes to it."""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime, timezone
from pathlib import Path

from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.store import git
from pytest_xrepotest.store.diffs import make_diff
from pytest_xrepotest.store.trees import Executable, Link

_KINDS: dict[str, type[bytes]] = {"100755": Executable, "120000": Link}


@dataclass(frozen=True)
class Commit:
    id: str
    parents: tuple[str, ...]
    written: datetime
    message: str

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0].strip()

    @property
    def body(self) -> str:
        return self.message.partition("\n")[2].strip()


class Clone:
    def __init__(self, folder: Path, revision: str | None = None) -> None:
        if not git.ask(folder, "rev-parse", "--git-dir") or git.ask(folder, "rev-parse", "--show-prefix").strip():
            raise UsageError(f"{folder} is not the top of a git repository")
        self.folder = folder
        if not (head := self.resolve(revision or "HEAD")):
            raise UsageError(f"{folder} has no " + (f"revision {revision!r}" if revision else "commits"))
        self.head = head

    def resolve(self, revision: str) -> str | None:
        found = git.ask(self.folder, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
        return found.strip() or None

    def log(self, *selection: str) -> list[Commit]:
        """Newest first."""
        shown = self._git(
            "log", "-z", "--no-show-signature", "--encoding=UTF-8", "--format=%H%n%P%n%at%n%B", *selection, "--"
        )
        fields = (_readable(entry).split("\n", 3) for entry in shown.split("\0") if entry)
        return [
            Commit(name, tuple(parents.split()), datetime.fromtimestamp(int(time or 0), timezone.utc), message.strip())
            for name, parents, time, message in fields
        ]

    def changed(self, base: str, fix: str, *, renames: bool = True) -> list[str]:
        """A renamed file counts once, unless both of its names are wanted."""
        names = self._git("diff-tree", "-r", "-z", "--name-only", "-M" if renames else "--no-renames", base, fix)
        return names.split("\0")[:-1]

    def diff(self, base: str, fix: str) -> str:
        """The diff comes from git's plumbing, which a user's settings do not change."""
        diff = self._git("-c", "core.quotePath=true", "diff-tree", "-r", "-p", "--binary", "-M", base, fix)
        if _readable(diff) == diff:
            return diff
        # JSON holds only text, so a file that is not UTF-8 needs git's form for binaries.
        paths = self.changed(base, fix, renames=False)
        return make_diff(
            *({path: tree[path] for path in paths if path in tree} for tree in map(self.files, (base, fix)))
        )

    def files(self, commit: str) -> "Tree":
        return Tree(self._git, self._git("ls-tree", "-r", "-z", "--long", commit))

    def _git(self, *arguments: str) -> str:
        return git.demand(self.folder, *arguments, problem=f"cannot read the history in {self.folder}")


class Tree(Mapping[str, bytes]):
    """A commit's files and links, each read when it is asked for."""

    def __init__(self, run_git: Callable[..., str], listing: str) -> None:
        self._git = run_git
        entries = re.findall(r"(?:^|(?<=\0))(\d+) blob (\w+) +(\d+)\t([^\0]+)", listing)
        self._blobs = {path: (_KINDS.get(mode, bytes), blob) for mode, blob, _, path in entries}
        self.sizes = {path: int(size) for _, _, size, path in entries}

    def __getitem__(self, path: str) -> bytes:
        kind, blob = self._blobs[path]
        return kind(os.fsencode(self._git("cat-file", "blob", blob)))

    def __contains__(self, path: object) -> bool:
        return path in self._blobs

    def __iter__(self) -> Iterator[str]:
        return iter(self._blobs)

    def __len__(self) -> int:
        return len(self._blobs)


def _readable(text: str) -> str:
    return os.fsencode(text).decode(errors="replace")
