"""What opens sandboxes, and the choice among Docker, Apptainer and the host."""

from collections.abc import Sequence
from typing import Protocol

from pytest_xrepotest.errors import HarnessError, UsageError
from pytest_xrepotest.protocols import Sandbox
from pytest_xrepotest.sandbox.docker import engine
from pytest_xrepotest.sandbox.docker.gateway import Gateway
from pytest_xrepotest.sandbox.docker.provider import DockerProvider
from pytest_xrepotest.sandbox.preparations import Preparations
from pytest_xrepotest.sandbox.progress import Progress
from pytest_xrepotest.sandbox.spec import SandboxSpec
from pytest_xrepotest.settings import Judging


class Provider(Protocol):
    name: str
    #: Whether its sandboxes have our images and their layers, rather than the host's toolchains.
    has_images: bool
    #: Whether its sandboxes can start a program to talk to.
    is_interactive: bool

    def describe(self, spec: SandboxSpec) -> str:
        """Names the toolchain, for people and for an experiment's fingerprint."""

    def toolchain(self, spec: SandboxSpec) -> str:
        """Make the toolchain ready, and return what tells it from every other."""

    def open(self, spec: SandboxSpec, repository_bytes: int, preparations: Preparations | None = None) -> Sandbox:
        """A new sandbox. Its repository folder is empty, unless the repository comes with the image.

        `preparations` are for one whose repository is never changed for good. A provider need not use them.
        """

    def gateway(self, packages: Sequence[str], install: Sequence[str], hosts: Sequence[str], uplink: str) -> Gateway:
        """What gives an agent its program and its way to `hosts`. Raise `UsageError` if agents cannot run here."""


def choose(settings: Judging, progress: Progress, *, lasting: bool = False, trusted: bool = False) -> Provider:
    """A `lasting` provider tries a failed install again. A run's does not, so that all its tasks fare alike.

    Tests are `trusted` if they ship with this package. Only they may go without isolation by default.
    """
    # Most runs use Docker, and need not import the others.
    if settings.sandbox == "apptainer":
        from pytest_xrepotest.sandbox.apptainer.provider import ApptainerProvider

        return ApptainerProvider(settings, progress)
    if settings.sandbox == "local":
        return _on_the_host(settings, progress, None, trusted=trusted)
    try:
        return DockerProvider(engine.connect(), settings, progress, lasting=lasting)
    except HarnessError as error:
        if settings.sandbox == "docker":
            raise UsageError(f"{error}. Start Docker, or set DOCKER_HOST.") from error
        return _on_the_host(settings, progress, error, trusted=trusted)


def _on_the_host(settings: Judging, progress: Progress, no_docker: HarnessError | None, *, trusted: bool) -> Provider:
    from pytest_xrepotest.sandbox.local import bubblewrap
    from pytest_xrepotest.sandbox.local.provider import LocalProvider

    fault = bubblewrap.fault()
    if no_docker is None:
        if fault:
            progress(f"warning: {fault}, so tests run with all of your rights, files and network")
        return LocalProvider(settings, isolated=not fault)
    if fault and not trusted:
        raise UsageError(
            f"{no_docker}, and {fault}. Start Docker or install bubblewrap, "
            "or pass --xrepotest-sandbox=local to run generated tests with no isolation."
        ) from no_docker
    if fault:
        progress("there is neither Docker nor bubblewrap, so this package's own answers run with no isolation")
    return LocalProvider(settings, isolated=not fault, why=f"{no_docker}, so the host's toolchains are used")
