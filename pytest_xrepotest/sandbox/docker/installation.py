"""Makes a repository's layer: the only step with a network.

It runs in a container that is then committed, since a Dockerfile's arguments would stay in the image's history.
"""

import re
import time
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import docker

from pytest_xrepotest.errors import InstallFailed, SandboxError
from pytest_xrepotest.protocols import DEPENDENCIES
from pytest_xrepotest.records import printable
from pytest_xrepotest.sandbox import limits
from pytest_xrepotest.sandbox.credentials import Credentials
from pytest_xrepotest.sandbox.docker import reaper
from pytest_xrepotest.sandbox.docker.engine import connect, engine_faults
from pytest_xrepotest.sandbox.docker.images import Image, host_certificates
from pytest_xrepotest.sandbox.docker.streams import Process
from pytest_xrepotest.sandbox.progress import Progress, heartbeat
from pytest_xrepotest.sandbox.spec import INSTALL_HOME, INSTALL_SCRIPT, Layer, SandboxSpec
from pytest_xrepotest.store.archives import pack_files
from pytest_xrepotest.store.digests import digest

#: What the install added to the repository, such as a lock file or a vendor folder, and its size in bytes.
ADDED, ADDED_LABEL = f"{DEPENDENCIES}/added.tar", "xrepotest.added"
#: What the install had to go without, one a line. Every run that uses the layer says so.
NOTICES_LABEL = "xrepotest.notices"
_NOTICE = "xrepotest: "
_SEAL = Path(__file__).with_name("seal-layer.sh")
_TRUST_VARIABLES = ("SSL_CERT_FILE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "REQUESTS_CA_BUNDLE", "PIP_CERT")
_TIMED_OUT = (124, 137)
_LINES_SHOWN = 40


def layer_tag(base: Image, spec: SandboxSpec, layer: Layer) -> str:
    program = layer.script + b"".join(layer.companions[path] for path in sorted(layer.companions))
    # Installed files can hold the repository's path, and so its name.
    content = (spec.repository, layer.manifests, layer.steps, program.hex(), dict(layer.variables))
    name = "-".join(re.findall("[a-z0-9]+", spec.repository.lower()))[:40] or "repository"
    return f"xrepotest-layer-{name}:{digest(base.id, _SEAL.read_text(), *content)[:12]}"


class Installation:
    def __init__(
        self, client: docker.APIClient, spec: SandboxSpec, layer: Layer, credentials: Credentials, progress: Progress
    ) -> None:
        self._client: Any = client
        self._spec = spec
        self._layer = layer
        self._credentials = credentials
        self._progress = progress
        self._log: deque[str] = deque([""], maxlen=_LINES_SHOWN)
        self._notices: list[str] = []
        self._repo = f"/work/{spec.repository}"

    def commit(self, base: Image, tag: str, allowed: limits.Limits) -> None:
        self._deadline = time.monotonic() + allowed.build_timeout
        with engine_faults("creating a container"):
            self._container = self._create(base, allowed)
        try:
            doing = f"installing {self._layer.supplement or f'the dependencies of {self._spec.repository}'}"
            with engine_faults(doing), heartbeat(self._progress, doing, lambda: self._log[-1]):
                self._client.start(self._container)
                added = self._install()
                repository, _, version = tag.partition(":")
                notices = "\n".join(dict.fromkeys(self._notices))
                labels = {"Labels": {ADDED_LABEL: added, NOTICES_LABEL: notices, reaper.OWNER_LABEL: ""}}
                # The engine says nothing while it reads a large layer.
                with connect(allowed.build_timeout) as patient:
                    patient.commit(self._container, repository, version, conf=labels)
        finally:
            with suppress(SandboxError), engine_faults("removing a container"):
                self._client.remove_container(self._container, force=True, v=True)

    def _create(self, base: Image, allowed: limits.Limits) -> str:
        inherited = dict(each.split("=", 1) for each in self._client.inspect_image(base.id)["Config"]["Env"] or ())
        variables = {
            name: re.sub(r"\$(\w+)", lambda found: inherited.get(found[1], found[0]), value)
            for name, value in self._layer.variables.items()
        }
        created = self._client.create_container(
            base.id,
            # However the run ends, the container does too.
            ["sleep", str(int(2 * allowed.build_timeout))],
            # Someone else's image can set both.
            entrypoint=[],
            user="0:0",
            environment=variables,
            labels={reaper.OWNER_LABEL: reaper.owner()},
            use_config_proxy=False,
            host_config=self._client.create_host_config(
                auto_remove=True,
                # Behind a VPN or a local proxy, only the host's network reaches the registries.
                network_mode="host",
                cap_drop=["NET_RAW"],
                security_opt=["no-new-privileges"],
                mem_limit=allowed.memory_mib * limits.MIB,
                tmpfs={INSTALL_HOME: "exec,mode=700"},
            ),
        )
        return str(created["Id"])

    def _install(self) -> str:
        own = {
            **self._layer.companions,
            Path(INSTALL_SCRIPT).name: self._layer.script,
            "seal": _SEAL.read_bytes(),
            "host-ca.crt": host_certificates(),
            "secrets": "".join(f"{each}\n" for each in self._credentials.searchable).encode(),
        }
        self._unpack(pack_files({**self._credentials.files, **own}, mode=0o700), INSTALL_HOME)
        self._unpack(self._layer.archive(), self._repo)
        self._run(["sh", f"{INSTALL_HOME}/seal", "before", DEPENDENCIES], "listing its files")
        for step in self._layer.steps:
            doing = "its package manager" if step.startswith(INSTALL_SCRIPT) else f"`{step}`"
            self._run(["sh", "-ec", step], doing)
        return self._run(["sh", f"{INSTALL_HOME}/seal", "after", DEPENDENCIES], "the last check").split()[-1]

    def _unpack(self, archive: bytes, folder: str) -> None:
        script = f'mkdir -p "$1" && head -c {len(archive)} | {{ tar -xmf - -C "$1" && cat >/dev/null; }}'
        self._run(["sh", "-c", script, "sh", folder], "copying its files", archive)

    def _run(self, command: Sequence[str], doing: str, given: bytes = b"") -> str:
        trust = dict.fromkeys(_TRUST_VARIABLES, f"{INSTALL_HOME}/host-ca.crt")
        env = {**trust, "HOME": INSTALL_HOME, "GIT_TERMINAL_PROMPT": "0", **self._credentials.variables}
        limited = ["timeout", "--kill-after=5", f"{max(1.0, self._deadline - time.monotonic()):.0f}", *command]
        self._log = deque([""], maxlen=_LINES_SHOWN)
        with closing(Process(self._client, self._container, limited, cwd="/" if given else self._repo, env=env)) as job:
            job.write(given)
            job.end_input()
            for line in _lines(chunk for _, chunk in job.output()):
                self._note(printable(self._credentials.redact(line)))
            status = job.status()
        if status:
            late = status in _TIMED_OUT and time.monotonic() >= self._deadline - 1
            how = "ran over --xrepotest-build-timeout" if late else f"failed with status {status}"
            problem = f"cannot install the dependencies of {self._spec.repository}: {doing} {how}"
            raise InstallFailed("\n".join([self._credentials.redact(problem), *filter(None, self._log)]))
        return self._log[-1]

    def _note(self, line: str) -> None:
        if line.startswith(_NOTICE):
            self._notices.append(line.removeprefix(_NOTICE))
        if line.strip():
            self._log.append(line)


def _lines(chunks: Iterable[bytes]) -> Iterator[str]:
    """Whole ones, so that no credential is split between two of them."""
    rest = b""
    for chunk in chunks:
        *whole, rest = re.split(rb"[\r\n]", rest[-limits.LOG_END_BYTES :] + chunk)
        yield from (line.decode(errors="replace") for line in whole)
    yield rest.decode(errors="replace")
