"""Packages from Debian's archive, checked against the hashes in its index or against our own."""

import hashlib
import lzma
import os
import re
from collections.abc import Iterable
from functools import cached_property

import requests
from pydantic import BaseModel, ConfigDict
from requests.adapters import HTTPAdapter, Retry

from pytest_xrepotest.errors import HarnessError

SUITE = "trixie"
_FIELD = re.compile(r"^(Package|Filename|SHA256|Essential|Depends|Pre-Depends): (.*)$", re.MULTILINE)
_AR_MAGIC_SIZE, _AR_HEADER_SIZE = 8, 60


class Pin(BaseModel):
    """One version of a package."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    #: Below a mirror's root.
    file: str
    sha256: str
    #: Its name in the snapshot archive.
    sha1: str


class DebianArchive:
    def __init__(self, architecture: str) -> None:
        self.mirror = os.environ.get("XREPOTEST_DEBIAN_MIRROR", "https://deb.debian.org/debian").rstrip("/")
        self._snapshots = os.environ.get("XREPOTEST_DEBIAN_SNAPSHOTS", "https://snapshot.debian.org").rstrip("/")
        self._architecture = architecture
        self._session = requests.Session()
        retries = Retry(total=3, backoff_factor=0.5, status_forcelist=(429, 500, 502, 503, 504))
        for place in (self.mirror, self._snapshots):
            self._session.mount(place, HTTPAdapter(max_retries=retries))

    @cached_property
    def _packages(self) -> dict[str, dict[str, str]]:
        """The fields of each package in the index."""
        index = lzma.decompress(self._get(f"dists/{SUITE}/main/binary-{self._architecture}/Packages.xz"))
        stanzas = (dict(_FIELD.findall(stanza)) for stanza in index.decode().split("\n\n"))
        return {fields["Package"]: fields for fields in stanzas if fields}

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
        return self._get(package["Filename"], package["SHA256"])

    def pinned(self, pin: Pin) -> bytes:
        """Mirrors drop a version once a point release replaces it. The snapshot archive keeps them all."""
        return self._get(pin.file, pin.sha256, pin.sha1)

    def _get(self, path: str, sha256: str | None = None, snapshot: str | None = None) -> bytes:
        sources = {"Debian": f"{self.mirror}/{path}"}
        if snapshot:
            sources["its snapshots"] = f"{self._snapshots}/file/{snapshot}"
        faults = []
        for name, url in sources.items():
            try:
                reply = self._session.get(url, timeout=60)
                reply.raise_for_status()
                if sha256 in (None, hashlib.sha256(reply.content).hexdigest()):
                    return reply.content
                faults.append(f"from {name} (it does not match its hash)")
            except requests.RequestException as error:
                faults.append(f"from {name} ({error})")
        raise HarnessError(
            f"cannot download {path} {' or '.join(faults)}; "
            "XREPOTEST_DEBIAN_MIRROR and XREPOTEST_DEBIAN_SNAPSHOTS name other servers"
        )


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
