"""Chooses between Docker and the host, and opens sandboxes there."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Protocol

import docker

from pytest_xrepotest.errors import HarnessError, InstallFailed, UsageError
from pytest_xrepotest.protocols import Sandbox
from pytest_xrepotest.sandbox import credentials
from pytest_xrepotest.sandbox.docker import engine, reaper, survey
from pytest_xrepotest.sandbox.docker.container import ContainerSandbox
from pytest_xrepotest.sandbox.docker.gateway import Gateway
from pytest_xrepotest.sandbox.docker.images import Image, Images, lock_for, tag_for
from pytest_xrepotest.sandbox.docker.installation import ADDED, ADDED_LABEL, NOTICES_LABEL, Installation, layer_tag
from pytest_xrepotest.sandbox.docker.once import OncePerKey
from pytest_xrepotest.sandbox.docker.retries import Attempts
from pytest_xrepotest.sandbox.limits import Limits
from pytest_xrepotest.sandbox.local import bubblewrap
from pytest_xrepotest.sandbox.local.sandbox import LocalProvider
from pytest_xrepotest.sandbox.progress import Progress
from pytest_xrepotest.sandbox.spec import IMAGE_REPOSITORIES, Layer, SandboxSpec
from pytest_xrepotest.settings import Judging
from pytest_xrepotest.store.digests import digest

#: Time limits are multiplied by this for an image of another architecture than the engine's.
EMULATION_STRETCH = 5


class Provider(Protocol):
    name: str

    def describe(self, spec: SandboxSpec) -> str:
        """Names the toolchain, for people and for an experiment's fingerprint."""

    def toolchain(self, spec: SandboxSpec) -> str:
        """Make the toolchain ready, and return what tells it from every other."""

    def open(self, spec: SandboxSpec, repository_bytes: int) -> Sandbox:
        """A new sandbox. Its repository folder is empty, unless the repository comes with the image."""


class DockerProvider:
    name = "docker"

    def __init__(
        self, client: docker.APIClient, settings: Judging, progress: Progress, *, lasting: bool = False
    ) -> None:
        self._client = client
        self._settings = settings
        self._progress = progress
        self._images = Images(client, progress)
        self._ready = OncePerKey[Image]()
        self._layers = OncePerKey[Image](retries=lasting)
        self._surveys = OncePerKey[tuple[Image, survey.Survey]]()
        self._warned: set[str] = set()
        with engine.engine_faults("asking for its architecture"):
            self._architecture = client.version()["Arch"]
        with engine.engine_faults("looking for abandoned containers"):
            reaper.reap(client)

    def describe(self, spec: SandboxSpec) -> str:
        name = spec.image(self._settings)
        if name is None:
            return tag_for(spec.language.name, spec.language.recipe)
        # Someone else's tag can move to another image.
        image = self._images.find(name)
        return f"{name} {image.id[:19]}" if image else name

    def toolchain(self, spec: SandboxSpec) -> str:
        return digest(self._image(spec).id, dict(spec.variables(self._settings)))

    def open(self, spec: SandboxSpec, repository_bytes: int) -> Sandbox:
        image, allowed = self._image(spec), Limits(self._settings.memory, self._settings.build_timeout)
        if image.architecture != self._architecture:
            allowed = replace(allowed, stretch=EMULATION_STRETCH)
        folder = None
        if spec.image(self._settings):
            image, found = self._surveys.get(image.id, partial(self._surveyed, image, spec, allowed))
            if spec.in_image and (folder := found.folder_of(spec.repository)) is None:
                raise HarnessError(f"{spec.image(self._settings)} has no {IMAGE_REPOSITORIES}/{spec.repository}")
            repository_bytes = found.repositories[folder] if folder else repository_bytes
            if found.repositories:
                image = self._images.with_hidden(image, IMAGE_REPOSITORIES)
        variables, added = spec.variables(self._settings), int(image.labels.get(ADDED_LABEL, 0))
        repository_bytes += added
        sandbox = ContainerSandbox(
            self._client,
            image.id,
            spec.repository,
            repository_bytes,
            allowed,
            variables,
            spec.network,
            spec.at_workspace,
            self._progress,
        )
        try:
            if folder:
                sandbox.as_root("adopt", f"{IMAGE_REPOSITORIES}/{folder}")
            if added:
                sandbox.as_root("restore", ADDED)
        except BaseException:
            sandbox.close()
            raise
        return sandbox

    def gateway(self, packages: Sequence[str], install: Sequence[str], hosts: Sequence[str], uplink: str) -> Gateway:
        return Gateway(self._client, lambda: self._images.agent(packages, install), hosts, uplink)

    def _image(self, spec: SandboxSpec) -> Image:
        """No dependencies are installed on someone else's image."""
        name, layer = spec.image(self._settings), spec.layer
        base = self._ready.get((spec.language.name, name), partial(self._language_image, spec))
        if layer and layer.supplement:
            return self._supplemented(base, spec, layer)
        if layer is None or name:
            return base
        doing = f"installing the dependencies of {spec.repository} (again only when its manifests change)"
        # Prompts and verdicts each have their own object for one layer.
        return self._layers.get(layer_tag(base, spec, layer), partial(self._layered, base, spec, layer, doing))

    def _supplemented(self, base: Image, spec: SandboxSpec, layer: Layer) -> Image:
        """One layer serves all the repositories of an image. Without it, less can be measured."""
        doing = f"adding {layer.supplement} to {base.tag} (only on first use)"
        shared = replace(spec, repository="supplement")
        try:
            return self._layers.get((base.id, layer), partial(self._layered, base, shared, layer, doing))
        except InstallFailed as error:
            if base.id not in self._warned:
                self._warned.add(base.id)
                log = str(error).partition("\n")[2]
                self._progress(f"warning: going on without {layer.supplement} in {base.tag}\n{log}".strip())
            return base

    def _layered(self, base: Image, spec: SandboxSpec, layer: Layer, doing: str) -> Image:
        tag = layer_tag(base, spec, layer)

        def install(as_tag: str) -> None:
            known, started = credentials.gather(self._settings.install_secret, layer.host_variables), time.monotonic()
            self._progress(doing)
            allowed = Limits(self._settings.memory, self._settings.build_timeout)
            Installation(self._client, spec, layer, known, self._progress).commit(base, as_tag, allowed)
            self._progress(f"built {tag} in {time.monotonic() - started:.0f} s")

        with lock_for(tag):
            image = self._images.find(tag)
            attempts = Attempts.of(image.id) if image else Attempts()
            if image is None or (image.labels.get(NOTICES_LABEL) and attempts.is_due()):
                image = self._reinstalled(image, install) if image else self._images.made(tag, partial(install, tag))
                if image.labels.get(NOTICES_LABEL):
                    attempts.record_another(image.id)
        for notice in image.labels.get(NOTICES_LABEL, "").splitlines():
            self._progress(f"{spec.repository}: {notice}")
        return image

    def _reinstalled(self, old: Image, install: Callable[[str], None]) -> Image:
        """The more complete of the two. A new image has a new id, so no cached verdict of the old one applies."""
        self._progress(f"{old.tag} had to go without something, so the install is tried again")
        trial = f"{old.tag}-trial"
        try:
            new = self._images.made(trial, partial(install, trial))
        except InstallFailed:
            return old
        notices = new.labels[NOTICES_LABEL]
        is_better = not notices or (notices != old.labels[NOTICES_LABEL] and new.size > old.size)
        if is_better:
            # Another run may still be using it. With a tag, `images prune` finds it later.
            self._images.retag(old, f"{old.tag}-{old.id[-12:]}")
            self._images.retag(new, old.tag)
        self._images.prune(lambda tag: tag == trial)
        return replace(new, tag=old.tag) if is_better else old

    def _language_image(self, spec: SandboxSpec) -> Image:
        language, name = spec.language, spec.image(self._settings)
        image = self._images.pulled(name) if name else self._images.ensure(language.name, language.recipe)
        if image.architecture != self._architecture:
            self._progress(
                f"warning: {image.tag} is for {image.architecture} and runs under emulation on "
                f"{self._architecture}, so time limits are {EMULATION_STRETCH} times as long"
            )
        return image

    def _surveyed(self, image: Image, spec: SandboxSpec, allowed: Limits) -> tuple[Image, survey.Survey]:
        found = survey.survey(self._client, image, spec.language, allowed)
        return survey.runnable(self._images, image, found), found


def choose(settings: Judging, progress: Progress, *, lasting: bool = False, trusted: bool = False) -> Provider:
    """A `lasting` provider tries a failed install again. A run's does not, so that all its tasks fare alike.

    Tests are `trusted` if they ship with this package. Only they may go without isolation by default.
    """
    if settings.sandbox == "local":
        fault = bubblewrap.fault()
        if fault:
            progress(f"warning: {fault}, so tests run with all of your rights, files and network")
        return LocalProvider(settings, isolated=not fault)
    try:
        return DockerProvider(engine.connect(), settings, progress, lasting=lasting)
    except HarnessError as error:
        if settings.sandbox == "docker":
            raise UsageError(f"{error}. Start Docker, or set DOCKER_HOST.") from error
        fault = bubblewrap.fault()
        if fault and not trusted:
            raise UsageError(
                f"{error}, and {fault}. Start Docker or install bubblewrap, "
                "or pass --xrepotest-sandbox=local to run generated tests with no isolation."
            ) from error
        if fault:
            progress("there is neither Docker nor bubblewrap, so this package's own answers run with no isolation")
        return LocalProvider(settings, isolated=not fault, why=f"{error}, so the host's toolchains are used")
