"""An ordinary container of a repository's layer, where an ordinary user owns a whole, writable checkout."""

import io
import tarfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import docker
from docker.models.containers import Container

from pytest_xrepotest.environments.pool import Environments
from pytest_xrepotest.errors import HarnessError
from pytest_xrepotest.protocols import DEPENDENCIES, Files, Language
from pytest_xrepotest.records import Task
from pytest_xrepotest.sandbox.docker.engine import connect

_USER = "developer"
_KILLED = 137
_PREPARE = f"""
echo {_USER}:x:1000:1000::/home/{_USER}:/bin/sh >>/etc/passwd
echo {_USER}:x:1000: >>/etc/group
mkdir -p /home/{_USER} {DEPENDENCIES}
[ ! -f {DEPENDENCIES}/added.tar ] || tar -xmf {DEPENDENCIES}/added.tar
chown -R {_USER}: . /home/{_USER} {DEPENDENCIES}
"""


@dataclass(frozen=True)
class Checkout:
    container: Container
    #: Its folder in the container.
    root: str
    files: Files
    verbose: bool

    def run(self, command: str, folder: str = ".") -> str:
        """Run a shell command as the owner, and return all that it printed."""
        done = self.container.exec_run(["sh", "-c", command], user=_USER, workdir=f"{self.root}/{folder}")
        output = done.output.decode(errors="replace")
        if done.exit_code == _KILLED:
            raise HarnessError(f"`{command}` was killed in the plain run, as happens after --build-timeout")
        if self.verbose and done.exit_code:
            print(f"  `{command}` ended with {done.exit_code}:\n{output[-3000:]}", flush=True)
        return output

    def read(self, path: str) -> bytes:
        """Empty if there is no such file."""
        done = self.container.exec_run(["cat", path], workdir=self.root)
        return b"" if done.exit_code else done.output


def layer_of(environments: Environments, language: Language, task: Task) -> tuple[str, str]:
    """The image with a repository's dependencies, and the path at which the repository was installed."""
    with environments.bare(language, task) as sandbox, connect() as client:
        return client.inspect_container(sandbox.container_id)["Image"], sandbox.paths.repo


@contextmanager
def container_with(image: str, folder: Path, root: str, seconds: float) -> Iterator[Container]:
    """It has no network, and ends by itself after so many seconds."""
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        tar.add(folder.resolve(), root)
    with closing(docker.from_env(timeout=int(seconds))) as client:
        container = client.containers.run(
            image, ["sleep", f"{seconds:.0f}"], detach=True, init=True, auto_remove=True, network_mode="none"
        )
        try:
            container.put_archive("/", archive.getvalue())
            status, output = container.exec_run(["sh", "-ec", _PREPARE], workdir=root)
            if status:
                raise RuntimeError(f"cannot prepare the checkout: {output.decode(errors='replace')}")
            yield container
        finally:
            with suppress(docker.errors.APIError):
                container.remove(force=True)
