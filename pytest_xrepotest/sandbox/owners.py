"""Names the process that owns a container or a folder, so that a later run can tell what was abandoned."""

import os
import socket
from pathlib import Path


def current() -> str:
    return f"{process_space()}/{os.getpid()}"


def is_running(owner: str) -> bool | None:
    """None for a process of another machine."""
    space, _, pid = owner.rpartition("/")
    if space != process_space() or not pid.isdigit():
        return None
    # On other systems, the probe would end the process.
    if os.name == "posix":
        try:
            os.kill(int(pid), 0)
        except OSError as error:
            return not isinstance(error, ProcessLookupError)
    return True


def process_space() -> str:
    """Names the set of processes that our ids refer to; other machines can share the engine."""
    try:
        boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
        return f"{boot}-{Path('/proc/self/ns/pid').stat().st_ino}"
    except OSError:
        return socket.gethostname()
