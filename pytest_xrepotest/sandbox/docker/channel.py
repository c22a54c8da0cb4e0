"""Requests to a container's supervisor, over the one connection that also keeps it alive."""

import secrets
import shlex
import socket
import struct
from contextlib import suppress
from typing import Any

from pytest_xrepotest.errors import SandboxError

_FRAME_HEADER = struct.Struct(">BxxxL")
_STATUS_DIGITS = 3
_CHUNK = 1 << 18


def words(*arguments: object) -> str:
    """Quote for the supervisor, which reads one line at a time."""
    return " ".join(shlex.quote(str(argument)).replace("\n", "'\"$NL\"'") for argument in arguments)


class Channel:
    def __init__(self, attached: Any, patience: float) -> None:
        self._attached = attached
        # Over a Unix socket or plain TCP, the client wraps the socket in a file object.
        self._socket = getattr(attached, "_sock", attached)
        self._frames = bytearray()
        self.set_patience(patience)

    def set_patience(self, seconds: float) -> None:
        self._socket.settimeout(seconds)

    def ask(self, request: str, payload: bytes = b"") -> tuple[int, bytes]:
        """Return a shell command's exit status and output."""
        mark = secrets.token_hex(12).encode()
        reply = bytearray()
        try:
            self._socket.sendall(b"%s %s\n" % (mark, request.encode()))
            for offset in range(0, len(payload), _CHUNK):
                self._socket.sendall(payload[offset : offset + _CHUNK])
            while not reply.endswith(mark, 0, max(0, len(reply) - _STATUS_DIGITS)):
                reply += self._next_frame()
        except TimeoutError as error:
            raise SandboxError("the container stopped answering; the Docker engine may have stalled") from error
        except (OSError, EOFError) as error:
            said = reply[-500:].decode(errors="replace").strip()
            raise SandboxError(f"the container ended unexpectedly{f': {said}' if said else ''}") from error
        return int(reply[-_STATUS_DIGITS:]), bytes(reply[: -len(mark) - _STATUS_DIGITS])

    def close(self) -> None:
        # Shutting down also wakes a thread that is waiting for a reply.
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        with suppress(OSError, ValueError):
            self._attached._response.close()
        with suppress(OSError):
            self._socket.close()

    def _next_frame(self) -> bytes:
        _stream, size = _FRAME_HEADER.unpack(self._take(_FRAME_HEADER.size))
        return self._take(size)

    def _take(self, size: int) -> bytes:
        while len(self._frames) < size:
            received = self._socket.recv(_CHUNK)
            if not received:
                raise EOFError
            self._frames += received
        taken = bytes(self._frames[:size])
        del self._frames[:size]
        return taken
