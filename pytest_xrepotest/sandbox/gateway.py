"""An internal network for agents' containers, whose only way out is a proxy that knows the allowed hosts."""

import re
import secrets
import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import docker
import docker.errors
import docker.utils.socket
from docker.types import LogConfig

from pytest_xrepotest.errors import HarnessError, RunRefused, SandboxError, UsageError
from pytest_xrepotest.sandbox import reaper
from pytest_xrepotest.sandbox.engine import engine_faults
from pytest_xrepotest.sandbox.images import Image
from pytest_xrepotest.sandbox.sites import Wiring

AGENT_FOLDER = "/opt/agent"
_PORT = 3128
_PLACE = re.compile(r"[A-Za-z0-9][\w.-]*(:\d{1,5})?")


class Gateway:
    def __init__(self, client: docker.APIClient, image: Callable[[], Image], hosts: Sequence[str], uplink: str) -> None:
        """`uplink` is the Docker network on which the proxy reaches the hosts."""
        if malformed := [host for host in hosts if not _PLACE.fullmatch(host)]:
            raise UsageError(f"an agent's host must be NAME or NAME:PORT, not {malformed[0]!r}")
        self._client: Any = client
        self._image = image
        self._places = [host if ":" in host else f"{host}:443" for host in hosts]
        self._uplink = uplink
        self._lock = threading.Lock()
        self._resources = ExitStack()
        self._state: Wiring | HarnessError | None = None

    def wiring(self) -> Wiring:
        """Start the proxy, if this is the first call. Without it no agent can work, so its failure ends a run."""
        with self._lock:
            if self._state is None:
                try:
                    with engine_faults("starting the agents' proxy"):
                        self._state = self._start(self._image())
                except HarnessError as error:
                    self._state = error
            if isinstance(self._state, HarnessError):
                raise RunRefused(str(self._state))
            return self._state

    def close(self) -> None:
        self._state = HarnessError("the run has ended")
        self._resources.close()

    def _start(self, image: Image) -> Wiring:
        client, labels = self._client, {reaper.OWNER_LABEL: reaper.owner()}
        network = f"xrepotest-agents-{secrets.token_hex(6)}"
        # With an address on this network, the host's own services would be within an agent's reach.
        options = {"com.docker.network.bridge.inhibit_ipv4": "true"}
        client.create_network(network, driver="bridge", internal=True, options=options, labels=labels)
        self._resources.callback(_quietly, client.remove_network, network)
        proxy = self._create_proxy(image, labels)
        self._resources.callback(_quietly, client.remove_container, proxy, force=True, v=True)
        client.connect_container_to_network(proxy, network)
        attached = client.attach_socket(proxy, {"stdin": 1, "stdout": 1, "stderr": 1, "stream": 1})
        self._resources.callback(_quietly, attached.close)
        client.start(proxy)
        said = next(docker.utils.socket.frames_iter(attached, False), (0, b""))[1]  # type: ignore[no-untyped-call]
        if said.strip() != b"ready":
            raise SandboxError(f"the agents' proxy did not start: {said.decode(errors='replace')}")
        address = client.inspect_container(proxy)["NetworkSettings"]["Networks"][network]["IPAddress"]
        variables = {
            **dict.fromkeys(("http_proxy", "https_proxy"), f"http://{address}:{_PORT}"),
            "no_proxy": "localhost,127.0.0.1",
        }
        return Wiring(network, proxy, {**variables, **{name.upper(): value for name, value in variables.items()}})

    def _create_proxy(self, image: Image, labels: dict[str, str]) -> str:
        script = Path(__file__).with_name("proxy.sh").read_text()
        created = self._client.create_container(
            image.id,
            entrypoint=["/bin/sh", "-c", script, "proxy", *self._places],
            user="65534:65534",
            stdin_open=True,
            labels=labels,
            # The engine copies the folder into the volume, which the agents' containers then share.
            volumes=[AGENT_FOLDER],
            use_config_proxy=False,
            host_config=self._client.create_host_config(
                auto_remove=True,
                network_mode=self._uplink,
                read_only=True,
                cap_drop=["ALL"],
                security_opt=["no-new-privileges"],
                sysctls={"net.ipv4.ip_forward": "0"},
                log_config=LogConfig(type="none"),
                tmpfs={"/tmp": "mode=1777"},
            ),
        )
        return str(created["Id"])


def _quietly(action: Callable[..., object], *arguments: object, **options: object) -> None:
    """What cannot be removed now is left to the next run."""
    with suppress(SandboxError), engine_faults("removing the agents' proxy"):
        action(*arguments, **options)
