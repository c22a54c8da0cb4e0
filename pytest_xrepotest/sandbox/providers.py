"""Chooses between Docker and the host, and opens sandboxes there."""

from typing import Protocol

import docker

from pytest_xrepotest.errors import HarnessError, UsageError
from pytest_xrepotest.protocols import Language, Sandbox
from pytest_xrepotest.sandbox import bubblewrap, engine, reaper
from pytest_xrepotest.sandbox.container import ContainerSandbox
from pytest_xrepotest.sandbox.images import Images, Progress, tag_for
from pytest_xrepotest.sandbox.limits import Limits
from pytest_xrepotest.sandbox.local import LocalProvider


class Provider(Protocol):
    name: str

    def recipe(self, language: Language) -> str:
        """Names the toolchain for people and fingerprints, without making it ready."""

    def toolchain(self, language: Language) -> str:
        """Make the toolchain ready, and return what tells it from every other."""

    def open(self, language: Language, repository: str, repository_bytes: int) -> Sandbox:
        """A new sandbox, with an empty folder for the repository."""


class DockerProvider:
    name = "docker"

    def __init__(self, client: docker.APIClient, allowed: Limits, progress: Progress) -> None:
        self._client = client
        self._allowed = allowed
        self._images = Images(client, progress)
        self._image_ids: dict[str, str] = {}
        with engine.engine_faults("looking for abandoned containers"):
            reaper.reap(client)

    def recipe(self, language: Language) -> str:
        return tag_for(language.name, language.recipe)

    def toolchain(self, language: Language) -> str:
        if language.name not in self._image_ids:
            self._image_ids[language.name] = self._images.ensure(language.name, language.recipe).id
        return self._image_ids[language.name]

    def open(self, language: Language, repository: str, repository_bytes: int) -> Sandbox:
        return ContainerSandbox(self._client, self.toolchain(language), repository, repository_bytes, self._allowed)


def choose(name: str | None, allowed: Limits, progress: Progress) -> Provider:
    if name == "local":
        fault = bubblewrap.fault()
        if fault:
            progress(f"warning: {fault}, so tests run with all of your rights, files and network")
        return LocalProvider(allowed, isolated=not fault)
    try:
        return DockerProvider(engine.connect(), allowed, progress)
    except HarnessError as error:
        if name == "docker":
            raise UsageError(f"{error}. Start Docker, or set DOCKER_HOST.") from error
        if fault := bubblewrap.fault():
            raise UsageError(
                f"{error}, and {fault}. Start Docker or install bubblewrap, "
                "or pass --xrepotest-sandbox=local to run generated tests with no isolation."
            ) from error
        return LocalProvider(allowed, isolated=True, why=f"{error}, so the host's toolchains are used")
