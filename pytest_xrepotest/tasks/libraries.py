"""Gets the starter suite's libraries, from Debian's packages or from a toolchain that ships them."""

import shlex
import shutil
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path, PurePosixPath

from filelock import FileLock
from pydantic import BaseModel, ConfigDict

from pytest_xrepotest.errors import HarnessError
from pytest_xrepotest.protocols import Files, Language
from pytest_xrepotest.sandbox.progress import Progress
from pytest_xrepotest.sandbox.providers import Provider
from pytest_xrepotest.sandbox.spec import SandboxSpec
from pytest_xrepotest.store.archives import unpack_files
from pytest_xrepotest.store.debian import DebianArchive, Pin, data_archive
from pytest_xrepotest.store.digests import digest, folder_digest
from pytest_xrepotest.store.files import storage_faults
from pytest_xrepotest.store.folders import shipped, user_cache
from pytest_xrepotest.store.toml import read_toml


class Library(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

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


class Libraries:
    def __init__(self, provider: Callable[[], Provider], progress: Progress) -> None:
        self._provider = provider
        self._progress = progress
        # The packages hold only source code, so one architecture's serve every machine.
        self._debian = DebianArchive("amd64")

    def folder(self, library: Library, language: Language, manifests: Path) -> Path:
        """The library as a repository. Our `manifests` replace what its package lacks or cannot build offline."""
        pin = library.debian_package and pins()[library.debian_package].sha256
        version = digest(library.model_dump(), pin, folder_digest(manifests))[:12]
        home = user_cache() / "libraries" / f"{language.name}-{library.name}-{version}"
        if not home.is_dir():
            with storage_faults(home):
                home.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(f"{home}.lock"):
                if not home.is_dir():
                    self._progress(f"getting {library.name} {library.version} (only on first use)")
                    _lay_out(library, self._files(library, language), manifests, home)
        return home / library.name

    def _files(self, library: Library, language: Language) -> Files:
        if library.debian_package:
            return unpack_files(data_archive(self._debian.pinned(pins()[library.debian_package])))
        sandbox = self._provider().open(SandboxSpec(language, library.name), 0)
        try:
            archive = f"{sandbox.paths.stage}/library.tar"
            wanted = shlex.join(library.paths)
            packed = sandbox.build(f'tar -chf {shlex.quote(archive)} -C "$({library.toolchain_folder})" {wanted}')
            content = sandbox.read(archive)
        finally:
            sandbox.close()
        if not packed.ok or content is None:
            raise HarnessError(f"the {language.title} toolchain lacks {library.name}: {packed.output.strip()}")
        return unpack_files(content)


def _lay_out(library: Library, files: Files, manifests: Path, home: Path) -> None:
    with storage_faults(home), tempfile.TemporaryDirectory(dir=home.parent) as scratch:
        repository = Path(scratch) / "home" / library.name
        for source, target in library.paths.items():
            inside = [path for path in map(PurePosixPath, files) if path.is_relative_to(source)]
            if not inside:
                raise HarnessError(f"{library.name} {library.version} is no longer at {source}; upgrade the plugin")
            for path in inside:
                if ".." not in path.parts:
                    copy = repository / target / path.relative_to(source)
                    copy.parent.mkdir(parents=True, exist_ok=True)
                    copy.write_bytes(files[str(path)])
        if manifests.is_dir():
            shutil.copytree(manifests, repository, dirs_exist_ok=True, copy_function=shutil.copyfile)
        repository.parent.rename(home)
