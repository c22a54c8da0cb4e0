"""Gets the starter tasks' libraries, from Debian's packages or from a toolchain that ships them."""

import shlex
from collections.abc import Iterator
from contextlib import closing
from functools import cache
from pathlib import Path, PurePosixPath

from pytest_xrepotest.errors import HarnessError
from pytest_xrepotest.protocols import Files, Language
from pytest_xrepotest.sandbox.spec import SandboxSpec
from pytest_xrepotest.store.archives import unpack_files
from pytest_xrepotest.store.debian import data_archive
from pytest_xrepotest.store.digests import digest, files_below, folder_digest
from pytest_xrepotest.store.downloads import Downloads, Pin
from pytest_xrepotest.store.folders import shipped
from pytest_xrepotest.store.toml import read_toml
from pytest_xrepotest.tasks import LoadingContext, Strict
from pytest_xrepotest.tasks.folders import cached_folder


class Library(Strict):
    name: str
    version: str
    licence: str
    homepage: str
    #: One of those in `tasks/debian.toml`.
    debian_package: str | None = None
    #: Instead of a package: a shell command that prints a folder of the language's toolchain.
    toolchain_folder: str | None = None
    #: Where each folder or file of the package or toolchain goes in the repository.
    paths: dict[str, str]


@cache
def pins() -> dict[str, Pin]:
    listed = read_toml(shipped("tasks") / "debian.toml", "list of packages")
    return {name: Pin.model_validate(pin) for name, pin in listed.items()}


def library_folder(library: Library, language: Language, manifests: Path, context: LoadingContext) -> Path:
    """The library as a repository. Our `manifests` replace what its package lacks or cannot build offline."""

    def fetch() -> Files:
        context.progress(f"getting {library.name} {library.version} (only on first use)")
        files = dict(_placed(library, unpack_files(_archive(library, language, context))))
        files |= {str(file.relative_to(manifests)): file.read_bytes() for file in files_below(manifests)}
        return {f"{library.name}/{path}": content for path, content in files.items()}

    pin = library.debian_package and pins()[library.debian_package].sha256
    version = digest(library.model_dump(), pin, folder_digest(manifests))[:12]
    return cached_folder(f"libraries/{language.name}-{library.name}-{version}", fetch) / library.name


def _archive(library: Library, language: Language, context: LoadingContext) -> bytes:
    if library.debian_package:
        # The packages hold only source code, so one architecture's serve every machine.
        return data_archive(Downloads().pinned(pins()[library.debian_package]))
    with closing(context.provider().open(SandboxSpec(language, library.name), 0)) as sandbox:
        archive, wanted = f"{sandbox.paths.stage}/library.tar", shlex.join(library.paths)
        packed = sandbox.build(f'tar -chf {shlex.quote(archive)} -C "$({library.toolchain_folder})" {wanted}')
        if not packed.ok or (content := sandbox.read(archive)) is None:
            raise HarnessError(f"the {language.title} toolchain lacks {library.name}: {packed.output.strip()}")
        return content


def _placed(library: Library, files: Files) -> Iterator[tuple[str, bytes]]:
    for source, target in library.paths.items():
        inside = [path for path in map(PurePosixPath, files) if path.is_relative_to(source) and ".." not in path.parts]
        if not inside:
            raise HarnessError(f"{library.name} {library.version} is no longer at {source}; upgrade the plugin")
        yield from ((str(target / path.relative_to(source)), files[str(path)]) for path in inside)
