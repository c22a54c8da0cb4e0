"""The starter tasks of `patch`: real fixes between two releases, which a package manager downloads on first use."""

import hashlib
import shlex
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Literal

from pytest_xrepotest.benchmarks.patch.pull_requests import PullRequest
from pytest_xrepotest.environments.origins import Setup
from pytest_xrepotest.errors import HarnessError, UsageError
from pytest_xrepotest.sandbox.spec import INSTALL_SCRIPT, Layer, SandboxSpec
from pytest_xrepotest.store.archives import tree_in, tree_of
from pytest_xrepotest.store.diffs import make_diff
from pytest_xrepotest.store.digests import digest
from pytest_xrepotest.store.folders import shipped
from pytest_xrepotest.store.toml import read_toml
from pytest_xrepotest.store.trees import changed, changes_between
from pytest_xrepotest.tasks import LoadingContext, Strict
from pytest_xrepotest.tasks.folders import cached_folder

LISTING = shipped("tasks") / "patch/fixes.toml"


class Release(Strict):
    version: str
    sha256: str


class ReleasedFix(Strict):
    id: str
    language: str
    package: str
    licence: str
    homepage: str
    before: Release
    after: Release
    #: Where the fix and its tests are. The rest of the release stays out.
    paths: tuple[str, ...]
    fail_to_pass: tuple[str, ...]
    issue: str

    @property
    def releases(self) -> dict[str, Release]:
        return {f"{self.package}-{each.version}": each for each in (self.before, self.after)}


class _Listing(Strict):
    format_version: Literal[1]
    task: tuple[ReleasedFix, ...]


def starter_fixes() -> tuple[ReleasedFix, ...]:
    return _Listing.model_validate(read_toml(LISTING, "list of tasks")).task


def as_pull_request(fix: ReleasedFix, context: LoadingContext) -> tuple[PullRequest, Path]:
    """The record, and the folder that holds the earlier release."""
    fixes = [each for each in starter_fixes() if each.language == fix.language]
    hashes = [(each.before.sha256, each.after.sha256) for each in fixes]
    home = cached_folder(f"releases/{fix.language}-{digest(hashes)[:12]}", lambda: _download(fixes, context))
    folders = [home / name for name in fix.releases]
    before, after = map(tree_of, folders)
    wanted = {path: each for path, each in changes_between(before, after).items() if path.startswith(fix.paths)}
    record = PullRequest(
        instance_id=fix.id,
        repo_url=fix.homepage,
        base_commit=fix.before.version,
        task_description=fix.issue,
        gold_patch=make_diff(before, changed(before, wanted)),
        fail_to_pass=fix.fail_to_pass,
        setup=Setup(install=False),
    )
    return record, folders[0]


def _download(fixes: Sequence[ReleasedFix], context: LoadingContext) -> dict[str, bytes]:
    """The language's own client downloads them in a layer, so it uses the user's mirrors and runs off the host."""
    provider, language = context.provider(), context.language_for(fixes[0].language)
    if not provider.has_images or language.name in context.settings.image:
        raise UsageError("it is downloaded in one of our images, so its first use needs Docker and no other image")
    # A client takes one version of a package at a time.
    earlier = [word for each in fixes for word in (each.package, each.before.version, each.before.sha256)]
    later = [word for each in fixes for word in (each.package, each.after.version, each.after.sha256)]
    layer = Layer(
        steps=tuple(shlex.join([INSTALL_SCRIPT, *words]) for words in (earlier, later)),
        script=LISTING.with_name(f"download-{language.name}.sh").read_bytes(),
        host_variables=language.installer.host_variables if language.installer else "",
    )
    releases = {name: release for each in fixes for name, release in each.releases.items()}
    with closing(provider.open(SandboxSpec(language, "starter-fixes", layer=layer), 0)) as sandbox:
        archives = {name: sandbox.read(f"{sandbox.paths.repo}/{name}.tar.gz") or b"" for name in releases}
    for name, release in releases.items():
        if hashlib.sha256(archives[name]).hexdigest() != release.sha256:
            raise HarnessError(f"the download of {name} does not have the hash {release.sha256}")
    trees = {name: tree_in(archive) for name, archive in archives.items()}
    return {f"{name}/{path.partition('/')[2]}": each for name, tree in trees.items() for path, each in tree.items()}
