"""The ways out of a test's process. Tests patch `os`, so each keeps the functions that it needs."""

from __future__ import annotations

import _socket
import _thread
import os

_OPEN, _READ, _WRITE, _CLOSE, _STAT = os.open, os.read, os.write, os.close, os.fstat
_SOCKET = _socket.socket


class Notes:
    """Takes lines as they are known, so that they outlive a crash."""

    def add(self, line: str) -> None:
        raise NotImplementedError

    def record(self, key: str, value: object = "true") -> None:
        """A line of the report. `value` must print as JSON, since a test may have patched that module."""
        self.add(f'{{"{key}": {value}}}')


class FileNotes(Notes):
    """A file that several processes add lines to."""

    def __init__(self, path: str) -> None:
        self.path = path
        self._flags = os.O_WRONLY | os.O_CREAT | os.O_APPEND

    def add(self, line: str) -> None:
        file = _OPEN(self.path, self._flags, 0o644)
        _WRITE(file, f"{line}\n".encode(errors="replace"))
        _CLOSE(file)


class Channel(Notes):
    """A connection to the sandbox. `docs/drivers.md` gives the lines."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.descriptor = -1
        self._identity: tuple[int, ...] = ()
        self._seal = ""
        self._lock = _thread.RLock()
        os.register_at_fork(after_in_child=self._unlock)

    def connect(self) -> tuple[str, str]:
        """Returns the first word that the sandbox sends, and the request or user that follows."""
        connection = _SOCKET(_socket.AF_UNIX, _socket.SOCK_STREAM)
        connection.setblocking(True)
        connection.connect(self.path)
        self.descriptor = connection.detach()
        self._identity = _STAT(self.descriptor)[1:3]
        kind, _, rest = self.read().partition(" ")
        if kind == "run":
            self._seal, _, rest = rest.partition(" ")
        elif kind == "join":
            # The harness takes a later connection's lines only with the request's first value.
            self._seal = rest.split('"', 4)[3]
        return kind, rest

    def read(self) -> str:
        """The sandbox sends one line and then waits, so nothing is ever left over."""
        chunks = [_READ(self.descriptor, 1 << 16)]
        while chunks[-1] and not chunks[-1].endswith(b"\n"):
            chunks.append(_READ(self.descriptor, 1 << 16))
        return b"".join(chunks).decode().rstrip("\n")

    def send(self, line: str) -> None:
        data = f"{line}\n".encode(errors="replace")
        while data:
            data = data[_WRITE(self.descriptor, data) :]

    def add(self, line: str) -> None:
        with self._lock:
            try:
                if not self._is_connected():
                    self.connect()
                # A test may have written half a line to this descriptor.
                self.send(f"\n{self._seal} {line}")
            except (OSError, IndexError):
                return

    def close(self) -> None:
        _CLOSE(self.descriptor)
        self.descriptor, self._seal = -1, ""

    def _is_connected(self) -> bool:
        """A test may close the descriptor, or put a pipe in its place to read the secret."""
        try:
            return _STAT(self.descriptor)[1:3] == self._identity
        except OSError:
            return False

    def _unlock(self) -> None:
        self._lock = _thread.RLock()
