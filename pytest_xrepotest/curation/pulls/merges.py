"""Finds merged pull requests in a git history, by the messages that forges give their commits."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime

from pytest_xrepotest.curation.pulls.clones import Clone, Commit
from pytest_xrepotest.curation.pulls.records import Dropped

#: The message of a merge on GitHub or Bitbucket, or on GitLab.
_MERGED = re.compile(r"\AMerge[^\n]*?(?:pull request|PR) #(\d{1,9})|^See merge request \S*!(\d{1,9})$", re.MULTILINE)
_SQUASHED = re.compile(r"\(#(\d{1,9})\)$")
_GIVEN_BY_GIT = re.compile(r"Merged? (pull request|PR|branch(es)?|remote|commit|in)\b")
#: `git pull` and its like bring in other people's work, which is no single change.
_CATCHING_UP = re.compile(r"Merge (remote[- ]tracking branch|tag|branch '(main|master|trunk|develop)')")
_TRAILER = re.compile(r"^([\w-]+-by:|Change-Id:|See merge request |#?\s*Conflicts:|-{5,}$).*\n?", re.I | re.M)


@dataclass(frozen=True)
class Pull:
    """A merged change. The fields that cost a request or a git command are functions."""

    number: int | None
    title: str
    body: str
    url: str
    created: datetime
    #: The commit that completed it.
    fix: str
    #: Gives the last commit before the change. Raises `Dropped` if the history lacks that.
    base: Callable[[], str]
    #: Gives an issue's title and text, or None if there is no such issue. A history alone cannot tell.
    issue: Callable[[int], tuple[str, str] | None] | None = None


def merged_in(clone: Clone, *, all_commits: bool) -> Iterator[Pull]:
    """Newest first. With `all_commits`, each commit made directly on the branch counts too."""
    commits = clone.log("--date-order", clone.head)
    on_branch, seen = clone.head, set()
    for commit in commits:
        is_on_branch = commit.id == on_branch
        if is_on_branch and commit.parents:
            on_branch = commit.parents[0]
        pull = _pull_of(clone, commit, is_on_branch=is_on_branch, all_commits=all_commits)
        if pull:
            # A follow-up or a backport repeats a number, but two tasks cannot share an id.
            yield replace(pull, number=None) if pull.number in seen else pull
            seen.add(pull.number)


def squashed_number(subject: str) -> int | None:
    return int(found[1]) if (found := _SQUASHED.search(subject)) else None


def ancestor(clone: Clone, commit: str, steps: int) -> str:
    if base := clone.resolve(f"{commit}~{steps}"):
        return base
    raise Dropped("history", f"the clone lacks the commit before {commit[:12]}")


def before_merge(clone: Clone, commit: Commit) -> str:
    """Drops the merge of a release branch or its like: it is no single change, and repeats other tasks."""
    base = ancestor(clone, commit.id, 1)
    brought = clone.log(f"{base}..{commit.id}") if len(commit.parents) > 1 else []
    others = {number: each for each in brought if (number := _number_of(each)) and number != _number_of(commit)}
    # A single commit's number may as well be that of the issue.
    if len(others) > 1 or any(len(each.parents) > 1 for each in others.values()):
        raise Dropped("history", f"it brings in other pull requests, such as #{max(others)}")
    return base


def _number_of(commit: Commit) -> int | None:
    merged = _MERGED.search(commit.message)
    return int(merged[1] or merged[2]) if merged else squashed_number(commit.subject)


def _pull_of(clone: Clone, commit: Commit, *, is_on_branch: bool, all_commits: bool) -> Pull | None:
    number = _number_of(commit)
    messages, created = [commit.message], commit.written
    if len(commit.parents) > 1:
        if number is None and (not is_on_branch or _CATCHING_UP.match(commit.subject)):
            return None
        own = clone.log("--no-merges", "--reverse", f"{commit.parents[0]}..{commit.id}")
        messages = [commit.body if _GIVEN_BY_GIT.match(commit.subject) else commit.message]
        messages += [each.message for each in own]
        created = min(each.written for each in (commit, *own))
    elif not is_on_branch or (number is None and not all_commits):
        return None
    title, _, body = _joined(messages, number).partition("\n")
    return Pull(number, title.strip(), body.strip(), "", created, commit.id, lambda: before_merge(clone, commit))


def _joined(messages: list[str], number: int | None) -> str:
    """Join messages without repeated paragraphs, and without the pull request's number, which is no issue's."""
    text = _TRAILER.sub("", "\n\n".join(messages))
    paragraphs = re.sub(rf"[ \t]*\(#{number}\)$", "", text, flags=re.MULTILINE).split("\n\n")
    return "\n\n".join(dict.fromkeys(filter(None, map(str.strip, paragraphs))))
