"""The local sandbox: the host's toolchains, under bubblewrap where there is one."""

import mmap
import os
import random
import shlex
import subprocess
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import astuple, replace
from pathlib import Path

from pytest_xrepotest.errors import SandboxError
from pytest_xrepotest.protocols import Completed, Driven, Driver, Paths, Trial
from pytest_xrepotest.sandbox import limits, owners
from pytest_xrepotest.sandbox.base import BaseSandbox, one_line
from pytest_xrepotest.sandbox.local import bubblewrap
from pytest_xrepotest.sandbox.local.channel import Channel
from pytest_xrepotest.sandbox.local.processes import Job
from pytest_xrepotest.sandbox.local.toolchain import HostToolchain
from pytest_xrepotest.sandbox.local.trials import DRIVING, ShownFile, Trials
from pytest_xrepotest.store.archives import tree_of
from pytest_xrepotest.store.files import remove
from pytest_xrepotest.store.trees import changes_between, write_changes

_USERS_FOR_ROOT = range(20000, 60000)
_ULIMIT_BLOCK = 512
_COPYING = Path(__file__).with_name("checkout.sh").read_text(encoding="utf-8")
_NO_COPY, _NO_COPY_MESSAGE = 125, "the repository could not be copied for the test"


@contextmanager
def _host_faults() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise SandboxError(f"the local sandbox failed: {error}") from error


class LocalSandbox(BaseSandbox):
    def __init__(self, toolchain: HostToolchain, repository: str, allowed: limits.Limits, *, isolated: bool) -> None:
        super().__init__()
        self._toolchain = toolchain
        self._allowed = allowed
        self._isolated = isolated
        self._user = random.SystemRandom().choice(_USERS_FOR_ROOT)
        self._replaced: dict[str, bytes | None] = {}
        self._job: Job | None = None
        self._has_job = threading.Event()
        self._closed = False
        with _host_faults():
            self._root = Path(tempfile.mkdtemp(prefix=f"{folder_prefix()}{os.getpid()}-")).resolve()
            seen_as = "/xrepotest" if isolated else str(self._root)
            self.paths = Paths(
                *(f"{seen_as}/{name}" for name in (f"work/{repository}", "cache", "tools", "stage", "out"))
            )
            self._seen_as = seen_as
            self._channel_folder = self.paths.channel.rpartition("/")[0]
            for folder in (*astuple(self.paths), self._channel_folder, *self._builder_variables.values()):
                self._make_folder(self._on_host(folder))
            self._accounts = bubblewrap.accounts(self._root / "etc", self._user) if isolated else []
        #: Where the builder's files wait during a run.
        self._originals = f"{seen_as}/originals"
        self._scratch = ["/tmp", "/dev/shm", "/dev/mqueue"] if isolated else [str(self._root / "tmp")]

    def unpack(self, archive: bytes, folder: str) -> None:
        with _host_faults():
            self._make_folder(self._on_host(folder))
            command = self._wrapped(self._builder_mounts(), folder, ["tar", "-xmf", "-", "-C", folder])
            done = subprocess.run(command, input=archive, capture_output=True, check=False)
        if done.returncode:
            raise SandboxError(f"cannot unpack into {folder}: {done.stderr.decode(errors='replace')[-500:]}")

    def write(self, files: Mapping[str, bytes | None]) -> None:
        for path in files:
            if path not in self._replaced and not path.startswith(f"{self.paths.stage}/"):
                self._replaced[path] = self.read(path)
        self._store(files)

    def reset(self) -> None:
        # Restored files get a new time stamp, or build tools would keep what they made of the replaced ones.
        self._store(self._replaced)
        self._replaced = {}
        self._empty(self.paths.stage, self.paths.out)

    def read(self, path: str) -> bytes | None:
        with _host_faults():
            # A link that a test made could lead to any of the host's files.
            file = Path(os.path.realpath(self._on_host(path)))
            with suppress(PermissionError):
                if file.is_relative_to(self._root) and file.is_file() and file.stat().st_size <= limits.READ_BYTES:
                    return file.read_bytes()
        return None

    def build(self, command: str, *, cwd: str | None = None, env: Mapping[str, str] | None = None) -> Completed:
        variables = {**self._builder_variables, **(env or {})}
        with _host_faults():
            return self._finish(self._builder_mounts(), cwd, command, variables, self._allowed.build_timeout)

    def run(
        self, command: str, *, timeout: float, cwd: str | None = None, env: Mapping[str, str] | None = None
    ) -> Completed:
        with _host_faults():
            return self._test(command, cwd, env or {}, timeout)

    def drive(
        self, driver: Driver, request: str, *, timeout: float, source: bytes | None = None, trials: Sequence[Trial] = ()
    ) -> Driven:
        for line in (request, *(trial.request for trial in trials)):
            one_line(line)
        with _host_faults():
            driven, goes_on = self._drive_once(driver, request, timeout, source, trials)
            while goes_on and driven.run.seconds < timeout:
                left = (timeout - driven.run.seconds, source, trials[len(driven.trials) :])
                later, goes_on = self._drive_once(driver, request, *left)
                driven = _joined(driven, later)
        return driven

    def close(self) -> None:
        self._closed = True
        if job := self._job:
            job.kill()
        with suppress(OSError):
            remove(self._root)

    def _store(self, files: Mapping[str, bytes | None]) -> None:
        with _host_faults():
            for path, content in files.items():
                file = self._on_host(path)
                if not file.parent.resolve().is_relative_to(self._root):
                    raise SandboxError(f"{path} leaves the sandbox through a link")
                if content is None or file.is_symlink():
                    file.unlink(missing_ok=True)
                if content is not None:
                    self._make_folder(file.parent)
                    file.write_bytes(content)
                    self._hand_over(file)

    def _empty(self, *folders: str) -> None:
        with _host_faults():
            for folder in map(self._on_host, folders):
                remove(folder)
                self._make_folder(folder)

    def _drive_once(
        self, driver: Driver, request: str, timeout: float, source: bytes | None, trials: Sequence[Trial]
    ) -> tuple[Driven, bool]:
        """Also return whether a new driver must take the remaining trials."""
        shown = ShownFile(self._on_host(self._protected) if self._protected else None)
        between = Trials(shown, self.paths.repo, [*self._scratch, self.paths.out], isolated=self._isolated)

        def prepare(pid: int, trial: Trial) -> bool:
            self._has_job.wait()
            return self._job is not None and between.prepare(self._job, pid, trial)

        channel = Channel(request, trials, prepare)
        self._has_job.clear()
        try:
            shown.show(source)
            with channel.listening(self._on_host(self.paths.channel)) as address:
                variables = {"XREPOTEST_CHANNEL": self.paths.channel if self._isolated else address, **driver.env}
                script = f"set -- {shlex.quote(driver.command)}\n{DRIVING}"
                done = self._test(script, driver.cwd, variables, timeout, between.theirs.fileno(), shown)
            cpu_seconds = between.cpu_seconds()
        finally:
            between.close()
            shown.show(None)
        lines = [bytes(each) for each in channel.trials]
        driven = Driven(done, bytes(channel.report), lines, bytes(channel.unsealed), cpu_seconds)
        return driven, channel.was_cut_short and not done.timed_out

    def _test(
        self,
        command: str,
        cwd: str | None,
        env: Mapping[str, str],
        timeout: float,
        stdin: int | None = None,
        shown: ShownFile | None = None,
    ) -> Completed:
        self._empty(self.paths.out)
        variables = {"HOME": self._scratch[0], "TMPDIR": self._scratch[0], **env}
        script = f"{self._preamble(cwd or self.paths.repo)}\n{command}"
        if self._isolated:
            done = self._finish(self._runner_mounts(), self.paths.repo, script, variables, timeout, stdin)
        else:
            self._empty(*self._scratch)
            with self._unconfined(shown) as is_intact:
                done = self._finish([], self.paths.repo, script, variables, timeout, stdin)
                done = replace(done, tampered=not is_intact())
        if done.status == _NO_COPY and done.output.endswith(_NO_COPY_MESSAGE + "\n"):
            raise SandboxError(done.output.strip())
        for report in self._on_host(self.paths.out).rglob("*"):
            if report.is_symlink() or not (report.is_file() or report.is_dir()):
                report.unlink()
        return done

    def _finish(
        self,
        mounts: Sequence[str],
        cwd: str | None,
        command: str,
        variables: Mapping[str, str],
        limit: float,
        stdin: int | None = None,
    ) -> Completed:
        cwd = cwd or self.paths.repo
        line = self._wrapped(mounts, cwd, ["sh", "-c", command])
        env = {"PATH": self._toolchain.search_path, "LANG": "C.UTF-8", **self._toolchain.variables, **variables}
        self._job = Job(line, self._root if self._isolated else Path(cwd), env, stdin)
        self._has_job.set()
        try:
            done = self._job.finish(limit, self._allowed.memory_mib * limits.MIB, self._reports_are_too_large)
        finally:
            self._job = None
        if self._closed:
            raise SandboxError("the sandbox was closed")
        return done

    def _wrapped(self, mounts: Sequence[str], cwd: str, command: list[str]) -> list[str]:
        if not self._isolated:
            return command
        toolchain = [word for place in self._toolchain.places for word in bubblewrap.bind(place)]
        return bubblewrap.wrap([*toolchain, *self._accounts, *mounts], cwd, self._user, command)

    def _builder_mounts(self) -> list[str]:
        return [
            word for path in astuple(self.paths) for word in bubblewrap.bind(self._on_host(path), path, writable=True)
        ]

    def _runner_mounts(self) -> list[str]:
        paths, repo = self.paths, self._on_host(self.paths.repo)
        kept, size = self._survey()
        shared = (paths.tools, paths.stage, self._channel_folder)
        mounts = [word for path in shared for word in bubblewrap.bind(self._on_host(path), path)]
        mounts += bubblewrap.bind(repo, self._originals)
        mounts += bubblewrap.scratch(paths.repo, limits.DISK_BYTES + size)
        for path in kept:
            mounts += bubblewrap.read_only_within(repo, paths.repo, path)
        return [*mounts, *bubblewrap.bind(self._on_host(paths.out), paths.out, writable=True)]

    def _survey(self) -> tuple[list[Path], int]:
        """The repository's paths that stay read-only, and the bytes that a copy of the others takes."""
        repo, kept, size = self._on_host(self.paths.repo), [], 0
        endings = tuple(f"/{name}" for name in limits.DEPENDENCY_FOLDERS)
        protected = os.path.realpath(self._on_host(self._protected)) if self._protected else None
        waiting = [str(repo)]
        while waiting:
            for entry in os.scandir(waiting.pop()):
                if not entry.is_symlink() and (entry.path == protected or entry.path.endswith(endings)):
                    kept.append(Path(entry.path).relative_to(repo))
                elif entry.is_dir(follow_symlinks=False):
                    waiting.append(entry.path)
                else:
                    size += entry.stat(follow_symlinks=False).st_size + mmap.PAGESIZE
        return kept, size

    @contextmanager
    def _unconfined(self, shown: ShownFile | None) -> Iterator[Callable[[], bool]]:
        """Nothing keeps a test from the protected file or the drivers. Gives a check that they are as they were."""
        repo, originals, tools = map(Path, (self.paths.repo, self._originals, self.paths.tools))
        protected, drivers = self._protected and self.read(self._protected), tree_of(tools)

        def is_intact() -> bool:
            write_changes(tools, undoing := changes_between(tree_of(tools), drivers))
            expected = protected if shown is None or shown.content is None else shown.content
            return expected == (self._protected and self.read(self._protected)) and drivers.keys().isdisjoint(undoing)

        repo.rename(originals)
        repo.mkdir()
        yield is_intact
        remove(repo)
        originals.rename(repo)

    def _preamble(self, cwd: str) -> str:
        """Shell commands that make the test's copy of the repository, and then set its limits."""
        copy = shlex.join(["sh", "-c", _COPYING, "sh", self._originals, self.paths.repo])
        lines = [
            f"{copy} || {{ echo {_NO_COPY_MESSAGE}; exit {_NO_COPY}; }}",
            f"cd {shlex.quote(cwd)} || exit",
            "ulimit -c 0",
            # With the signal ignored, a file that grows too large gives an error, as a full disk does.
            "trap '' XFSZ",
            f"ulimit -f {limits.DISK_BYTES // _ULIMIT_BLOCK}",
        ]
        # Outside a namespace of its own, the count would include all of the user's other processes.
        if self._isolated:
            lines.append(f"ulimit -u {limits.PROCESSES} 2>/dev/null || ulimit -p {limits.PROCESSES}")
        return "\n".join(lines)

    def _reports_are_too_large(self) -> bool:
        with suppress(OSError):
            return sum(path.lstat().st_size for path in self._on_host(self.paths.out).rglob("*")) > limits.DISK_BYTES
        return False

    def _on_host(self, path: str) -> Path:
        if self._closed:
            raise SandboxError("the sandbox was closed")
        return self._root / os.path.relpath(path, self._seen_as)

    def _make_folder(self, folder: Path) -> None:
        if not folder.is_dir():
            self._make_folder(folder.parent)
            folder.mkdir()
            self._hand_over(folder)

    def _hand_over(self, path: Path) -> None:
        if self._isolated and os.geteuid() == 0:
            os.chown(path, self._user, self._user)


def _joined(first: Driven, later: Driven) -> Driven:
    """As if one driver had run the trials of both."""
    log = (first.run.output + later.run.output).encode()
    output = limits.join_log(log[: limits.LOG_END_BYTES], log[limits.LOG_END_BYTES :][-limits.LOG_END_BYTES - 1 :])
    seconds, tampered = first.run.seconds + later.run.seconds, first.run.tampered or later.run.tampered
    run = replace(later.run, output=output, seconds=seconds, tampered=tampered)
    trials, unsealed = [*first.trials, *later.trials], (first.unsealed + later.unsealed)[: limits.CHANNEL_BYTES]
    return Driven(run, later.report, trials, unsealed, first.cpu_seconds + later.cpu_seconds)


def folder_prefix() -> str:
    return f"xrepotest-sandbox-{owners.process_space()}-"
