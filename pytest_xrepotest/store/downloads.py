"""Files from package registries, checked against their hashes."""

import hashlib
import os
from collections.abc import Mapping
from typing import Literal

import requests
from pydantic import BaseModel, ConfigDict
from requests.adapters import HTTPAdapter, Retry

from pytest_xrepotest.errors import HarnessError

RegistryName = Literal["debian", "pypi", "crates"]
#: By the variable that names another server.
_SERVERS = {
    "XREPOTEST_DEBIAN_MIRROR": ("Debian", "https://deb.debian.org/debian"),
    "XREPOTEST_DEBIAN_SNAPSHOTS": ("its snapshots", "https://snapshot.debian.org"),
    "XREPOTEST_PYPI_INDEX": ("PyPI", "https://pypi.org"),
    "XREPOTEST_PYPI_FILES": ("PyPI", "https://files.pythonhosted.org"),
    "XREPOTEST_CRATES_INDEX": ("crates.io", "https://index.crates.io"),
    "XREPOTEST_CRATES_FILES": ("crates.io", "https://static.crates.io"),
}
_FILE_SERVERS = {"debian": "DEBIAN_MIRROR", "pypi": "PYPI_FILES", "crates": "CRATES_FILES"}


class Pin(BaseModel):
    """One file of a registry, which can never change."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    registry: RegistryName = "debian"
    #: Below the root of the registry's file server.
    file: str
    sha256: str
    #: Its name in Debian's snapshot archive.
    sha1: str | None = None


class Downloads:
    def __init__(self) -> None:
        self._session = requests.Session()
        retries = Retry(total=3, backoff_factor=0.5, status_forcelist=(429, 500, 502, 503, 504))
        for scheme in ("http://", "https://"):
            self._session.mount(scheme, HTTPAdapter(max_retries=retries))

    def pinned(self, pin: Pin) -> bytes:
        """Debian's mirrors drop a version once a point release replaces it. Its snapshot archive keeps them all."""
        snapshot = {"DEBIAN_SNAPSHOTS": f"file/{pin.sha1}"} if pin.sha1 else {}
        return self.get({_FILE_SERVERS[pin.registry]: pin.file, **snapshot}, pin.sha256)

    def get(self, paths: Mapping[str, str], sha256: str | None = None) -> bytes:
        """From the first server that has it. `paths` gives its path on each."""
        faults = []
        for server, path in paths.items():
            title = _SERVERS[f"XREPOTEST_{server}"][0]
            try:
                reply = self._session.get(f"{address_of(server)}/{path}", timeout=60)
                reply.raise_for_status()
                if sha256 in (None, hashlib.sha256(reply.content).hexdigest()):
                    return reply.content
                faults.append(f"from {title} (it does not match its hash)")
            except requests.RequestException as error:
                faults.append(f"from {title} ({error})")
        variables = " and ".join(f"XREPOTEST_{server}" for server in paths)
        raise HarnessError(
            f"cannot download {next(iter(paths.values()))} {' or '.join(faults)}; {variables} can name another server"
        )


def address_of(server: str) -> str:
    return os.environ.get(f"XREPOTEST_{server}", _SERVERS[f"XREPOTEST_{server}"][1]).rstrip("/")
