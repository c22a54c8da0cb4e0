"""An internal network for each agent's container, whose only way out is a proxy that knows the allowed hosts."""

import itertools
import random
import re
import secrets
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from ipaddress import IPv4Network, ip_network
from pathlib import Path
from typing import Any

import docker
import docker.errors
from docker.types import IPAMConfig, IPAMPool, LogConfig

from pytest_xrepotest.errors import HarnessError, RunRefused, SandboxError, UsageError
from pytest_xrepotest.sandbox import owners
from pytest_xrepotest.sandbox.docker.engine import OWNER_LABEL, create_container, engine_faults, remove_container
from pytest_xrepotest.sandbox.docker.images import Image
from pytest_xrepotest.sandbox.docker.streams import Streams
from pytest_xrepotest.sandbox.spec import AgentNetwork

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
        self._resources, self._networks = ExitStack(), ExitStack()
        self._proxy: str | HarnessError | None = None
        self._free: list[AgentNetwork] = []

    @contextmanager
    def network(self) -> Iterator[AgentNetwork]:
        """A network that no other agent is on. Without the proxy no agent can work, so its failure ends a run."""
        with self._lock:
            try:
                with engine_faults("starting the agents' proxy"):
                    self._proxy = self._proxy or self._start(self._image())
                    if isinstance(self._proxy, HarnessError):
                        raise self._proxy
                    network = self._free.pop() if self._free else self._connect(self._proxy)
            except HarnessError as error:
                self._proxy = error
                raise RunRefused(str(error)) from error
        yield network
        # After an exception, its container may still be there.
        self._free.append(network)

    def close(self) -> None:
        self._proxy = HarnessError("the run has ended")
        self._resources.close()
        self._networks.close()

    def _start(self, image: Image) -> str:
        host = {
            "network_mode": self._uplink,
            "read_only": True,
            "cap_drop": ["ALL"],
            "sysctls": {"net.ipv4.ip_forward": "0"},
            "log_config": LogConfig(type="none"),
            "tmpfs": {"/tmp": "mode=1777"},
        }
        command = ["/bin/sh", "-c", Path(__file__).with_name("proxy.sh").read_text(), "proxy", *self._places]
        # The engine copies the folder into the volume, which the agents' containers then share.
        options = {"entrypoint": command, "user": "65534:65534", "stdin_open": True, "volumes": [AGENT_FOLDER]}
        proxy, said = create_container(self._client, image.id, host, **options), b""
        self._resources.callback(remove_container, self._client, proxy)
        streams = self._resources.enter_context(closing(Streams.of_new(self._client, proxy)))
        with suppress(EOFError):
            said = streams.read()[1]
        if said.strip() != b"ready":
            raise SandboxError(f"the agents' proxy did not start: {said.decode(errors='replace')}")
        return proxy

    def _connect(self, proxy: str) -> AgentNetwork:
        client, network = self._client, f"xrepotest-agents-{secrets.token_hex(6)}"
        taken = [each for known in client.networks() for each in known["IPAM"]["Config"] or () if "Subnet" in each]
        free = (each for each in _subnets() if not any(each.overlaps(ip_network(old["Subnet"])) for old in taken))
        client.create_network(
            network,
            driver="bridge",
            internal=True,
            ipam=IPAMConfig(pool_configs=[IPAMPool(subnet=str(each)) for each in itertools.islice(free, 1)]),
            # With an address on this network, the host's own services would be within an agent's reach.
            options={"com.docker.network.bridge.inhibit_ipv4": "true"},
            labels={OWNER_LABEL: owners.current()},
        )
        self._networks.callback(self._remove_network, network)
        client.connect_container_to_network(proxy, network)
        address = client.inspect_container(proxy)["NetworkSettings"]["Networks"][network]["IPAddress"]
        variables = {
            **dict.fromkeys(("http_proxy", "https_proxy"), f"http://{address}:{_PORT}"),
            "no_proxy": "localhost,127.0.0.1",
        }
        return AgentNetwork(network, proxy, {**variables, **{name.upper(): value for name, value in variables.items()}})

    def _remove_network(self, network: str) -> None:
        """One that cannot be removed now is left to the next run."""
        with suppress(SandboxError), engine_faults("removing an agent's network"):
            self._client.remove_network(network)


def _subnets() -> list[IPv4Network]:
    """Small ones from the range for network tests, as the engine's own pool is spent after some thirty networks."""
    # At random, so that two runs do not choose the same one at the same time.
    return random.sample(list(IPv4Network("198.19.0.0/16").subnets(new_prefix=29)), 100)
