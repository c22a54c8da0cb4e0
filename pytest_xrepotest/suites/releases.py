"""The starter tasks of `patch`: real fixes between two releases, which a package manager downloads on first use."""

import hashlib
import shlex
import tempfile
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict

from pytest_xrepotest.environments.origins import Setup
from pytest_xrepotest.errors import HarnessError, UsageError
from pytest_xrepotest.sandbox.sites import INSTALL_SCRIPT, Layer, Site
from pytest_xrepotest.store.archives import pack_files
from pytest_xrepotest.store.diffs import changed, changes_between, make_diff, tree_in, tree_of, write_changes
from pytest_xrepotest.store.digests import digest
from pytest_xrepotest.store.files import storage_faults
from pytest_xrepotest.store.folders import shipped, user_cache
from pytest_xrepotest.store.toml import read_toml
from pytest_xrepotest.suites import Sources
from pytest_xrepotest.suites.pull_requests import PullRequest


class _Data(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Release(_Data):
    version: str
    sha256: str


class ReleasedFix(_Data):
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
    def digest(self) -> str:
        return digest(self.model_dump())


class _Listing(_Data):
    format_version: Literal[1]
    task: tuple[ReleasedFix, ...]


def listing_file() -> Path:
    return shipped("tasks") / "patch/fixes.toml"


def starter_fixes() -> tuple[ReleasedFix, ...]:
    return _Listing.model_validate(read_toml(listing_file(), "list of tasks")).task


def as_pull_request(fix: ReleasedFix, sources: Sources) -> tuple[PullRequest, Path]:
    """With the folder that holds the earlier release."""
    home = user_cache() / "releases" / f"{fix.package}-{digest(fix.before.sha256, fix.after.sha256)[:12]}"
    if not home.is_dir():
        _lay_out(_download(fix, sources), home)
    before, after = (tree_of(home / release.version) for release in (fix.before, fix.after))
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
    return record, home / fix.before.version


def _download(fix: ReleasedFix, sources: Sources) -> dict[str, bytes]:
    """As a layer, so that the language's own client does it, with the user's mirrors, and no code runs on the host."""
    provider, language, releases = sources.provider(), sources.language_for(fix.language), (fix.before, fix.after)
    if provider.name != "docker" or fix.language in sources.settings.image:
        raise UsageError("it is downloaded in one of our images, so its first use needs Docker and no other image")
    layer = Layer(
        manifests="",
        steps=tuple(shlex.join([INSTALL_SCRIPT, fix.package, each.version, each.sha256]) for each in releases),
        script=listing_file().with_name(f"download-{fix.language}.sh").read_bytes(),
        variables={},
        host_variables=language.installer.host_variables if language.installer else "",
        archive=lambda: pack_files({}),
    )
    sandbox = provider.open(Site(language, f"releases-of-{fix.package}", layer=layer), 0)
    try:
        archives = {each.version: sandbox.read(f"{sandbox.paths.repo}/{each.version}") or b"" for each in releases}
    finally:
        sandbox.close()
    for release in releases:
        if hashlib.sha256(archives[release.version]).hexdigest() != release.sha256:
            raise HarnessError(f"{fix.package} {release.version} does not have the hash {release.sha256}")
    return archives


def _lay_out(archives: dict[str, bytes], home: Path) -> None:
    with storage_faults(home):
        home.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=home.parent) as scratch:
            for version, archive in archives.items():
                files = {path.partition("/")[2]: content for path, content in tree_in(archive).items()}
                write_changes(Path(scratch, "home", version), files)
            try:
                Path(scratch, "home").rename(home)
            except OSError:
                # Another run got there first.
                if not home.is_dir():
                    raise
