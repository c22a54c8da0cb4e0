"""Removes containers and networks that a killed run left behind.

A running container ends by itself when its run's connection closes. This covers the rest: one that
was created but never started, or whose engine missed the closing.
"""

import os
import socket
import time
from contextlib import suppress
from pathlib import Path

import docker
import docker.errors

OWNER_LABEL = "xrepotest.owner"
_STARTS_WITHIN_SECONDS = 600


def owner() -> str:
    return f"{process_space()}/{os.getpid()}"


def reap(client: docker.APIClient) -> None:
    for container in client.containers(all=True, filters={"label": OWNER_LABEL}):
        if (running := is_running(container["Labels"][OWNER_LABEL])) is not None:
            abandoned = not running
        else:
            idle = container["State"] in ("created", "exited", "dead")
            abandoned = idle and time.time() - container["Created"] > _STARTS_WITHIN_SECONDS
        if abandoned:
            # The engine or another run may be removing it too.
            with suppress(docker.errors.APIError):
                client.remove_container(container["Id"], force=True, v=True)
    for network in client.networks(filters={"label": OWNER_LABEL}):
        if is_running(network["Labels"][OWNER_LABEL]) is False:
            with suppress(docker.errors.APIError):
                client.remove_network(network["Id"])


def is_running(owner: str) -> bool | None:
    """None for a process of another machine."""
    space, _, pid = owner.rpartition("/")
    return is_alive(int(pid)) if space == process_space() and pid.isdigit() else None


def process_space() -> str:
    """Names the set of processes that our ids refer to; other machines can share the engine."""
    try:
        boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
        return f"{boot}-{Path('/proc/self/ns/pid').stat().st_ino}"
    except OSError:
        return socket.gethostname()


def is_alive(pid: int) -> bool:
    if os.name != "posix":
        return True  # Elsewhere, the probe below would end the process.
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    except PermissionError:
        pass
    return True
