"""Looks at the containers of runs that a test started, and stands between such a run and its engine."""

import os
import socket
import threading
from contextlib import suppress
from pathlib import Path

from pytest_xrepotest.sandbox import owners
from pytest_xrepotest.sandbox.docker.engine import OWNER_LABEL, connect


def containers_of(*pids):
    labels = [f"{OWNER_LABEL}={owners.process_space()}/{pid}" for pid in pids]
    with connect() as client:
        return [found["Id"] for label in labels for found in client.containers(all=True, filters={"label": label})]


def children_of(pid):
    return [int(child) for file in Path(f"/proc/{pid}/task").glob("*/children") for child in file.read_text().split()]


def runs_a_process(container, word):
    with connect() as client, suppress(Exception):
        return any(word in row[-1] and "supervisor" not in row[-1] for row in client.top(container)["Processes"])
    return False


class Relay:
    """Forwards a loopback port to the engine's socket. It can stall, or cut every connection as a restart does."""

    def __init__(self):
        self._engine = os.environ.get("DOCKER_HOST", "unix:///var/run/docker.sock").removeprefix("unix://")
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._sockets = []
        self.url = f"tcp://127.0.0.1:{self._listener.getsockname()[1]}"
        self.flowing = threading.Event()
        self.flowing.set()
        self.containers_created = 0
        self.refuses_containers = False
        #: Bytes to replace in what passes, with others of the same length.
        self.rewrites = {}
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self):
        sockets, self._sockets = self._sockets, []
        for each in sockets:
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
            each.close()

    def close(self):
        self.flowing.set()
        self._listener.close()
        self.cut()

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                engine = socket.socket(socket.AF_UNIX)
                engine.connect(self._engine)
                self._sockets += [client, engine]
                for ends in ((client, engine), (engine, client)):
                    threading.Thread(target=self._pump, args=ends, daemon=True).start()

    def _pump(self, source, target):
        with suppress(OSError):
            while chunk := source.recv(65536):
                self.flowing.wait()
                if chunk.startswith(b"POST ") and b"/containers/create" in chunk[:60]:
                    self.containers_created += 1
                    if self.refuses_containers:
                        source.shutdown(socket.SHUT_RDWR)
                        break
                for old, new in self.rewrites.items():
                    chunk = chunk.replace(old, new)
                target.sendall(chunk)
        with suppress(OSError):
            target.shutdown(socket.SHUT_WR)
