"""Makes the image that a repository needs, and opens containers of it."""

from collections.abc import Sequence
from functools import partial

import docker

from pytest_xrepotest.errors import HarnessError, InstallFailed
from pytest_xrepotest.protocols import Sandbox
from pytest_xrepotest.sandbox.docker.container import ContainerSandbox
from pytest_xrepotest.sandbox.docker.engine import reap
from pytest_xrepotest.sandbox.docker.gateway import Gateway
from pytest_xrepotest.sandbox.docker.images import Image, Images, tag_for
from pytest_xrepotest.sandbox.docker.installation import ADDED, ADDED_LABEL, Installation
from pytest_xrepotest.sandbox.docker.survey import Survey, adapt
from pytest_xrepotest.sandbox.limits import Limits
from pytest_xrepotest.sandbox.once import OncePerKey
from pytest_xrepotest.sandbox.preparations import Preparations
from pytest_xrepotest.sandbox.progress import Progress
from pytest_xrepotest.sandbox.spec import IMAGE_REPOSITORIES, SandboxSpec
from pytest_xrepotest.settings import Judging
from pytest_xrepotest.store.digests import digest

#: Time limits are multiplied by this for an image of another architecture than the engine's.
EMULATION_STRETCH = 5


class DockerProvider:
    name = "docker"
    has_images = True
    is_interactive = True

    def __init__(
        self, client: docker.APIClient, settings: Judging, progress: Progress, *, lasting: bool = False
    ) -> None:
        self._settings = settings
        self._progress = progress
        self._images = Images(client, progress)
        self._bases = OncePerKey[Image]()
        self._layers = OncePerKey[Image](retries=lasting)
        self._adapted = OncePerKey[tuple[Image, Survey]]()
        self._warned: set[str] = set()
        reap(client)

    def describe(self, spec: SandboxSpec) -> str:
        name = spec.image(self._settings)
        if name is None:
            return tag_for(spec.language.name, spec.language.recipe)
        # Someone else's tag can move to another image.
        image = self._images.find(name)
        return f"{name} {image.id[:19]}" if image else name

    def toolchain(self, spec: SandboxSpec) -> str:
        return digest(self._image(spec).id, dict(spec.variables(self._settings)))

    def open(self, spec: SandboxSpec, repository_bytes: int, preparations: Preparations | None = None) -> Sandbox:
        image, folder = self._image(spec), None
        stretch = 1 if image.architecture == self._images.architecture else EMULATION_STRETCH
        allowed = Limits(self._settings.memory, self._settings.build_timeout, stretch)
        if name := spec.image(self._settings):
            image, found = self._adapted.get(image.id, partial(adapt, self._images, image, spec.language, allowed))
            if spec.in_image and (folder := found.folder_of(spec.repository)) is None:
                raise HarnessError(f"{name} has no {IMAGE_REPOSITORIES}/{spec.repository}")
            repository_bytes = found.repositories[folder] if folder else repository_bytes
        added = int(image.labels.get(ADDED_LABEL, 0))
        place = (self._images.client, image.id, spec.repository, repository_bytes + added, allowed)
        sandbox = ContainerSandbox(
            *place, spec.variables(self._settings), spec.network, spec.at_workspace, preparations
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
        image = partial(self._images.derived, "agent", PACKAGES=" ".join(packages), INSTALL="\n".join(install))
        return Gateway(self._images.client, image, hosts, uplink)

    def images_in_use(self) -> list[Image]:
        """The languages' images, and then the layers."""
        return [*self._bases.made(), *self._layers.made()]

    def _image(self, spec: SandboxSpec) -> Image:
        name, layer = spec.image(self._settings), spec.layer
        base = self._bases.get((spec.language.name, name), partial(self._language_image, spec, name))
        # Someone else's image gets no dependencies. It can get a supplement, which all its repositories share.
        if layer is None or (name and not layer.supplement):
            return base
        repository = "supplement" if layer.supplement else spec.repository
        installation = Installation(self._images, base, repository, layer, self._settings)
        try:
            return self._layers.get(installation.tag, installation.image)
        except InstallFailed as error:
            if not layer.supplement:
                raise
            if base.id not in self._warned:
                self._warned.add(base.id)
                log = str(error).partition("\n")[2]
                self._progress(f"warning: going on without {layer.supplement} in {base.tag}\n{log}".strip())
            return base

    def _language_image(self, spec: SandboxSpec, name: str | None) -> Image:
        image = self._images.pulled(name) if name else self._images.ensure(spec.language.name, spec.language.recipe)
        if image.architecture != self._images.architecture:
            self._progress(
                f"warning: {image.tag} is for {image.architecture} and runs under emulation on "
                f"{self._images.architecture}, so time limits are {EMULATION_STRETCH} times as long"
            )
        return image
