"""A process in a running container, with its standard streams."""

import socket
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import docker
import docker.utils.socket

from pytest_xrepotest.sandbox.docker.engine import engine_faults

STDOUT, STDERR = 1, 2


class Process:
    def __init__(
        self,
        client: docker.APIClient,
        container: str,
        command: Sequence[str],
        *,
        user: str = "",
        cwd: str = "/",
        env: Mapping[str, str] | None = None,
        terminal: bool = False,
    ) -> None:
        """`env` belongs to this process alone. Neither the container nor an image made of it records it."""
        self._client: Any = client
        self._terminal = terminal
        options: Any = {"stdin": True, "tty": terminal, "user": user, "workdir": cwd, "environment": dict(env or {})}
        with engine_faults("starting a process in a container"):
            self._id = self._client.exec_create(container, list(command), **options)["Id"]
            self._attached: Any = self._client.exec_start(self._id, tty=terminal, socket=True)
        # Over a Unix socket or plain TCP, the client wraps the socket in a file object.
        self._socket: Any = getattr(self._attached, "_sock", self._attached)
        self._socket.settimeout(None)

    def write(self, data: bytes) -> None:
        self._socket.sendall(data)

    def end_input(self) -> None:
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_WR)

    def output(self) -> Iterator[tuple[int, bytes]]:
        """Chunks with the number of their stream, until the process ends or is closed."""
        with suppress(OSError, ValueError, docker.utils.socket.SocketError):
            yield from docker.utils.socket.frames_iter(self._attached, self._terminal)  # type: ignore[no-untyped-call]

    def resize(self, columns: int, lines: int) -> None:
        with suppress(docker.errors.APIError):
            self._client.exec_resize(self._id, height=lines, width=columns)

    def status(self) -> int:
        """Once its output has ended."""
        with engine_faults("asking how a process ended"):
            while (details := self._client.exec_inspect(self._id))["Running"]:
                time.sleep(0.02)
        return int(details["ExitCode"] or 0)

    def close(self) -> None:
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        with suppress(OSError, ValueError, AttributeError):
            self._attached._response.close()
        with suppress(OSError):
            self._socket.close()
