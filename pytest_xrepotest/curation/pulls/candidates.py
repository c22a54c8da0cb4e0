"""The repositories that a user names, each opened as a clone and a list of merged changes."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from pytest_xrepotest.curation import sources
from pytest_xrepotest.curation.pulls.clones import Clone
from pytest_xrepotest.curation.pulls.merges import Pull, merged_in
from pytest_xrepotest.curation.pulls.records import ScoredRepo
from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.store import git

if TYPE_CHECKING:
    from pytest_xrepotest.curation.pulls.github import GitHub

_GITHUB_NAME = re.compile(r"[A-Za-z0-9][\w-]*/(?!\.+$)[\w.-]+", re.ASCII)


@dataclass(frozen=True)
class Candidate:
    name: str
    history: Literal["github", "git"]
    url: str = ""
    path: str | None = None
    revision: str | None = None

    @classmethod
    def scored(cls, repo: ScoredRepo) -> "Candidate":
        return cls(repo.full_name, repo.history, repo.repo_url, if_here(repo.repo_path), repo.revision)


@dataclass(frozen=True)
class Opened:
    name: str
    url: str
    path: str | None
    stars: int
    clone: Clone
    pulls: Callable[[], Iterator[Pull]]


def candidates_in(given: Sequence[str], revision: str | None) -> list[Candidate]:
    found: dict[str, Candidate] = {}
    for place, text, base in (each for argument in given for each in sources.expanded(argument)):
        if (candidate := _candidate(text, base, revision)) is None:
            raise UsageError(
                f"{place}{git.without_credentials(text)} is no OWNER/NAME, git URL, folder or list of them"
            )
        known = found.setdefault(candidate.name.lower(), candidate)
        if (known.url, known.path, known.revision) != (candidate.url, candidate.path, candidate.revision):
            raise UsageError(f"{place}{candidate.name} is named twice, and its tasks would share ids; keep one")
    if not found:
        raise UsageError(f"{', '.join(given)} lists no repository")
    return list(found.values())


def _candidate(text: str, base: Path, revision: str | None) -> Candidate | None:
    if found := git.is_url(text) and sources.URL_AND_REVISION.fullmatch(text):
        return Candidate(_name_in(found[1]), "git", found[1], None, found[2] or revision)
    if folder := sources.folder_at(text, base):
        remote = git.remote_of(folder)
        name = _name_in(remote) if remote else folder.name.removesuffix(".git") or folder.parent.name
        return Candidate(name, "git", remote or folder.as_uri(), str(folder), revision)
    return Candidate(text, "github") if _GITHUB_NAME.fullmatch(text) else None


def _name_in(url: str) -> str:
    parts = re.split("[/:]", git.without_credentials(url).rstrip("/").removesuffix("/.git").removesuffix(".git"))
    return "/".join(parts[-2:])


def if_here(path: str | None) -> str | None:
    """A record may come from another machine, and then its URL has to do."""
    return path if path and os.path.isdir(path) else None  # noqa: PTH112 (never raises)


def clone_of(url: str, path: str | None, revision: str | None = None) -> Clone:
    return Clone(Path(path).absolute(), revision) if path else Clone(git.checkout(url, revision)[0])


class Opener:
    def __init__(self, api: str, token: str | None, notify: Callable[[str], None], *, all_commits: bool) -> None:
        self._api, self._token, self._notify, self._all_commits = api, token, notify, all_commits

    def open(self, candidate: Candidate) -> Opened:
        if candidate.history == "git":
            clone = clone_of(candidate.url, candidate.path, candidate.revision)
            pulls = partial(merged_in, clone, all_commits=self._all_commits)
            return Opened(candidate.name, git.without_credentials(candidate.url), candidate.path, 0, clone, pulls)
        if not _GITHUB_NAME.fullmatch(candidate.name):
            raise UsageError(f"{candidate.name!r} is no OWNER/NAME")
        found = self._github.repository(candidate.name)
        clone = clone_of(found.clone_url, None)
        pulls = partial(self._github.merged, found, clone)
        return Opened(candidate.name, found.clone_url, None, found.stargazers_count or 0, clone, pulls)

    def close(self) -> None:
        if "_github" in vars(self):
            self._github.close()

    @cached_property
    def _github(self) -> "GitHub":
        try:
            from pytest_xrepotest.curation.pulls.github import GitHub
        except ImportError as error:
            raise UsageError(
                "GitHub's API needs `pip install 'pytest-xrepotest[github]'`; a git URL does not"
            ) from error
        return GitHub(self._api, self._token, self._notify)
