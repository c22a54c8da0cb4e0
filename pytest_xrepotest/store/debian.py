"""Packages from Debian's archive, checked against the hashes in its index."""

import lzma
import re
from collections.abc import Iterable
from functools import cached_property

from pytest_xrepotest.errors import HarnessError
from pytest_xrepotest.store.downloads import Downloads, address_of

SUITE = "trixie"
_MIRROR = "DEBIAN_MIRROR"
_FIELD = re.compile(r"^([\w-]+): ?(.*(?:\n .*)*)", re.MULTILINE)
_AR_MAGIC_SIZE, _AR_HEADER_SIZE = 8, 60


def read_index(downloads: Downloads, name: str) -> dict[str, dict[str, str]]:
    """The fields of each package in an index such as `source/Sources`. Of two versions, the later one is kept."""
    index = lzma.decompress(downloads.get({_MIRROR: f"dists/{SUITE}/main/{name}.xz"}))
    stanzas = (dict(_FIELD.findall(stanza)) for stanza in index.decode().split("\n\n"))
    return {fields["Package"]: fields for fields in stanzas if fields}


class DebianArchive:
    def __init__(self, architecture: str) -> None:
        self.mirror = address_of(_MIRROR)
        self._architecture = architecture
        self._downloads = Downloads()

    @cached_property
    def _packages(self) -> dict[str, dict[str, str]]:
        return read_index(self._downloads, f"binary-{self._architecture}/Packages")

    def smallest_system(self, wanted: Iterable[str]) -> list[str]:
        """The essential packages and the wanted ones, with the first choice of each dependency."""
        waiting = [*wanted, *(name for name, fields in self._packages.items() if fields.get("Essential") == "yes")]
        chosen: set[str] = set()
        while waiting:
            name = waiting.pop()
            if name not in chosen and (fields := self._packages.get(name)):
                chosen.add(name)
                dependencies = f"{fields.get('Pre-Depends', '')},{fields.get('Depends', '')}".split(",")
                waiting += (re.split(r"[ :|(]", choices.strip())[0] for choices in dependencies)
        return sorted(chosen)

    def download(self, name: str) -> bytes:
        package = self._packages.get(name)
        if package is None:
            raise HarnessError(f"Debian {SUITE} has no package {name} for {self._architecture}")
        return self._downloads.get({_MIRROR: package["Filename"]}, package["SHA256"])


def data_archive(deb: bytes) -> bytes:
    """The compressed tar archive of a package's files."""
    offset = _AR_MAGIC_SIZE
    while offset < len(deb):
        start = offset + _AR_HEADER_SIZE
        size = int(deb[offset + 48 : offset + 58])
        if deb.startswith(b"data.tar", offset):
            return deb[start : start + size]
        offset = start + size + size % 2
    raise HarnessError("a Debian package holds no data archive")
