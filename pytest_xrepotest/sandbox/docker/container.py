"""The Docker sandbox: one warm container, with one user who builds and another who runs tests."""

import random
import secrets
import shlex
import time
from collections.abc import Mapping
from pathlib import Path

import docker
from docker.types import LogConfig

from pytest_xrepotest.errors import SandboxError
from pytest_xrepotest.protocols import Completed, Paths, Process
from pytest_xrepotest.sandbox import limits
from pytest_xrepotest.sandbox.base import BaseSandbox
from pytest_xrepotest.sandbox.checkout import IS_DEPENDENCY, Checkout
from pytest_xrepotest.sandbox.docker.engine import create_container, engine_faults, remove_container
from pytest_xrepotest.sandbox.docker.streams import ContainerProcess, Streams
from pytest_xrepotest.sandbox.progress import heartbeat
from pytest_xrepotest.sandbox.spec import WORKSPACE, AgentNetwork

#: The builder's home folder.
HOME = "/xrepotest/cache/home"
_BUILDER = 10001
# The kernel counts a user's processes across all containers, so each one draws its own runner.
_RUNNERS = range(20000, 60000)
# Only the supervisor has these. The builder and the runner have none.
_CAPABILITIES = ["CHOWN", "DAC_OVERRIDE", "FOWNER", "SETGID", "SETUID", "SYS_NICE"]
_STOPS_WITHIN_SECONDS = 30
_STATUS_DIGITS = 3
# Small files take whole pages, so a repository needs more room than its archive.
_ROOM_PER_ARCHIVED_BYTE = 3
_SCRATCH = ("/tmp", "/home/tester", "/dev/shm", "/dev/mqueue")


def _words(*arguments: object) -> str:
    """Quote for the supervisor, which reads one line at a time."""
    return " ".join(shlex.quote(str(argument)).replace("\n", "'\"$NL\"'") for argument in arguments)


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
    ) -> None:
        super().__init__()
        self.paths = Paths(
            repo=WORKSPACE if at_workspace else f"/work/{repository}",
            cache="/xrepotest/cache",
            tools="/xrepotest/tools",
            stage="/xrepotest/stage",
            out="/out",
        )
        self._client = client
        self._allowed = allowed
        self._runner = random.SystemRandom().choice(_RUNNERS)
        self._checkout = Checkout(self.paths.repo, "/work/.xrepotest")
        self._supervisor: Streams | None = None
        self.container_id = self._create(image, repository_bytes, dict(variables or {}), network)
        try:
            with engine_faults("starting a container"):
                self._supervisor = Streams.of_new(client, self.container_id)
            self._demand("prepare")
        except BaseException:
            self.close()
            raise

    def unpack(self, archive: bytes, folder: str) -> None:
        self._demand(_words("unpack", len(archive), folder), archive)

    def read(self, path: str) -> bytes | None:
        status, content = self._ask(_words("send", path, limits.READ_BYTES + 1))
        return content if status == 0 and len(content) <= limits.READ_BYTES else None

    def build(self, command: str, *, cwd: str | None = None, env: Mapping[str, str] | None = None) -> Completed:
        with heartbeat(f"building in {self.paths.repo}"):
            return self._job(_BUILDER, command, cwd, env, self._allowed.build_timeout)

    def run(
        self, command: str, *, timeout: float, cwd: str | None = None, env: Mapping[str, str] | None = None
    ) -> Completed:
        lend = _words("lend_repo", self._checkout.fill_command(), self._protected, *IS_DEPENDENCY)
        self._demand(f"empty /out && {lend}")
        variables = {"XREPOTEST_TIDY": self._checkout.tidy_command(_SCRATCH), **(env or {})}
        done = self._job(self._runner, command, cwd, variables, timeout)
        self._demand("take_repo_back")
        return done

    def start(
        self, command: str, *, cwd: str | None = None, env: Mapping[str, str] | None = None, terminal: bool = False
    ) -> Process:
        env = {**self._builder_variables, **(env or {})}
        line, user, cwd = ["sh", "-c", command], f"{_BUILDER}:{_BUILDER}", cwd or self.paths.repo
        return ContainerProcess(self._client, self.container_id, line, user=user, cwd=cwd, env=env, terminal=terminal)

    def as_root(self, function: str, *arguments: str) -> str:
        """Run one of the supervisor's functions that look into the image. They may take as long as a build."""
        patience = self._allowed.build_timeout * self._allowed.stretch
        return self._demand(_words(function, *arguments), patience=patience).decode(errors="replace")

    def lock_program(self, path: str, content: bytes, *, readable: bool) -> None:
        self._demand(_words("receive_program", len(content), path, "555" if readable else "111"), content)

    def close(self) -> None:
        supervisor, self._supervisor = self._supervisor, None
        remove_container(self._client, self.container_id)
        if supervisor:
            supervisor.close()

    def _store(self, files: Mapping[str, bytes | None]) -> None:
        for path, content in files.items():
            if content is None:
                self._demand(_words("rm", "-f", path))
            else:
                self._demand(_words("receive", len(content), path), content)

    def _empty(self, *folders: str) -> None:
        self._demand(_words("empty", *folders))

    def _create(
        self, image: str, repository_bytes: int, variables: dict[str, str], network: AgentNetwork | None
    ) -> str:
        script = Path(__file__).with_name("supervisor.sh").read_text()
        folders = (self.paths.repo, self._checkout.folder)
        arguments = (_BUILDER, self._runner, *folders, limits.PROCESSES, limits.LOG_END_BYTES)
        # During a run, the repository is there twice.
        memory = self._allowed.memory_mib * limits.MIB + 2 * repository_bytes
        tmpfs = {
            "/work": f"exec,mode=755,size={limits.DISK_BYTES + 2 * _ROOM_PER_ARCHIVED_BYTE * repository_bytes}",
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
        }
        if network:
            # The engine's own name server would answer for outside names, which is a way out.
            host |= {"network_mode": network.name, "volumes_from": [f"{network.proxy}:ro"], "dns": ["127.0.0.1"]}
        return create_container(
            self._client,
            image,
            host,
            entrypoint=["/bin/sh", "-c", script, "supervisor", *map(str, arguments)],
            user="0:0",
            working_dir="/",
            environment=variables,
            # Attached, the container's input closes with our connection, however we end.
            stdin_open=True,
            # The image is read-only, and the supervisor adds its two users to this copy of /etc.
            volumes=["/xrepotest", "/etc"],
        )

    def _job(self, user: int, command: str, cwd: str | None, env: Mapping[str, str] | None, limit: float) -> Completed:
        variables = (f"{name}={value}" for name, value in (env or {}).items())
        self._demand(_words("start", user, cwd or self.paths.repo, command, *variables))
        report = b""

        def finishes_within(seconds: float) -> bool:
            nonlocal report
            status, report = self._ask(f"await {seconds:.2f}")
            return status == 0

        seconds, timed_out = limits.wait_fairly(limit * self._allowed.stretch, finishes_within, self._thread_times)
        if timed_out:
            deadline = time.monotonic() + _STOPS_WITHIN_SECONDS
            self._ask(f"stop {user}")
            while not finishes_within(1):
                self._ask(f"stop {user}")
                if time.monotonic() > deadline:
                    raise SandboxError("a process in the container could not be killed")
        status, log = report.split(b"\n", 1)
        output = limits.join_log(log[: limits.LOG_END_BYTES], log[limits.LOG_END_BYTES :])
        return Completed(int(status), output, seconds, timed_out)

    def _thread_times(self) -> limits.ThreadTimes:
        lines = (line.partition(" ") for line in self._demand("thread_times").decode().splitlines())
        return {thread: limits.parse_schedstat(times) for thread, _, times in lines}

    def _ask(self, request: str, payload: bytes = b"", patience: float | None = None) -> tuple[int, bytes]:
        """Have the supervisor run a shell command. Return its exit status and its output."""
        supervisor, mark, reply = self._supervisor, secrets.token_hex(12).encode(), bytearray()
        if supervisor is None:
            raise SandboxError("the container was closed")
        try:
            supervisor.socket.settimeout(patience or self._client.timeout)
            supervisor.write(b"%s %s\n" % (mark, request.encode()))
            supervisor.write(payload)
            while not reply.endswith(mark, 0, max(0, len(reply) - _STATUS_DIGITS)):
                reply += supervisor.read()[1]
        except TimeoutError as error:
            raise SandboxError("the container stopped answering; the Docker engine may have stalled") from error
        except (OSError, EOFError) as error:
            said = reply[-500:].decode(errors="replace").strip()
            raise SandboxError(f"the container ended unexpectedly{f': {said}' if said else ''}") from error
        return int(reply[-_STATUS_DIGITS:]), bytes(reply[: -len(mark) - _STATUS_DIGITS])

    def _demand(self, request: str, payload: bytes = b"", patience: float | None = None) -> bytes:
        status, output = self._ask(request, payload, patience)
        if status:
            cause = output[-500:].decode(errors="replace").strip()
            raise SandboxError(f"`{request[:120]}` failed in the container: {cause}")
        return output
