"""The standard streams of a container, or of a process in one."""

import socket
import struct
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import docker

from pytest_xrepotest.protocols import STDOUT
from pytest_xrepotest.sandbox.docker.engine import engine_faults

_FRAME_HEADER = struct.Struct(">BxxxL")
_CHUNK = 1 << 18


class Streams:
    """docker-py's own reader ignores the socket's time limit, so it would wait for ever on a stalled engine."""

    def __init__(self, attached: Any, patience: float | None, *, terminal: bool = False) -> None:
        self._attached, self._terminal = attached, terminal
        # Over a Unix socket or plain TCP, the client wraps the socket in a file object.
        self.socket = getattr(attached, "_sock", attached)
        self.socket.settimeout(patience)

    @classmethod
    def of_new(cls, client: docker.APIClient, container: str) -> "Streams":
        """Attach to a container, and then start it."""
        attached = client.attach_socket(container, {"stdin": 1, "stdout": 1, "stderr": 1, "stream": 1})
        client.start(container)
        return Streams(attached, client.timeout)

    def write(self, data: bytes) -> None:
        for offset in range(0, len(data), _CHUNK):
            self.socket.sendall(data[offset : offset + _CHUNK])

    def read(self) -> tuple[int, bytes]:
        """The next chunk, with the number of its stream. Raise `EOFError` after the last."""
        if self._terminal:
            return STDOUT, self._receive(_CHUNK)
        stream, size = _FRAME_HEADER.unpack(self._exactly(_FRAME_HEADER.size))
        return stream, self._exactly(size)

    def close(self) -> None:
        # Shutting down also wakes a thread that is waiting for output.
        with suppress(OSError):
            self.socket.shutdown(socket.SHUT_RDWR)
        with suppress(OSError, ValueError, AttributeError):
            self._attached._response.close()
        with suppress(OSError):
            self.socket.close()

    def _exactly(self, size: int) -> bytes:
        taken = b""
        while len(taken) < size:
            taken += self._receive(size - len(taken))
        return taken

    def _receive(self, most: int) -> bytes:
        if not (received := self.socket.recv(most)):
            raise EOFError
        return bytes(received)


class ContainerProcess(Streams):
    def __init__(
        self,
        client: Any,
        container: str,
        command: Sequence[str],
        *,
        cwd: str,
        env: Mapping[str, str],
        user: str = "",
        terminal: bool = False,
    ) -> None:
        """`env` belongs to this process alone. Neither the container nor an image made of it records it."""
        self._client = client
        options = {"stdin": True, "tty": terminal, "user": user, "workdir": cwd, "environment": dict(env)}
        with engine_faults("starting a process in a container"):
            self._id = client.exec_create(container, list(command), **options)["Id"]
            super().__init__(client.exec_start(self._id, tty=terminal, socket=True), None, terminal=terminal)

    def end_input(self) -> None:
        with suppress(OSError):
            self.socket.shutdown(socket.SHUT_WR)

    def output(self) -> Iterator[tuple[int, bytes]]:
        with suppress(OSError, EOFError):
            while True:
                yield self.read()

    def resize(self, columns: int, lines: int) -> None:
        with suppress(docker.errors.APIError):
            self._client.exec_resize(self._id, height=lines, width=columns)

    def status(self) -> int:
        with engine_faults("asking how a process ended"):
            while (details := self._client.exec_inspect(self._id))["Running"]:
                time.sleep(0.02)
        return int(details["ExitCode"] or 0)
