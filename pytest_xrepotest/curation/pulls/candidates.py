"""The repositories that a user names, each opened as a clone and a list of merged changes."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

from pytest_xrepotest.curation import sources
from pytest_xrepotest.curation.pulls.clones import Clone
from pytest_xrepotest.curation.pulls.merges import Pull, merged_in
from pytest_xrepotest.curation.pulls.records import ScoredRepo
from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.store import git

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
    for place, text, base in sources.listed(given):
        if (candidate := _candidate(text, base, revision)) is None:
            raise UsageError(
                f"{place}{git.without_credentials(text)} is no OWNER/NAME, git URL, folder or list of them"
            )
        known = found.setdefault(candidate.name.lower(), candidate)
        if (known.url, known.path, known.revision) != (candidate.url, candidate.path, candidate.revision):
            raise UsageError(f"{place}{candidate.name} is named twice, and its tasks would share ids; keep one")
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


@contextmanager
def open_candidate(
    candidate: Candidate, *, api: str, token: str, all_commits: bool, notify: Callable[[str], None]
) -> Iterator[Opened]:
    """Its pull requests can be read only inside the block. Its clone stays."""
    if candidate.history == "git":
        clone = clone_of(candidate.url, candidate.path, candidate.revision)
        pulls = partial(merged_in, clone, all_commits=all_commits)
        yield Opened(candidate.name, git.without_credentials(candidate.url), candidate.path, 0, clone, pulls)
        return
    if not _GITHUB_NAME.fullmatch(candidate.name):
        raise UsageError(f"{candidate.name!r} is no OWNER/NAME")
    try:
        from pytest_xrepotest.curation.pulls.github import merged, repository_at
    except ImportError as error:
        raise UsageError("GitHub's API needs `pip install 'pytest-xrepotest[github]'`; a git URL does not") from error
    with repository_at(api, token, candidate.name, notify) as found:
        clone = clone_of(found.clone_url, None)
        pulls = partial(merged, found, clone)
        yield Opened(candidate.name, found.clone_url, None, found.stargazers_count or 0, clone, pulls)
