"""Asks GitHub what git does not know: which pull requests were merged, and what they and their issues say."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import requests
from github import Auth, Github, GithubException, GithubRetry
from github.PullRequest import PullRequest
from github.Repository import Repository

from pytest_xrepotest.curation.pulls.clones import Clone
from pytest_xrepotest.curation.pulls.merges import Pull, ancestor, before_merge, squashed_number
from pytest_xrepotest.curation.pulls.records import Dropped
from pytest_xrepotest.errors import HarnessError, RunRefused

#: The next version no longer names a pull request's merge commit.
_API_VERSION = "2022-11-28"
_TRIES = 6
_GONE = (404, 410)


@contextmanager
def repository_at(api: str, token: str, name: str, notify: Callable[[str], None]) -> Iterator[Repository]:
    retry = _retries(notify, "" if token else "; a token in GITHUB_TOKEN raises it")
    auth = Auth.Token(token) if token else None
    # One request at a time is all that GitHub asks of those who only read.
    with Github(
        base_url=api, auth=auth, per_page=100, retry=retry, seconds_between_requests=None, api_version=_API_VERSION
    ) as client:
        with _asking(name):
            found = client.get_repo(name)
            if not found.clone_url:
                raise HarnessError(f"GitHub's reply about {name} names nothing to clone")
        yield found


def merged(repository: Repository, clone: Clone) -> Iterator[Pull]:
    """Newest first. The order of creation, unlike that of updates, holds still from page to page."""
    seen = set()
    with _asking(f"the pull requests of {repository.full_name}"):
        for pull in repository.get_pulls(state="closed", sort="created", direction="desc"):
            if pull.merged_at and pull.number not in seen:
                seen.add(pull.number)
                said = (pull.title or "", pull.body or "", pull.html_url, pull.created_at)
                base, issue = partial(_base, pull, clone), partial(_issue, repository)
                yield Pull(pull.number, *said, pull.merge_commit_sha or "", base, issue)


def _base(pull: PullRequest, clone: Clone) -> str:
    """`base.sha` will not do: others' changes can lie between it and the merge."""
    if not (fix := clone.resolve(pull.merge_commit_sha or "")):
        raise Dropped("history", "its merge commit is on no branch of the repository")
    (last,) = clone.log("-1", fix)
    if len(last.parents) > 1 or squashed_number(last.subject) == pull.number:
        return before_merge(clone, last)
    # A rebase lays each commit on the branch anew, with its message and date, and GitHub names only the last.
    with _asking(f"the commits of pull request {pull.number}"):
        own = {(each.commit.author.date, each.commit.message.split("\n")[0].strip()) for each in pull.get_commits()}
    landed = clone.log("--first-parent", f"--max-count={len(own) + 1}", fix)
    steps = next((at for at, each in enumerate(landed) if (each.written, each.subject) not in own), len(landed))
    return ancestor(clone, fix, max(steps, 1))


def _issue(repository: Repository, number: int) -> tuple[str, str] | None:
    with _asking(f"issue {number}"):
        try:
            issue = repository.get_issue(number)
        except GithubException as error:
            if error.status in _GONE:
                return None
            raise
        # Pull requests share the issues' numbers.
        return None if issue.pull_request else (issue.title or "", issue.body or "")


@contextmanager
def _asking(what: str) -> Iterator[None]:
    try:
        yield
    except GithubException as error:
        said = error.data.get("message") if isinstance(error.data, dict) else None
        if error.status == 401:
            raise RunRefused(f"GitHub refused the token in GITHUB_TOKEN: {said}") from error
        raise HarnessError(f"cannot get {what} from GitHub: {error.status} {said or ''}".strip()) from error
    except requests.RequestException as error:
        raise HarnessError(f"cannot get {what} from GitHub: {error}") from error
    # The client checks a reply's form with whatever error comes to hand.
    except (ValueError, TypeError, AttributeError, AssertionError, RuntimeError) as error:
        raise HarnessError(f"cannot get {what} from GitHub: the reply is not its API's ({error})") from error


def _retries(notify: Callable[[str], None], advice: str) -> GithubRetry:
    """The client waits out a rate limit, for up to an hour. It copies this object by its class at each try."""

    class Announced(GithubRetry):
        def increment(self, *arguments: Any, **named: Any) -> Any:
            response = named.get("response")
            # GitHub gives either status for a spent limit, but the client looks for the reset time only under 403.
            if response and response.status == 429 and response.headers.get("X-RateLimit-Remaining") == "0":
                response.status = 403
            return super().increment(*arguments, **named)

        def sleep(self, response: Any = None) -> None:
            if response and response.status in (403, 429):
                seconds = self.get_retry_after(response) or self.get_backoff_time()
                notify(f"waiting {seconds:.0f} s for GitHub's rate limit{advice}")
            super().sleep(response)

    return Announced(total=_TRIES - 1, backoff_factor=0.1, status_forcelist=[429, *range(500, 600)])
