"""Runs a command on this machine under the sandbox's limits."""

import os
import re
import signal
import subprocess
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from pytest_xrepotest.protocols import Completed
from pytest_xrepotest.sandbox import limits

_SIGNAL_OFFSET = 128
_OUTPUT_ENDS_WITHIN_SECONDS = 5
_ENDS_ITSELF_WITHIN_SECONDS = 10


class Job:
    def __init__(
        self,
        command: Sequence[str],
        cwd: Path,
        env: Mapping[str, str],
        stdin: int | None = None,
        *,
        ends_itself: bool = False,
    ) -> None:
        self._ends_itself = ends_itself
        self._output, self._their_output = os.pipe()
        try:
            # Programs open /dev/stdout by its name, also as another user.
            os.fchmod(self._their_output, 0o622)
            self._process = subprocess.Popen(
                command,
                cwd=cwd,
                env=env,
                stdin=subprocess.DEVNULL if stdin is None else stdin,
                stdout=self._their_output,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
        except BaseException:
            os.close(self._output)
            os.close(self._their_output)
            raise
        self.pid = self._process.pid
        self._lock = threading.Lock()
        self._head = self._tail = b""
        self._ended = threading.Event()
        self._reader = threading.Thread(target=self._keep_ends_of_output, daemon=True)
        self._reader.start()
        # `Popen.wait` with a time limit polls, which would add milliseconds to every command.
        threading.Thread(target=self._note_the_end, daemon=True).start()

    def finish(self, limit: float, memory_bytes: int, is_over_quota: Callable[[], bool]) -> Completed:
        def look() -> limits.ThreadTimes:
            family = list(_family(self._process.pid))
            # Without a control group, a limit on each process says nothing about their sum.
            measures = (_private_bytes, _proportional_bytes)
            if all(sum(map(measure, family)) > memory_bytes for measure in measures) or is_over_quota():
                self._stop()
            return dict(times for pid in family for times in _thread_times(pid))

        try:
            seconds, timed_out = limits.wait_fairly(limit, self._ended.wait, look)
        finally:
            self._stop()
        self._ended.wait()
        self._reader.join(_OUTPUT_ENDS_WITHIN_SECONDS)
        code = self._process.returncode
        status = code if code >= 0 else _SIGNAL_OFFSET - code
        return Completed(status, limits.join_log(self._head, self._tail), seconds, timed_out)

    def kill(self) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)

    def pids(self) -> set[int]:
        """Its descendants, and the orphans that are still in its session."""
        found = set(_family(self.pid))
        for pid in (int(each.name) for each in os.scandir("/proc") if each.name.isdigit()):
            with suppress(OSError):
                if os.getsid(pid) == self.pid:
                    found.add(pid)
        return found

    def renew_streams(self) -> None:
        """All children of one driver share the open pipe, and with it whatever one of them has set."""
        import fcntl  # Windows has none, and imports this module too.

        with self._lock:
            if not self._ended.is_set():
                for setting in (fcntl.F_SETFL, fcntl.F_SETOWN, fcntl.F_SETSIG):
                    fcntl.fcntl(self._their_output, setting, 0)

    def _stop(self) -> None:
        try:
            if self._ends_itself and not self._ended.is_set():
                self._process.terminate()
                self._ended.wait(_ENDS_ITSELF_WITHIN_SECONDS)
        finally:
            self.kill()

    def _note_the_end(self) -> None:
        self._process.wait()
        with self._lock:
            os.close(self._their_output)
            self._ended.set()

    def _keep_ends_of_output(self) -> None:
        with os.fdopen(self._output, "rb", buffering=0) as output:
            while chunk := output.read(1 << 16):
                room = limits.LOG_END_BYTES - len(self._head)
                self._head += chunk[:room]
                self._tail = (self._tail + chunk[room:])[-limits.LOG_END_BYTES - 1 :]


def with_ancestors(pid: int, *, below: int) -> list[int]:
    """Empty if the process does not descend from `below`."""
    line = [pid]
    try:
        while (parent := _state_and_parent(line[-1])[1]) != below:
            line.append(parent)
    except OSError:
        return []
    return line


def has_ended_under(pid: int, parent: int) -> bool:
    with suppress(OSError):
        return _state_and_parent(pid) == (b"Z", parent) and len(list(Path(f"/proc/{pid}/task").iterdir())) == 1
    return False


def _state_and_parent(pid: int) -> tuple[bytes, int]:
    state, parent = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b") ")[2].split()[:2]
    return state, int(parent)


def _family(pid: int) -> Iterator[int]:
    waiting = [pid]
    while waiting:
        yield (pid := waiting.pop())
        with suppress(OSError):
            for children in Path(f"/proc/{pid}/task").glob("*/children"):
                waiting += map(int, children.read_text().split())


def _thread_times(pid: int) -> Iterator[tuple[str, tuple[float, float]]]:
    with suppress(OSError):
        for file in Path(f"/proc/{pid}/task").glob("*/schedstat"):
            yield str(file), limits.parse_schedstat(file.read_text())


def _private_bytes(pid: int) -> int:
    try:
        _, resident, shared = Path(f"/proc/{pid}/statm").read_text().split()[:3]
    except OSError:
        return 0
    return (int(resident) - int(shared)) * os.sysconf("SC_PAGE_SIZE")


def _proportional_bytes(pid: int) -> int:
    """Slower to read, but it counts a page that forks still share only once."""
    try:
        found = re.search(r"^Pss:\s+(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text(), re.MULTILINE)
    except OSError:
        found = None
    return 1024 * int(found[1]) if found else _private_bytes(pid)
