"""Finds a library's newest release, and pins its archive."""

import hashlib
import io
import json
import re
import tarfile
from collections.abc import Iterable, Iterator
from contextlib import closing
from datetime import date, datetime, timezone
from functools import cached_property
from typing import NamedTuple
from urllib.parse import urlsplit

from packaging.specifiers import SpecifierSet
from packaging.version import InvalidVersion, Version

from pytest_xrepotest.errors import HarnessError, UsageError
from pytest_xrepotest.protocols import Language
from pytest_xrepotest.sandbox.spec import SandboxSpec
from pytest_xrepotest.store.archives import tree_digest
from pytest_xrepotest.store.debian import SUITE, read_index
from pytest_xrepotest.store.downloads import Downloads, Pin
from pytest_xrepotest.tasks import LoadingContext
from pytest_xrepotest.tasks.releases import Bundled, Release, bundled_files, packaging_of

#: A registry, a package, and optionally a version.
SOURCE = re.compile(r"(debian|pypi|crates|toolchain):(\w[\w.+-]*)(?:@(\S+))?")
_UPSTREAM_ARCHIVE = re.compile(r"(\w{64}) \d+ (\S+_(\S+)\.orig\.tar\.\w+)$", re.MULTILINE)


class _Offer(NamedTuple):
    version: str
    released: str
    archive: Pin


class Registries:
    def __init__(self, context: LoadingContext) -> None:
        self._context, self._downloads = context, Downloads()

    def release(self, source: str, language: Language, *, is_dependency: bool = False) -> Release:
        found = SOURCE.fullmatch(source)
        assert found, "a list of libraries is checked when it is read"
        registry, name, version = found.groups()
        toolchain = packaging_of(language).toolchain_version
        if registry == "pypi":
            ending = "-none-any.whl" if is_dependency else ".tar.gz"
            release = _newest(source, name, version, self._on_pypi(name, ending, toolchain))
        elif registry == "crates":
            release = _newest(source, name, version, self._on_crates(name, toolchain))
        else:
            release = self._in_debian(name) if registry == "debian" else self._in_toolchain(name, language)
        if version not in (None, release.version):
            raise UsageError(f"{source}: only the version {release.version} is offered")
        return release

    def _on_pypi(self, name: str, ending: str, python: str) -> Iterator[_Offer]:
        listed = json.loads(self._downloads.get({"PYPI_INDEX": f"pypi/{name}/json"}))
        for version, file in ((version, each) for version, files in listed["releases"].items() for each in files):
            if file["filename"].endswith(ending) and not file["yanked"] and _allows(file["requires_python"], python):
                path = urlsplit(file["url"]).path.lstrip("/")
                yield _Offer(
                    version, file["upload_time"], Pin(registry="pypi", file=path, sha256=file["digests"]["sha256"])
                )

    def _on_crates(self, name: str, rust: str) -> Iterator[_Offer]:
        folder = {1: "1", 2: "2", 3: f"3/{name[0]}"}.get(len(name), f"{name[:2]}/{name[2:4]}")
        for each in map(json.loads, self._downloads.get({"CRATES_INDEX": f"{folder}/{name}".lower()}).splitlines()):
            if not each["yanked"] and each.get("pubtime") and _allows(f">={each.get('rust_version') or 0}", rust):
                file = f"crates/{each['name']}/{each['name']}-{each['vers']}.crate"
                yield _Offer(each["vers"], each["pubtime"], Pin(registry="crates", file=file, sha256=each["cksum"]))

    @cached_property
    def _debian_sources(self) -> dict[str, dict[str, str]]:
        return read_index(self._downloads, "source/Sources")

    def _in_debian(self, name: str) -> Release:
        """The authors' own archive, without Debian's patches."""
        fields = self._debian_sources.get(name, {})
        if not (found := _UPSTREAM_ARCHIVE.search(fields.get("Checksums-Sha256", ""))):
            raise UsageError(f"Debian {SUITE} has no source package {name} with an upstream archive")
        pin = Pin(file=f"{fields['Directory']}/{found[2]}", sha256=found[1])
        archive = self._downloads.pinned(pin)
        return Release(
            name=fields.get("Go-Import-Path", name).replace(",", " ").split()[0],
            version=found[3],
            released=_day_of_newest_file(archive),
            archive=pin.model_copy(update={"sha1": hashlib.sha1(archive).hexdigest()}),
        )

    def _in_toolchain(self, name: str, language: Language) -> Release:
        if not (command := packaging_of(language).bundled_release):
            raise UsageError(f"no library comes with the toolchain of {language.title}")
        with closing(self._context.provider().open(SandboxSpec(language, name), 0)) as sandbox:
            if not (said := sandbox.build(command)).ok:
                raise HarnessError(f"cannot tell the release of {language.title}: {said.output.strip()}")
        version, day = said.output.split()
        archive = Bundled(folder=name, sha256=tree_digest(bundled_files(name, language, self._context)))
        return Release(name=name, version=version, released=date.fromisoformat(day), archive=archive)


def _allows(requirement: str | None, toolchain: str) -> bool:
    try:
        return not toolchain or SpecifierSet(requirement or "").contains(toolchain)
    except ValueError:
        return False


def _newest(source: str, name: str, wanted: str | None, offers: Iterable[_Offer]) -> Release:
    fitting = [each for each in offers if (each.version == wanted if wanted else _final_version(each.version))]
    if not fitting:
        raise UsageError(f"{source}: no release fits the image's toolchain and has an archive of the kind needed")
    version, released, archive = max(fitting, key=lambda each: _final_version(each.version) or Version("0"))
    return Release(name=name, version=version, released=date.fromisoformat(released[:10]), archive=archive)


def _final_version(text: str) -> Version | None:
    try:
        return None if Version(text).is_prerelease else Version(text)
    except InvalidVersion:
        return None


def _day_of_newest_file(archive: bytes) -> date:
    """Debian does not record when the authors released it."""
    with tarfile.open(fileobj=io.BytesIO(archive)) as opened:
        return datetime.fromtimestamp(max(each.mtime for each in opened if each.isfile()), timezone.utc).date()
