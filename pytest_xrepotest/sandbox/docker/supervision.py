"""The harness's end of the connection to a container's first process, whose code is in `supervisor/`."""

import struct
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from pytest_xrepotest.errors import SandboxError
from pytest_xrepotest.protocols import STDOUT
from pytest_xrepotest.sandbox.docker.streams import Streams

Field = bytes | str | float

_SIZE = struct.Struct(">L")
_PARTS = (
    *("settings", "kernel", "clock", "files", "watch", "checkout", "scratch", "snapshot", "writes"),
    *("processes", "streams", "channel", "servers", "jobs", "main"),
)


@cache
def program() -> str:
    """All parts as one text, which is given on the command line because the image has none of our files."""
    files = (Path(__file__).with_name("supervisor") / f"{name}.pl" for name in _PARTS)
    parts = (f'{{\n#line 1 "{file.name}"\n{file.read_text(encoding="utf-8")}}}\n' for file in files)
    return f"use strict; use Errno ();\n{''.join(parts)}"


def packed(fields: Iterable[Field]) -> bytes:
    encoded = (each if isinstance(each, bytes) else str(each).encode(errors="surrogateescape") for each in fields)
    return b"".join(part for each in encoded for part in (_SIZE.pack(len(each)), each))


def optional(content: bytes | None) -> bytes:
    return b"" if content is None else b"+" + content


class Supervisor:
    def __init__(self, streams: Streams, patience: float) -> None:
        self._streams = streams
        self._patience = patience
        self._waiting: list[bytes] = []
        self._closed = False

    def tell(self, name: str, *fields: Field) -> None:
        """Send a request together with the next one that is asked, which raises if this one fails."""
        if self._closed:
            raise SandboxError("the container was closed")
        self._waiting.append(packed([packed([name, 0, 0, *fields])]))

    def ask(self, name: str, *fields: Field, payload: bytes = b"", patience: float | None = None) -> list[bytes]:
        if self._closed:
            raise SandboxError("the container was closed")
        requests, self._waiting = [*self._waiting, packed([packed([name, 1, len(payload), *fields])])], []
        reply, said = bytearray(), b""
        try:
            self._streams.socket.settimeout(patience or self._patience)
            self._streams.write(b"".join(requests))
            self._streams.write(payload)
            while len(reply) < _SIZE.size or len(reply) < _SIZE.size + _SIZE.unpack_from(reply)[0]:
                stream, chunk = self._streams.read()
                if stream == STDOUT:
                    reply += chunk
                else:
                    said = (said + chunk)[-500:]
        except TimeoutError as error:
            raise SandboxError("the container stopped answering; the Docker engine may have stalled") from error
        except (OSError, EOFError) as error:
            cause = said.decode(errors="replace").strip()
            raise SandboxError(f"the container ended unexpectedly{f': {cause}' if cause else ''}") from error
        fault, *results = _unpacked(bytes(reply), _SIZE.size)
        if fault:
            raise SandboxError(fault.decode(errors="replace").strip())
        return results

    def close(self) -> None:
        self._closed = True
        self._streams.close()


def _unpacked(message: bytes, start: int) -> list[bytes]:
    fields = []
    while start < len(message):
        end = start + _SIZE.size + _SIZE.unpack_from(message, start)[0]
        fields.append(message[start + _SIZE.size : end])
        start = end
    return fields
