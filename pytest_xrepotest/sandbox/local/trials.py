"""Makes the local sandbox ready for each trial of one driver.

The harness is outside the sandbox, and can only take back the files that a test added.
After a test that left anything else, the driver gets no more trials and a new one is started.
"""

import os
import re
import signal
import socket
import struct
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from pytest_xrepotest.protocols import Trial
from pytest_xrepotest.sandbox.local import processes
from pytest_xrepotest.sandbox.local.watch import Watch

DRIVING = Path(__file__).with_name("driving.sh").read_text(encoding="utf-8")
_ANSWERS_WITHIN_SECONDS = 5
_CREDENTIALS = struct.Struct("iII")
_TIME = re.compile(rb"(\d+)m([\d.,]+)s")


class ShownFile:
    """The protected file, while tests find other content in it."""

    def __init__(self, file: Path | None) -> None:
        self._file = file
        self._kept: tuple[bytes, os.stat_result] | None = None
        self._time = 0
        #: What was last written to it.
        self.content: bytes | None = None

    def show(self, source: bytes | None) -> None:
        """None brings back the builder's content and times."""
        if source is None and self._kept is None:
            return
        if self._file is None:
            raise FileNotFoundError("no file of the repository is protected")
        content, facts = self._kept = self._kept or (self._file.read_bytes(), self._file.stat())
        self.content = content if source is None else source
        # In place, since a test sees it through a mount.
        self._file.write_bytes(self.content)
        # Some caches compare whole seconds.
        self._time = max(int(time.time()), 1 + (self._time or int(facts.st_mtime)))
        modified = facts.st_mtime_ns if source is None else self._time * 10**9
        os.utime(self._file, ns=(self._file.stat().st_atime_ns, modified))


class Trials:
    def __init__(self, shown: ShownFile, repo: str, scratch: Sequence[str], *, isolated: bool) -> None:
        self._shown, self._repo, self._scratch, self._isolated = shown, repo, scratch, isolated
        #: The two ends of the connection to `DRIVING`.
        self._ours, self.theirs = socket.socketpair()
        self._ours.setsockopt(socket.SOL_SOCKET, socket.SO_PASSCRED, 1)
        self._ours.settimeout(_ANSWERS_WITHIN_SECONDS)
        self._heard = b""
        self._helper = 0
        self._watch: Watch | None = None
        self._first_state: object = None

    def prepare(self, job: processes.Job, driver: int, trial: Trial) -> bool:
        if self._first_state is None:
            self._begin(job, driver)
        elif not self._take_back(job, driver):
            return False
        job.renew_streams()
        self._shown.show(trial.source)
        if self._watch:
            self._watch.changes()
        return True

    def cpu_seconds(self) -> float:
        """From the shell's `times` before and after the driver. Each gives the shell's own, and then its children's."""
        with suppress(OSError):
            self._ours.setblocking(False)
            self._heard += self._ours.recv(4096)
        with suppress(ValueError):
            times = [60 * int(whole) + float(part.replace(b",", b".")) for whole, part in _TIME.findall(self._heard)]
            return max(0.0, sum(times[6:8]) - sum(times[2:4]))
        return 0

    def close(self) -> None:
        self._ours.close()
        self.theirs.close()
        if self._watch:
            self._watch.close()

    def _begin(self, job: processes.Job, driver: int) -> None:
        self._first_state = self._state(driver)
        if not (line := processes.with_ancestors(driver, below=job.pid)):
            return
        for pid in self._strays(job, driver):
            with suppress(OSError):
                os.kill(pid, signal.SIGKILL)
        # The first process in the sandbox is ours, whoever the driver is.
        root = f"/proc/{line[-1]}/root" if self._isolated else ""
        with suppress(OSError):
            self._watch = Watch(root + self._repo, [root + folder for folder in self._scratch])

    def _take_back(self, job: processes.Job, driver: int) -> bool:
        if self._watch is None or self._strays(job, driver) or self._state(driver) != self._first_state:
            return False
        try:
            return self._watch.remove_additions()
        except (OSError, RecursionError):
            return False

    def _strays(self, job: processes.Job, driver: int) -> set[int]:
        spared = {job.pid, self._helper, *processes.with_ancestors(driver, below=job.pid)}
        return {pid for pid in job.pids() - spared if not processes.has_ended_under(pid, driver)}

    def _state(self, driver: int) -> object:
        """What a test can change for the driver's later children, other than files."""
        try:
            objects = self._system_v_objects()
            settings = [Path(f"/proc/{driver}/{name}").read_bytes() for name in ("limits", "oom_score_adj")]
            ports_are_free = b" tw 0 " in Path(f"/proc/{driver}/net/sockstat").read_bytes()
            # Without namespaces, these may be anyone's.
            if self._isolated and not (objects == b"none" and ports_are_free):
                return object()
            return settings, os.getpriority(os.PRIO_PROCESS, driver), os.sched_getaffinity(driver)
        except OSError:
            return object()

    def _system_v_objects(self) -> bytes:
        self._ours.send(b"\n", socket.MSG_NOSIGNAL)
        while True:
            said, extras, _, _ = self._ours.recvmsg(4096, socket.CMSG_SPACE(_CREDENTIALS.size))
            if said in (b"none\n", b"some\n"):
                self._helper = self._helper or _CREDENTIALS.unpack(extras[0][2])[0]
                return said.strip()
            if not said or len(self._heard) > 4096:
                raise ConnectionError
            self._heard += said
