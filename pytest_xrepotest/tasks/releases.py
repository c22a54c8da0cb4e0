"""Turns a library's pinned release, and those of its dependencies, into a repository."""

import shlex
from contextlib import closing
from datetime import date
from pathlib import Path, PurePosixPath
from typing import Annotated

from pydantic import Field

from pytest_xrepotest.errors import HarnessError, UsageError
from pytest_xrepotest.protocols import Files, Language, Packaging
from pytest_xrepotest.sandbox.spec import Layer, SandboxSpec
from pytest_xrepotest.store.archives import tree_digest, tree_in
from pytest_xrepotest.store.digests import digest
from pytest_xrepotest.store.downloads import Downloads, Pin
from pytest_xrepotest.store.trees import without
from pytest_xrepotest.tasks import LoadingContext, Strict
from pytest_xrepotest.tasks.folders import cached_folder

FolderName = Annotated[str, Field(pattern=r"^\w[\w.+-]*$")]
#: Raise it when a language lays out the same release in another way, so that no cached folder stands in.
_LAYOUT_VERSION = 1


class Bundled(Strict):
    """A library that comes with the toolchain."""

    folder: FolderName
    #: Of its tree of files.
    sha256: str


class Release(Strict):
    #: The name by which code imports it, where the registry knows one.
    name: Annotated[str, Field(pattern=r"^\w[\w.+-]*(/\w[\w.+-]*)*$")]
    version: str
    released: date
    archive: Pin | Bundled


class PinnedLibrary(Strict):
    #: That of its repository.
    name: FolderName
    licence: str
    homepage: str
    domain: str
    release: Release
    needs: tuple[Release, ...] = ()
    #: Files and folders of the release that are removed.
    leave_out: tuple[str, ...] = ()
    #: Dependencies that its manifest names, and that are not installed.
    go_without: tuple[str, ...] = ()


def packaging_of(language: Language) -> Packaging:
    if language.packaging is None:
        raise UsageError(f"the plugin for {language.title} cannot make a repository of a library's release")
    return language.packaging


def repository_of(library: PinnedLibrary, language: Language, context: LoadingContext) -> Path:
    def fetch() -> Files:
        context.progress(f"getting {library.name} {library.release.version} (only on first use)")
        own = without(_files_of(library.release, language, context), *library.leave_out)
        needed = {each.name: _files_of(each, language, context) for each in library.needs}
        try:
            files = packaging_of(language).lay_out(own, needed, library.go_without)
        except ValueError as error:
            raise UsageError(f"{library.name} {library.release.version} cannot be used: {error}") from error
        return {f"{library.name}/{path}": content for path, content in files.items()}

    decisive = library.model_dump(mode="json", exclude={"licence", "homepage", "domain"})
    version = digest(_LAYOUT_VERSION, decisive)[:12]
    return cached_folder(f"libraries/{language.name}-{library.name}-{version}", fetch) / library.name


def bundled_files(folder: str, language: Language, context: LoadingContext) -> Files:
    """Only root can read a bundled library's tests, so they are copied in a layer."""
    provider = context.provider()
    if not provider.has_images or language.name in context.settings.image:
        raise UsageError(f"{folder} is taken from our image of {language.title}, so its first use needs Docker")
    step = f'tar -chf library.tar -C "$({packaging_of(language).bundled_folder})"/{shlex.quote(folder)} .'
    with closing(provider.open(SandboxSpec(language, "bundled", layer=Layer(steps=(step,))), 0)) as sandbox:
        if (archive := sandbox.read(f"{sandbox.paths.repo}/library.tar")) is None:
            raise HarnessError(f"the {language.title} toolchain lacks {folder}")
    return tree_in(archive)


def _files_of(release: Release, language: Language, context: LoadingContext) -> Files:
    archive = release.archive
    if isinstance(archive, Bundled):
        files = bundled_files(archive.folder, language, context)
        if tree_digest(files) != archive.sha256:
            raise HarnessError(
                f"the toolchain's {archive.folder} is not the one that the tasks were made for; "
                f"they need our image of {language.title} {release.version}"
            )
        return files
    content = Downloads().pinned(archive)
    return {PurePosixPath(archive.file).name: content} if archive.file.endswith(".whl") else _unpacked(content)


def _unpacked(archive: bytes) -> Files:
    """Without the one folder that holds all of a release, and without any path that leads out of it."""
    tree = {path: each for path, each in tree_in(archive).items() if not {"", ".."} & set(path.split("/"))}
    is_wrapped = len({path.partition("/")[0] for path in tree}) == 1 and all("/" in path for path in tree)
    return {path.partition("/")[2]: each for path, each in tree.items()} if is_wrapped else tree
