"""Keeps what one sandbox made ready for a repository, so that the next need not make it again."""

import zlib
from base64 import b64decode, b64encode
from dataclasses import dataclass

from pytest_xrepotest.protocols import Cache
from pytest_xrepotest.sandbox.limits import MIB
from pytest_xrepotest.store.digests import digest

_KIND = "preparations"
#: Nothing in the cache expires, so what is larger than this is made anew.
_MOST_BYTES = 16 * MIB


@dataclass(frozen=True)
class Preparations:
    cache: Cache
    #: Names the harness, the toolchain and the repository's content.
    scope: str

    def get(self, name: str) -> bytes | None:
        kept = self.cache.get(_KIND, digest(self.scope, name))
        return None if kept is None else zlib.decompress(b64decode(kept))

    def put(self, name: str, content: bytes) -> None:
        if len(content) <= _MOST_BYTES:
            self.cache.put(_KIND, digest(self.scope, name), b64encode(zlib.compress(content, level=1)).decode())
