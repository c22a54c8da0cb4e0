"""The Docker sandbox: one warm container, with one user who builds and another who runs tests."""

import random
import re
import secrets
import shlex
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import docker
from docker.types import LogConfig

from pytest_xrepotest.errors import SandboxError
from pytest_xrepotest.protocols import Completed, Driven, Driver, Process, Trial
from pytest_xrepotest.sandbox import limits
from pytest_xrepotest.sandbox.base import BaseSandbox, one_line
from pytest_xrepotest.sandbox.docker.engine import create_container, engine_faults, remove_container
from pytest_xrepotest.sandbox.docker.streams import ContainerProcess, Streams
from pytest_xrepotest.sandbox.docker.supervision import Field, Supervisor, optional, packed, program
from pytest_xrepotest.sandbox.preparations import Preparations
from pytest_xrepotest.sandbox.progress import heartbeat
from pytest_xrepotest.sandbox.spec import WORKSPACE, AgentNetwork, container_paths
from pytest_xrepotest.store.digests import digest
from pytest_xrepotest.store.text import shared_ends

#: The builder's home folder.
HOME = "/xrepotest/cache/home"
_BUILDER = 10001
# The kernel counts a user's processes across all containers, so each one draws its own runner.
_RUNNERS = range(20000, 60000)
# Only the supervisor has these. A fork server keeps SETUID, and the builder and the runner have none.
_CAPABILITIES = ["CHOWN", "DAC_OVERRIDE", "FOWNER", "KILL", "SETGID", "SETUID", "SYS_NICE", "SYS_PTRACE"]
_STOPS_WITHIN_SECONDS = 30
# Small files take whole pages, so a repository needs more room than its archive.
_ROOM_PER_ARCHIVED_BYTE = 3
# Changing a container's limit is slow, so fork servers may take this share of a test's memory before it is raised.
_SERVERS_SHARE = 1 / 32
# The builder's files wait here during a run, and the tester's copy between runs.
_CHECKOUT = "/work/.xrepotest"
_NEEDS_NO_SHELL = re.compile(r"""exec (?!-)(?:[\w@%+=:,./ -]|'[^']*'|"'")+""", re.ASCII)


class _NoServer(Exception):
    """The driver's fork server has yet to be started."""


class ContainerSandbox(BaseSandbox):
    def __init__(
        self,
        client: docker.APIClient,
        image: str,
        repository: str,
        repository_bytes: int,
        allowed: limits.Limits,
        variables: Mapping[str, str] | None = None,
        network: AgentNetwork | None = None,
        at_workspace: bool = False,
        preparations: Preparations | None = None,
    ) -> None:
        super().__init__()
        self.paths = container_paths(repository, at_workspace=at_workspace)
        #: Why a driver's fork server is not used, with its log, by the driver's digest.
        self.server_faults: dict[str, str] = {}
        self._preparations = preparations
        self._holds_an_answer = False
        self._client = client
        self._allowed = allowed
        # The repository is there twice.
        self._memory = allowed.memory_mib * limits.MIB + 2 * repository_bytes
        self._servers_memory = 0
        self._has_started_process = False
        self.container_id = self._create(image, repository_bytes, dict(variables or {}), network)
        try:
            self._supervisor = Supervisor(self._attach(image), client.timeout)
        except BaseException:
            remove_container(client, self.container_id)
            raise
        try:
            self._supervisor.ask("prepare")
        except BaseException:
            self.close()
            raise

    def unpack(self, archive: bytes, folder: str) -> None:
        self._supervisor.ask("unpack", folder, payload=archive)

    def write(self, files: Mapping[str, bytes | None]) -> None:
        for path, content in files.items():
            self._supervisor.tell("write", path, optional(content))
            self._holds_an_answer |= not path.startswith(f"{self.paths.stage}/")
        self._show_to_started_processes()

    def reset(self) -> None:
        self._supervisor.tell("reset")
        self._holds_an_answer = False
        self._show_to_started_processes()

    def recall(self, name: str) -> bytes | None:
        return self._preparations.get(name) if self._preparations else None

    def remember(self, name: str, make: Callable[[], bytes | None]) -> None:
        if self._preparations and not self._holds_an_answer and (content := make()) is not None:
            self._preparations.put(name, content)

    def read(self, path: str) -> bytes | None:
        return next(iter(self._supervisor.ask("read", path)), None)

    def build(self, command: str, *, cwd: str | None = None, env: Mapping[str, str] | None = None) -> Completed:
        with heartbeat(f"building in {self.paths.repo}"):
            return self._job("build", self._allowed.build_timeout, self._command(command, cwd, env or {}))[0]

    def run(
        self, command: str, *, timeout: float, cwd: str | None = None, env: Mapping[str, str] | None = None
    ) -> Completed:
        return self._job("run", timeout, self._command(command, cwd, env or {}), self._protected)[0]

    def drive(
        self, driver: Driver, request: str, *, timeout: float, source: bytes | None = None, trials: Sequence[Trial] = ()
    ) -> Driven:
        variables = {"XREPOTEST_CHANNEL": self.paths.channel, **driver.env}
        command = self._command(driver.command, driver.cwd, dict(sorted(variables.items())))
        talk: list[Field] = [optional(source), secrets.token_hex(16), one_line(request)]
        talk += _fields_of(trials)

        def driven_by(server: str) -> Driven:
            done, (cpu, report, unsealed, *lines) = self._job("drive", timeout, command, self._protected, server, *talk)
            return Driven(done, report, lines, unsealed, max(0.0, float(cpu)))

        if driver.serves and (key := digest(command.hex())) not in self.server_faults:
            with suppress(_NoServer):
                return driven_by(key)
            if self._start_server(command, key):
                with suppress(_NoServer):
                    return driven_by(key)
                self.server_faults[key] = "it ended as soon as it was ready"
        return driven_by("")

    def start(
        self, command: str, *, cwd: str | None = None, env: Mapping[str, str] | None = None, terminal: bool = False
    ) -> Process:
        self._has_started_process = True
        self._show_to_started_processes()
        env = {**self._builder_variables, **(env or {})}
        line, user, cwd = ["sh", "-c", command], f"{_BUILDER}:{_BUILDER}", cwd or self.paths.repo
        return ContainerProcess(self._client, self.container_id, line, user=user, cwd=cwd, env=env, terminal=terminal)

    def as_root(self, function: str, *arguments: str) -> str:
        """Run one of the functions in `image.sh`. They may take as long as a build."""
        script = Path(__file__).with_name("image.sh").read_text(encoding="utf-8")
        words = ("/bin/sh", "-c", script, "image.sh", str(_BUILDER), self.paths.repo, function, *arguments)
        patience = self._allowed.build_timeout * self._allowed.stretch
        return self._supervisor.ask("execute", *words, patience=patience)[0].decode(errors="replace")

    def lock_program(self, path: str, content: bytes, *, readable: bool) -> None:
        self._supervisor.ask("lock_program", path, content, "555" if readable else "111")

    def close(self) -> None:
        remove_container(self._client, self.container_id)
        self._supervisor.close()

    def _create(
        self, image: str, repository_bytes: int, variables: dict[str, str], network: AgentNetwork | None
    ) -> str:
        runner = random.SystemRandom().choice(_RUNNERS)
        numbers = (_BUILDER, runner, limits.PROCESSES, limits.LOG_END_BYTES, limits.READ_BYTES, limits.CHANNEL_BYTES)
        settings = (*map(str, numbers), self.paths.repo, _CHECKOUT, self.paths.channel, *limits.DEPENDENCY_FOLDERS)
        memory, work = self._memory, limits.DISK_BYTES + 2 * _ROOM_PER_ARCHIVED_BYTE * repository_bytes
        tmpfs = {
            # The tester's copy lasts, and must not show which of its files the last test read.
            "/work": f"exec,noatime,mode=755,size={work}",
            "/tmp": f"exec,mode=1777,size={limits.DISK_BYTES}",
            "/home/tester": f"exec,mode=1777,size={limits.DISK_BYTES}",
            "/out": f"mode=1777,size={limits.DISK_BYTES}",
        }
        if self.paths.repo == WORKSPACE:
            # A whole tool is built there.
            tmpfs[WORKSPACE] = f"exec,mode=755,size={memory // 2}"
        host = {
            "network_mode": "none",
            "read_only": True,
            "cap_drop": ["ALL"],
            "cap_add": _CAPABILITIES,
            "mem_limit": memory,
            "memswap_limit": memory,
            "pids_limit": 4 * limits.PROCESSES,
            "log_config": LogConfig(type="none"),
            "tmpfs": tmpfs,
            # Otherwise a port that one test has used stays taken for a minute.
            "sysctls": {"net.ipv4.tcp_max_tw_buckets": "0"},
        }
        if network:
            # The engine's own name server would answer for outside names, which is a way out.
            host |= {"network_mode": network.name, "volumes_from": [f"{network.proxy}:ro"], "dns": ["127.0.0.1"]}
        return create_container(
            self._client,
            image,
            host,
            entrypoint=["perl", "-C0", "-e", program(), *settings],
            # The container still has its own loopback interface, and the engine starts it sooner.
            network_disabled=network is None,
            user="0:0",
            working_dir="/",
            environment=variables,
            # Attached, the container's input closes with our connection, however we end.
            stdin_open=True,
            # The image is read-only, and the supervisor adds its two users to this copy of /etc.
            volumes=["/xrepotest", "/etc"],
        )

    def _attach(self, image: str) -> Streams:
        try:
            with engine_faults("starting a container"):
                return Streams.of_new(self._client, self.container_id)
        except SandboxError as error:
            if re.search(r"perl\W+executable file not found", str(error)):
                raise SandboxError(f"the image {image} has no `perl` on its PATH, which the sandbox needs") from error
            raise

    def _show_to_started_processes(self) -> None:
        """Otherwise a change to files can wait for the next request, which saves a round trip."""
        if self._has_started_process:
            self._supervisor.ask("flush")

    def _command(self, command: str, cwd: str | None, variables: Mapping[str, str]) -> bytes:
        words = shlex.split(command)[1:] if _NEEDS_NO_SHELL.fullmatch(command) else []
        settings = (f"{name}={value}" for name, value in variables.items())
        return packed([cwd or self.paths.repo, packed(words or ["/bin/sh", "-c", command]), packed(settings)])

    def _start_server(self, command: bytes, key: str) -> bool:
        done, (fault, memory) = self._job("serve", self._allowed.build_timeout, command, self._protected, key)
        if fault:
            self.server_faults[key] = f"{fault.decode(errors='replace')}\n{done.output}"
        elif int(memory) - self._servers_memory > _SERVERS_SHARE * self._memory:
            self._servers_memory = int(memory)
            most = self._memory + self._servers_memory
            # An engine that cannot change limits, such as one without control groups, must still give verdicts.
            with suppress(SandboxError), engine_faults("making room for a fork server"):
                self._client.update_container(self.container_id, mem_limit=most, memswap_limit=most)
        return not fault

    def _job(self, kind: str, limit: float, *fields: Field) -> tuple[Completed, list[bytes]]:
        """Return how it ended, and the rest of the supervisor's reply."""
        ending: list[bytes] = []
        excused: list[float] = []

        def finishes_within(seconds: float, request: str = "await") -> bool:
            ask = self._supervisor.ask
            if not (reply := ask(request, seconds) if excused else ask(kind, seconds, *fields)):
                raise _NoServer
            excused.append(float(reply[0]))
            ending.extend(reply[1:])
            return bool(ending)

        limit *= self._allowed.stretch
        seconds, timed_out = limits.wait_fairly(limit, finishes_within, self._thread_times, lambda: sum(excused))
        deadline = time.monotonic() + _STOPS_WITHIN_SECONDS
        while not ending and not finishes_within(1, "stop"):
            if time.monotonic() > deadline:
                raise SandboxError("a process in the container could not be killed")
        status, head, tail, *rest = ending
        return Completed(int(status), limits.join_log(head, tail), seconds, timed_out), rest

    def _thread_times(self) -> limits.ThreadTimes:
        fields = [field.decode() for field in self._supervisor.ask("thread_times")]
        return dict(zip(fields[::2], map(limits.parse_schedstat, fields[1::2]), strict=True))


def _fields_of(trials: Sequence[Trial]) -> Iterator[Field]:
    """The sources are copies of one file, so each is sent as what differs from the last."""
    last = b""
    for trial in trials:
        source = last if trial.source is None else trial.source
        start, end = shared_ends(source, last)
        middle, last = source[start : len(source) - end], source
        yield from (one_line(trial.request), start, end, optional(None if trial.source is None else middle))
