"""The socket that a driver connects to, for one run. `docs/drivers.md` gives the lines that it carries."""

import os
import re
import secrets
import selectors
import socket
import struct
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from pytest_xrepotest.protocols import Trial
from pytest_xrepotest.sandbox import limits

_MOST_CONNECTIONS = 256
_LONGEST_ADDRESS = 107
_CREDENTIALS = struct.Struct("iII")


@dataclass(eq=False)
class _Connection:
    socket: socket.socket
    unsent: bytes
    unread: bytearray = field(default_factory=bytearray)


class Channel:
    def __init__(self, request: str, trials: Sequence[Trial], prepare: Callable[[int, Trial], bool]) -> None:
        """`prepare` gets the driver's process id and a trial, and returns whether this driver can have it."""
        self.report, self.unsealed = bytearray(), bytearray()
        self.trials: list[bytearray] = []
        #: Whether the driver was told that no trial is left, although one was.
        self.was_cut_short = False
        self._request, self._waiting, self._prepare = request, list(trials), prepare
        self._secret = secrets.token_hex(16)
        self._trial: Trial | None = None
        self._driver: _Connection | None = None
        self._open: list[_Connection] = []
        self._room = dict.fromkeys((True, False), limits.CHANNEL_BYTES)
        self._fault: OSError | None = None
        self._is_over = False

    @contextmanager
    def listening(self, path: Path) -> Iterator[str]:
        """Gives an address of the socket, which is its path unless that is too long for one."""
        path.unlink(missing_ok=True)
        folder = os.open(path.parent, os.O_RDONLY)
        short = f"/proc/{os.getpid()}/fd/{folder}/{path.name}"
        address = str(path) if len(os.fsencode(path)) <= _LONGEST_ADDRESS else short
        stop, stopped = socket.socketpair()
        try:
            with stop, stopped, socket.socket(socket.AF_UNIX) as self._listener:
                self._listener.bind(address)
                path.chmod(0o666)
                self._listener.listen(_MOST_CONNECTIONS)
                self._listener.setblocking(False)
                thread = threading.Thread(target=self._attend, args=[stopped], name="xrepotest-channel", daemon=True)
                thread.start()
                try:
                    yield address
                finally:
                    stop.close()
                    thread.join()
                self._is_over = True
                self._drain(list(self._open))
        finally:
            os.close(folder)
            for connection in self._open:
                connection.socket.close()
        if self._fault:
            raise self._fault

    def _attend(self, stopped: socket.socket) -> None:
        try:
            while stopped not in (ready := self._ready(stopped)):
                for connection in [each for each in self._open if each.socket in ready]:
                    self._send(connection)
                    self._receive(connection)
                if self._listener in ready:
                    self._greet()
        except OSError as error:
            self._fault = error
            while self._open:
                self._open.pop().socket.close()

    def _ready(self, stopped: socket.socket) -> list[object]:
        with selectors.PollSelector() as selector:
            selector.register(stopped, selectors.EVENT_READ)
            if len(self._open) < _MOST_CONNECTIONS:
                selector.register(self._listener, selectors.EVENT_READ)
            for each in self._open:
                selector.register(each.socket, selectors.EVENT_READ | (selectors.EVENT_WRITE if each.unsent else 0))
            return [key.fileobj for key, _ in selector.select()]

    def _drain(self, connections: list[_Connection]) -> None:
        """Read what ended processes have left in these connections, and in those that were never accepted."""
        while connection := connections.pop(0) if connections else self._greet():
            while self._receive(connection):
                pass

    def _greet(self) -> _Connection | None:
        try:
            accepted = self._listener.accept()[0]
        except BlockingIOError:
            return None
        accepted.setblocking(False)
        request = self._trial.request if self._trial else self._request
        line = f"join {request}\n" if self._driver else f"run {self._secret} {request}\n"
        self._open.append(connection := _Connection(accepted, line.encode(errors="surrogateescape")))
        self._driver = self._driver or connection
        return connection

    def _send(self, connection: _Connection) -> None:
        try:
            sent = connection.socket.send(connection.unsent, socket.MSG_NOSIGNAL)
        except OSError as error:
            sent = 0 if isinstance(error, BlockingIOError) else len(connection.unsent)
        connection.unsent = connection.unsent[sent:]

    def _receive(self, connection: _Connection) -> bool:
        """Return whether there may be more to read."""
        is_driver, chunk = connection is self._driver, b""
        try:
            chunk = connection.socket.recv(1 << 16)
        except BlockingIOError:
            return False
        except OSError:
            pass
        self._room[is_driver] -= len(chunk)
        if not chunk or self._room[is_driver] < 0:
            connection.socket.close()
            with suppress(ValueError):
                self._open.remove(connection)
            return False
        connection.unread += chunk
        if b"\n" in chunk:
            lines, newline, connection.unread = connection.unread.rpartition(b"\n")
            if is_driver:
                self._unseal(connection, bytes(lines + newline))
            else:
                self.unsealed += lines + newline
        return True

    def _unseal(self, driver: _Connection, lines: bytes) -> None:
        # What precedes the secret is dropped, or a test could spoil a line by writing half of one before it.
        for line in re.findall(rb"%s (.*\n)" % self._secret.encode(), lines):
            if line != b"next\n":
                (self.trials[-1] if self._trial else self.report).extend(line)
            elif not self._is_over:
                self._begin_trial(driver)

    def _begin_trial(self, driver: _Connection) -> None:
        self._drain([each for each in self._open if each is not driver])
        pid = _CREDENTIALS.unpack(driver.socket.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, _CREDENTIALS.size))[0]
        if self._waiting and not self._prepare(pid, self._waiting[0]):
            self._waiting, self.was_cut_short = [], True
        self._trial = self._waiting.pop(0) if self._waiting else None
        if self._trial:
            self.trials.append(bytearray())
        driver.unsent += (f"trial {self._trial.request}\n" if self._trial else "end\n").encode(errors="surrogateescape")
