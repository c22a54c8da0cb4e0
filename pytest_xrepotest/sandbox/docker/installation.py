"""Makes a repository's layer: the only step with a network.

It runs in a container that is then committed, since a Dockerfile's arguments would stay in the image's history.
"""

import re
import time
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from pytest_xrepotest.errors import InstallFailed
from pytest_xrepotest.protocols import DEPENDENCIES
from pytest_xrepotest.records import printable
from pytest_xrepotest.sandbox import credentials, limits
from pytest_xrepotest.sandbox.docker.engine import (
    OWNER_LABEL,
    connect,
    create_container,
    engine_faults,
    remove_container,
)
from pytest_xrepotest.sandbox.docker.images import Image, Images, host_certificates, lock_for
from pytest_xrepotest.sandbox.docker.retries import Attempts
from pytest_xrepotest.sandbox.docker.streams import ContainerProcess
from pytest_xrepotest.sandbox.progress import heartbeat
from pytest_xrepotest.sandbox.spec import INSTALL_HOME, INSTALL_SCRIPT, Layer
from pytest_xrepotest.settings import Judging
from pytest_xrepotest.store.archives import pack_files
from pytest_xrepotest.store.digests import digest

#: What the install added to the repository, such as a lock file or a vendor folder, and its size in bytes.
ADDED, ADDED_LABEL = f"{DEPENDENCIES}/added.tar", "xrepotest.added"
#: What the install had to go without, one a line. Every run that uses the layer says so.
NOTICES_LABEL = "xrepotest.notices"
_NOTICE = "xrepotest: "
_SEAL = Path(__file__).with_name("seal-layer.sh").read_text()
_TRUST_VARIABLES = ("SSL_CERT_FILE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "REQUESTS_CA_BUNDLE", "PIP_CERT")
_TIMED_OUT = (124, 137)
_LINES_SHOWN = 40


def layer_tag(base_id: str, repository: str, layer: Layer) -> str:
    program = layer.script + b"".join(layer.companions[path] for path in sorted(layer.companions))
    # Installed files can hold the repository's path, and so its name.
    content = (repository, layer.manifests, layer.steps, program.hex(), dict(layer.variables))
    name = "-".join(re.findall("[a-z0-9]+", repository.lower()))[:40] or "repository"
    return f"xrepotest-layer-{name}:{digest(base_id, _SEAL, *content)[:12]}"


class Installation:
    def __init__(self, images: Images, base: Image, repository: str, layer: Layer, settings: Judging) -> None:
        self._images, self._base, self._layer, self._settings = images, base, layer, settings
        self._client: Any = images.client
        self._repository, self._repo = repository, f"/work/{repository}"
        self._log: deque[str] = deque([""], maxlen=_LINES_SHOWN)
        self._notices: list[str] = []
        self.tag = layer_tag(base.id, repository, layer)

    def image(self) -> Image:
        """Install the layer, unless it exists and is either complete or not yet due for another attempt."""
        with lock_for(self.tag):
            image = self._images.find(self.tag)
            attempts = Attempts.of(image.id) if image else Attempts()
            if image is None or (image.labels.get(NOTICES_LABEL) and attempts.is_due()):
                image = self._more_complete(image) if image else self._made(self.tag)
                if image.labels.get(NOTICES_LABEL):
                    attempts.record_another(image.id)
        for notice in image.labels.get(NOTICES_LABEL, "").splitlines():
            self._images.progress(f"{self._repository}: {notice}")
        return image

    def _more_complete(self, old: Image) -> Image:
        """Install again, and keep the better image. No verdict that was cached for the old one applies to a new one."""
        self._images.progress(f"{old.tag} had to go without something, so the install is tried again")
        try:
            new = self._made(f"{old.tag}-trial")
        except InstallFailed:
            return old
        notices = new.labels[NOTICES_LABEL]
        is_better = not notices or (notices != old.labels[NOTICES_LABEL] and new.size > old.size)
        if is_better:
            # Another run may still be using it. With a tag, `images prune` finds it later.
            self._images.retag(old, f"{old.tag}-{old.id[-12:]}")
            self._images.retag(new, old.tag)
        self._images.prune(lambda tag: tag == new.tag)
        return replace(new, tag=old.tag) if is_better else old

    def _made(self, tag: str) -> Image:
        self._credentials = credentials.gather(self._settings.install_secret, self._layer.host_variables)
        if self._layer.supplement:
            doing, when = f"adding {self._layer.supplement} to {self._base.tag}", "only on first use"
        else:
            doing, when = f"installing the dependencies of {self._repository}", "again only when its manifests change"
        self._images.progress(f"{doing} ({when})")
        with engine_faults(doing), heartbeat(doing, lambda: self._log[-1]):
            return self._images.made(tag, partial(self._commit, tag))

    def _commit(self, tag: str) -> None:
        started, limit = time.monotonic(), self._settings.build_timeout
        self._deadline = started + limit
        self._container = self._create()
        try:
            self._client.start(self._container)
            added = self._install()
            labels = {ADDED_LABEL: added, NOTICES_LABEL: "\n".join(dict.fromkeys(self._notices)), OWNER_LABEL: ""}
            repository, _, version = tag.partition(":")
            # The engine says nothing while it reads a large layer.
            with connect(limit) as patient:
                patient.commit(self._container, repository, version, conf={"Labels": labels})
        finally:
            remove_container(self._client, self._container)
        self._images.progress(f"built {tag} in {time.monotonic() - started:.0f} s")

    def _create(self) -> str:
        variables = {
            name: re.sub(r"\$(\w+)", lambda found: self._base.variables.get(found[1], found[0]), value)
            for name, value in self._layer.variables.items()
        }
        host = {
            # Behind a VPN or a local proxy, only the host's network reaches the registries.
            "network_mode": "host",
            "cap_drop": ["NET_RAW"],
            "mem_limit": self._settings.memory * limits.MIB,
            "tmpfs": {INSTALL_HOME: "exec,mode=700"},
        }
        # However the run ends, the container does too. Someone else's image can set an entry point and a user.
        options = {"command": ["sleep", str(int(2 * self._settings.build_timeout))], "entrypoint": [], "user": "0:0"}
        return create_container(self._client, self._base.id, host, environment=variables, **options)

    def _install(self) -> str:
        own = {
            **self._layer.companions,
            Path(INSTALL_SCRIPT).name: self._layer.script,
            "seal": _SEAL.encode(),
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
        cwd = "/" if given else self._repo
        with closing(ContainerProcess(self._client, self._container, limited, cwd=cwd, env=env)) as job:
            job.write(given)
            job.end_input()
            for line in _lines(chunk for _, chunk in job.output()):
                if (shown := printable(self._credentials.redact(line))).startswith(_NOTICE):
                    self._notices.append(shown.removeprefix(_NOTICE))
                if shown.strip():
                    self._log.append(shown)
            status = job.status()
        if status:
            late = status in _TIMED_OUT and time.monotonic() >= self._deadline - 1
            how = "ran over --xrepotest-build-timeout" if late else f"failed with status {status}"
            problem = f"cannot install the dependencies of {self._repository}: {doing} {how}"
            raise InstallFailed("\n".join([self._credentials.redact(problem), *filter(None, self._log)]))
        return self._log[-1]


def _lines(chunks: Iterable[bytes]) -> Iterator[str]:
    """Only whole lines, so that no credential is split between two of them."""
    rest = b""
    for chunk in chunks:
        *whole, rest = re.split(rb"[\r\n]", rest[-limits.LOG_END_BYTES :] + chunk)
        yield from (line.decode(errors="replace") for line in whole)
    yield rest.decode(errors="replace")
