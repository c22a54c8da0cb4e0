"""Starter tasks: real fixes between two pinned releases of a library, which are downloaded on first use."""

from pathlib import Path
from typing import Literal

from pytest_xrepotest.benchmarks.patch.pull_requests import PullRequest
from pytest_xrepotest.store.archives import tree_of
from pytest_xrepotest.store.diffs import make_diff
from pytest_xrepotest.store.toml import read_toml
from pytest_xrepotest.store.trees import changed, changes_between
from pytest_xrepotest.tasks import LoadingContext, Strict
from pytest_xrepotest.tasks.releases import PinnedLibrary, Release, repository_of


class ReleasedFix(Strict):
    id: str
    language: str
    #: With its release before the fix.
    library: PinnedLibrary
    after: Release
    #: Where the fix and its tests are. The rest of the later release stays out.
    paths: tuple[str, ...]
    fail_to_pass: tuple[str, ...] = ()
    issue: str


class _Listing(Strict):
    format_version: Literal[1]
    task: tuple[ReleasedFix, ...]


def fixes_in(listing: Path) -> tuple[ReleasedFix, ...]:
    return _Listing.model_validate(read_toml(listing, "list of tasks")).task


def as_pull_request(fix: ReleasedFix, context: LoadingContext) -> tuple[PullRequest, Path]:
    """The record, and the folder that holds the earlier release."""
    language, later = context.language_for(fix.language), fix.library.model_copy(update={"release": fix.after})
    folders = [repository_of(each, language, context) for each in (fix.library, later)]
    before, after = map(tree_of, folders)
    wanted = {path: each for path, each in changes_between(before, after).items() if path.startswith(fix.paths)}
    record = PullRequest(
        instance_id=fix.id,
        repo_url=fix.library.homepage,
        base_commit=fix.library.release.version,
        task_description=fix.issue,
        gold_patch=make_diff(before, changed(before, wanted)),
        fail_to_pass=fix.fail_to_pass,
    )
    return record, folders[0]
