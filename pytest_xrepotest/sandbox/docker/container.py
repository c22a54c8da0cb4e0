"""The Docker sandbox: one warm container, with one user who builds and another who runs tests."""

import random
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import docker
from docker.types import LogConfig

from pytest_xrepotest.errors import SandboxError
from pytest_xrepotest.protocols import Completed, Paths
from pytest_xrepotest.sandbox import limits
from pytest_xrepotest.sandbox.base import RestoringSandbox
from pytest_xrepotest.sandbox.checkout import IS_DEPENDENCY, Checkout
from pytest_xrepotest.sandbox.docker import reaper
from pytest_xrepotest.sandbox.docker.channel import Channel, words
from pytest_xrepotest.sandbox.docker.engine import engine_faults
from pytest_xrepotest.sandbox.docker.streams import Process
from pytest_xrepotest.sandbox.progress import Progress, heartbeat
from pytest_xrepotest.sandbox.spec import WORKSPACE, AgentNetwork

#: The builder's.
HOME = "/xrepotest/cache/home"
_BUILDER = 10001
# The kernel counts a user's processes across all containers, so each one draws its own runner.
_RUNNERS = range(20000, 60000)
# The supervisor's. Builder and runner have none.
_CAPABILITIES = ["CHOWN", "DAC_OVERRIDE", "FOWNER", "SETGID", "SETUID", "SYS_NICE"]
_STOPS_WITHIN_SECONDS = 30
_SCRATCH = ("/tmp", "/home/tester", "/dev/shm", "/dev/mqueue")


class ContainerSandbox(RestoringSandbox):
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
        progress: Progress = lambda message: None,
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
        self._progress = progress
        self._runner = random.SystemRandom().choice(_RUNNERS)
        self._checkout = Checkout(self.paths.repo, "/work/.xrepotest")
        self._channel: Channel | None = None
        with engine_faults("creating a container"):
            self.container_id = self._create(image, repository_bytes, dict(variables or {}), network)
        try:
            with engine_faults("starting a container"):
                attached = client.attach_socket(self.container_id, {"stdin": 1, "stdout": 1, "stderr": 1, "stream": 1})
                self._channel = Channel(attached, client.timeout)
                client.start(self.container_id)
            self._demand("prepare")
        except BaseException:
            self.close()
            raise

    def unpack(self, archive: bytes, folder: str) -> None:
        self._demand(words("unpack", len(archive), folder), archive)

    def read(self, path: str) -> bytes | None:
        status, content = self._ask(words("send", path, limits.READ_BYTES + 1))
        return content if status == 0 and len(content) <= limits.READ_BYTES else None

    def build(self, command: str, *, cwd: str | None = None, env: Mapping[str, str] | None = None) -> Completed:
        with heartbeat(self._progress, f"building in {self.paths.repo}"):
            return self._job(_BUILDER, command, cwd, env, self._allowed.build_timeout)

    def run(
        self, command: str, *, timeout: float, cwd: str | None = None, env: Mapping[str, str] | None = None
    ) -> Completed:
        if self.paths.repo == WORKSPACE:
            lend, take_back = "lend_workspace", "take_workspace_back"
        else:
            lend = words("lend_repo", self._checkout.fill_command(), self._protected, *IS_DEPENDENCY)
            take_back = "take_repo_back"
        self._demand(f"empty /out && {lend}")
        variables = {"XREPOTEST_TIDY": self._checkout.tidy_command(_SCRATCH), **(env or {})}
        done = self._job(self._runner, command, cwd, variables, timeout)
        self._demand(take_back)
        return done

    def start(
        self, command: str, *, cwd: str | None = None, env: Mapping[str, str] | None = None, terminal: bool = False
    ) -> Process:
        """Start a shell command as the builder, to talk to. It ends with the sandbox or with the next `build`."""
        env = {"HOME": HOME, "TMPDIR": f"{self.paths.cache}/tmp", **(env or {})}
        user, folder = f"{_BUILDER}:{_BUILDER}", cwd or self.paths.repo
        line = ["sh", "-c", command]
        return Process(self._client, self.container_id, line, user=user, cwd=folder, env=env, terminal=terminal)

    def as_root(self, function: str, *arguments: str) -> str:
        """Run one of the supervisor's functions that look into the image. They may take as long as a build."""
        if self._channel:
            self._channel.set_patience(self._allowed.build_timeout * self._allowed.stretch)
        output = self._demand(words(function, *arguments))
        if self._channel:
            self._channel.set_patience(self._client.timeout)
        return output.decode(errors="replace")

    def lock_program(self, path: str, content: bytes, *, readable: bool) -> None:
        """Add a program that all can run and not even the builder can change. It was last used at time 0."""
        self._demand(words("receive_program", len(content), path, "555" if readable else "111"), content)

    def close(self) -> None:
        channel, self._channel = self._channel, None
        with suppress(SandboxError), engine_faults("removing a container"):
            self._client.remove_container(self.container_id, force=True, v=True)
        if channel:
            channel.close()

    def _store(self, files: Mapping[str, bytes | None]) -> None:
        for path, content in files.items():
            if content is None:
                self._demand(words("rm", "-f", path))
            else:
                self._demand(words("receive", len(content), path), content)

    def _empty_folders(self) -> None:
        self._demand(words("empty", self.paths.stage, self.paths.out))

    def _create(
        self, image: str, repository_bytes: int, variables: dict[str, str], network: AgentNetwork | None
    ) -> str:
        script = Path(__file__).with_name("supervisor.sh").read_text()
        folders = (self.paths.repo, self._checkout.folder)
        arguments = (_BUILDER, self._runner, *folders, limits.PROCESSES, limits.LOG_END_BYTES)
        # During a run, the repository is there twice.
        memory = self._allowed.memory_mib * limits.MIB + 2 * repository_bytes
        work = {"/work": f"exec,mode=755,size={limits.room_for(2 * repository_bytes)}"}
        if self.paths.repo == WORKSPACE:
            # A whole tool is built there.
            work[WORKSPACE] = f"exec,mode=755,size={memory // 2}"
        created = self._client.create_container(
            image,
            entrypoint=["/bin/sh", "-c", script, "supervisor", *map(str, arguments)],
            user="0:0",
            working_dir="/",
            environment=variables,
            # Attached, the container's input closes with our connection, however we end.
            stdin_open=True,
            detach=False,
            labels={reaper.OWNER_LABEL: reaper.owner()},
            # The image is read-only, and the supervisor adds its two users to this copy of /etc.
            volumes=["/xrepotest", "/etc"],
            use_config_proxy=False,
            host_config=self._client.create_host_config(
                auto_remove=True,
                network_mode=network.name if network else "none",
                volumes_from=[f"{network.lender}:ro"] if network else None,
                # The engine would answer for outside names, which is a way out.
                dns=["127.0.0.1"] if network else None,
                read_only=True,
                cap_drop=["ALL"],
                cap_add=_CAPABILITIES,
                security_opt=["no-new-privileges"],
                mem_limit=memory,
                memswap_limit=memory,
                pids_limit=4 * limits.PROCESSES,
                log_config=LogConfig(type="none"),
                tmpfs={
                    **work,
                    "/tmp": f"exec,mode=1777,size={limits.DISK_BYTES}",
                    "/home/tester": f"exec,mode=1777,size={limits.DISK_BYTES}",
                    "/out": f"mode=1777,size={limits.DISK_BYTES}",
                },
            ),
        )
        return str(created["Id"])

    def _job(self, user: int, command: str, cwd: str | None, env: Mapping[str, str] | None, limit: float) -> Completed:
        variables = (f"{name}={value}" for name, value in (env or {}).items())
        self._demand(words("start", user, cwd or self.paths.repo, command, *variables))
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

    def _ask(self, request: str, payload: bytes = b"") -> tuple[int, bytes]:
        channel = self._channel
        if channel is None:
            raise SandboxError("the container was closed")
        return channel.ask(request, payload)

    def _demand(self, request: str, payload: bytes = b"") -> bytes:
        status, output = self._ask(request, payload)
        if status:
            cause = output[-500:].decode(errors="replace").strip()
            raise SandboxError(f"`{request[:120]}` failed in the container: {cause}")
        return output
