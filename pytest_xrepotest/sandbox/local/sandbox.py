"""A sandbox whose files are in a folder of this machine, and whose commands each start in a new isolation."""

import mmap
import os
import shlex
import subprocess
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import astuple, replace
from pathlib import Path

from pytest_xrepotest.errors import SandboxError
from pytest_xrepotest.protocols import Completed, Driven, Driver, Trial
from pytest_xrepotest.sandbox import limits, owners
from pytest_xrepotest.sandbox.base import BaseSandbox, one_line
from pytest_xrepotest.sandbox.local.channel import Channel
from pytest_xrepotest.sandbox.local.isolation import Bind, Command, Isolation, Mount, OpenFolder, Scratch, paths_below
from pytest_xrepotest.sandbox.local.processes import Job
from pytest_xrepotest.sandbox.local.trials import DRIVING, ShownFile, Trials
from pytest_xrepotest.store.archives import tree_of
from pytest_xrepotest.store.files import is_deep, remove
from pytest_xrepotest.store.trees import changes_between, write_changes

_ULIMIT_BLOCK = 512
_COPYING = Path(__file__).with_name("checkout.sh").read_text(encoding="utf-8")
_NO_COPY, _NO_COPY_MESSAGE = 125, "the repository could not be copied for the test"


@contextmanager
def _host_faults() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise SandboxError(f"the sandbox failed: {error}") from error


class LocalSandbox(BaseSandbox):
    def __init__(
        self,
        repository: str,
        allowed: limits.Limits,
        isolation: Isolation | None,
        variables: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__()
        self._allowed = allowed
        self._isolation = isolation
        self._variables = variables or {}
        self._replaced: dict[str, bytes | None] = {}
        self._job: Job | None = None
        self._has_job = threading.Event()
        self._closed = False
        with _host_faults():
            self._root = Path(tempfile.mkdtemp(prefix=f"{_folder_prefix()}{os.getpid()}-")).resolve()
            self._top = isolation.top if isolation else str(self._root)
            self.paths = isolation.paths(repository) if isolation else paths_below(self._top, repository)
            self._channel_folder = self.paths.channel.rpartition("/")[0]
            for folder in (*astuple(self.paths), self._channel_folder, *self._builder_variables.values()):
                self._make_folder(self._on_host(folder))
        #: Where the builder's files wait during a run.
        self._originals = f"{self.paths.tools.rpartition('/')[0]}/originals"
        self._scratch = isolation.scratch if isolation else [str(self._root / "tmp")]
        self._home = isolation.home if isolation else self._scratch[0]

    def unpack(self, archive: bytes, folder: str) -> None:
        with _host_faults():
            self._make_folder(self._on_host(folder))
            command = Command(["tar", "-xmf", "-", "-C", folder], folder, self._variables, self._builder_mounts())
            line, env = self._wrapped(command)
            done = subprocess.run(line, input=archive, env=env, cwd=self._root, capture_output=True, check=False)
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
        variables = {**self._variables, **self._builder_variables, **(env or {})}
        with _host_faults():
            job = Command(["sh", "-c", command], cwd or self.paths.repo, variables, self._builder_mounts())
            return self._finish(job, self._allowed.build_timeout)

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
        between = Trials(shown, self.paths.repo, [*self._scratch, self.paths.out], isolated=bool(self._isolation))

        def prepare(pid: int, trial: Trial) -> bool:
            self._has_job.wait()
            return self._job is not None and between.prepare(self._job, pid, trial)

        channel = Channel(request, trials, prepare)
        self._has_job.clear()
        try:
            shown.show(source)
            with channel.listening(self._on_host(self.paths.channel)) as address:
                variables = {"XREPOTEST_CHANNEL": self.paths.channel if self._isolation else address, **driver.env}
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
        variables = {**self._variables, "HOME": self._home, "TMPDIR": self._scratch[0], **env}
        words = ["sh", "-c", f"{self._preamble(cwd or self.paths.repo)}\n{command}"]
        job = Command(words, self.paths.repo, variables, self._runner_mounts() if self._isolation else (), is_test=True)
        if self._isolation:
            done = self._finish(job, timeout, stdin)
        else:
            self._empty(*self._scratch)
            with self._unconfined(shown) as is_intact:
                done = self._finish(job, timeout, stdin)
                done = replace(done, tampered=not is_intact())
        if done.status == _NO_COPY and done.output.endswith(_NO_COPY_MESSAGE + "\n"):
            raise SandboxError(done.output.strip())
        for report in self._reports():
            is_folder = report.is_dir(follow_symlinks=False)
            if not (report.is_file(follow_symlinks=False) or is_folder) or is_deep(report.path, self._root):
                remove(Path(report.path))
        return done

    def _finish(self, command: Command, limit: float, stdin: int | None = None) -> Completed:
        line, env = self._wrapped(command)
        cwd = self._root if self._isolation else Path(command.cwd)
        self._job = Job(line, cwd, env, stdin, ends_itself=bool(self._isolation and self._isolation.ends_itself))
        self._has_job.set()
        try:
            done = self._job.finish(limit, self._allowed.memory_mib * limits.MIB, self._reports_are_too_large)
        finally:
            self._job = None
        if self._closed:
            raise SandboxError("the sandbox was closed")
        if self._isolation and not self._isolation.has_started(self._root):
            raise SandboxError(f"the container did not start: {done.output.strip()[-500:]}")
        return done

    def _wrapped(self, command: Command) -> tuple[Sequence[str], Mapping[str, str]]:
        return self._isolation.wrap(self._root, command) if self._isolation else (command.words, command.variables)

    def _builder_mounts(self) -> list[Mount]:
        return [Bind(self._on_host(path), path, writable=True) for path in astuple(self.paths)]

    def _runner_mounts(self) -> list[Mount]:
        paths, repo = self.paths, self._on_host(self.paths.repo)
        kept, size = self._survey()
        shared = (paths.tools, paths.stage, self._channel_folder)
        mounts: list[Mount] = [Bind(self._on_host(path), path) for path in shared]
        mounts += [Bind(repo, self._originals), Scratch(paths.repo, limits.DISK_BYTES + size)]
        for path in kept:
            mounts += [OpenFolder(f"{paths.repo}/{parent}") for parent in path.parents[::-1]]
            mounts.append(Bind(repo / path, f"{paths.repo}/{path}"))
        return [*mounts, Bind(self._on_host(paths.out), paths.out, writable=True)]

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
        if self._isolation:
            lines.append(self._isolation.limiting_processes)
        return "\n".join(lines)

    def _reports(self) -> Iterator[os.DirEntry[str]]:
        waiting = [str(self._on_host(self.paths.out))]
        while waiting:
            with suppress(PermissionError):
                for entry in list(os.scandir(waiting.pop())):
                    if entry.is_dir(follow_symlinks=False) and not is_deep(entry.path, self._root):
                        waiting.append(entry.path)
                    yield entry

    def _reports_are_too_large(self) -> bool:
        with suppress(OSError):
            return sum(each.stat(follow_symlinks=False).st_size for each in self._reports()) > limits.DISK_BYTES
        return False

    def _on_host(self, path: str) -> Path:
        if self._closed:
            raise SandboxError("the sandbox was closed")
        return self._root / os.path.relpath(path, f"{self._top}/")

    def _make_folder(self, folder: Path) -> None:
        if not folder.is_dir():
            self._make_folder(folder.parent)
            folder.mkdir()
            self._hand_over(folder)

    def _hand_over(self, path: Path) -> None:
        if self._isolation and os.geteuid() == 0:
            os.chown(path, self._isolation.user, self._isolation.user)


def _joined(first: Driven, later: Driven) -> Driven:
    """As if one driver had run the trials of both."""
    log = (first.run.output + later.run.output).encode()
    output = limits.join_log(log[: limits.LOG_END_BYTES], log[limits.LOG_END_BYTES :][-limits.LOG_END_BYTES - 1 :])
    seconds, tampered = first.run.seconds + later.run.seconds, first.run.tampered or later.run.tampered
    run = replace(later.run, output=output, seconds=seconds, tampered=tampered)
    trials, unsealed = [*first.trials, *later.trials], (first.unsealed + later.unsealed)[: limits.CHANNEL_BYTES]
    return Driven(run, later.report, trials, unsealed, first.cpu_seconds + later.cpu_seconds)


def remove_abandoned() -> None:
    """The folders of sandboxes whose process was killed."""
    for folder in Path(tempfile.gettempdir()).glob(f"{_folder_prefix()}*"):
        pid = folder.name.removeprefix(_folder_prefix()).partition("-")[0]
        if owners.is_running(f"{owners.process_space()}/{pid}") is False:
            with suppress(OSError):
                remove(folder)


def _folder_prefix() -> str:
    return f"xrepotest-sandbox-{owners.process_space()}-"
