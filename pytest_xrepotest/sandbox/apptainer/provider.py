"""Finds the exported image that a repository needs, and opens sandboxes of it."""

import platform
import shlex
import sys
from collections.abc import Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import NamedTuple, NoReturn

from pytest_xrepotest.errors import InstallFailed, SandboxError, UsageError
from pytest_xrepotest.protocols import Sandbox
from pytest_xrepotest.sandbox.apptainer.container import Apptainer, find_program
from pytest_xrepotest.sandbox.apptainer.unpacking import unpacked
from pytest_xrepotest.sandbox.docker.images import tag_for
from pytest_xrepotest.sandbox.docker.installation import ADDED, ADDED_LABEL, NOTICES_LABEL, layer_tag
from pytest_xrepotest.sandbox.exported import ExportedImage, ExportFolder
from pytest_xrepotest.sandbox.limits import Limits
from pytest_xrepotest.sandbox.local.sandbox import LocalSandbox, remove_abandoned
from pytest_xrepotest.sandbox.once import OncePerKey
from pytest_xrepotest.sandbox.preparations import Preparations
from pytest_xrepotest.sandbox.progress import Progress
from pytest_xrepotest.sandbox.spec import SandboxSpec
from pytest_xrepotest.settings import Judging
from pytest_xrepotest.store.digests import digest

_DOCKERS_NAME_OF = {"x86_64": "amd64", "aarch64": "arm64"}
_HOW = "write it with `xrepotest images export` on a machine with Docker, for the same tasks and version"


class _Images(NamedTuple):
    own: ExportedImage
    base: ExportedImage | None = None


class ApptainerProvider:
    name = "apptainer"
    has_images = True
    is_interactive = False

    def __init__(self, settings: Judging, progress: Progress) -> None:
        if sys.platform != "linux":
            raise UsageError("the apptainer sandbox needs Linux")
        self._settings, self._progress = settings, progress
        self._program, self._exported = find_program(), ExportFolder()
        self._records = OncePerKey[ExportedImage](retries=True)
        self._roots = OncePerKey[Path]()
        self._limits = Limits(settings.memory, settings.build_timeout)
        remove_abandoned()

    def describe(self, spec: SandboxSpec) -> str:
        spec.demand_our_image(self._settings)
        return tag_for(spec.language.name, spec.language.recipe)

    def toolchain(self, spec: SandboxSpec) -> str:
        images = self._images(spec)
        self._root(images)
        return digest(self.name, images.own.id, dict(spec.variables(self._settings)))

    def open(self, spec: SandboxSpec, repository_bytes: int, preparations: Preparations | None = None) -> Sandbox:
        images = self._images(spec)
        variables = {**images.own.variables, **spec.variables(self._settings)}
        sandbox = LocalSandbox(spec.repository, self._limits, Apptainer(self._program, self._root(images), variables))
        try:
            if int(images.own.labels.get(ADDED_LABEL, 0)):
                done = sandbox.build(shlex.join(["tar", "-xmf", ADDED]))
                if not done.ok:
                    raise SandboxError(f"cannot unpack what the install added to {spec.repository}: {done.output}")
        except BaseException:
            sandbox.close()
            raise
        return sandbox

    def gateway(self, packages: Sequence[str], install: Sequence[str], hosts: Sequence[str], uplink: str) -> NoReturn:
        raise UsageError("an agent needs a network of its own, so it needs Docker")

    def _images(self, spec: SandboxSpec) -> _Images:
        spec.demand_our_image(self._settings)
        # By name, since to find its tag is to read its recipe, and each verdict comes here.
        base = self._records.get(spec.language.name, partial(self._language_image, spec))
        if spec.layer is None:
            return _Images(base)
        tag = layer_tag(base.id, spec.repository, spec.layer)
        return _Images(self._records.get(tag, partial(self._layer, tag, spec.repository)), base)

    def _language_image(self, spec: SandboxSpec) -> ExportedImage:
        tag = self.describe(spec)
        if (image := self._exported.find(tag)) is None:
            raise UsageError(f"{self._exported.path} has no image {tag}; {_HOW}. XREPOTEST_HOME names its folder.")
        if image.architecture != (own := _DOCKERS_NAME_OF.get(platform.machine(), platform.machine())):
            raise UsageError(f"{tag} was made for {image.architecture}; export it from a Docker engine for {own}")
        return image

    def _layer(self, tag: str, repository: str) -> ExportedImage:
        if (image := self._exported.find(tag)) is None:
            problem = f"the dependencies of {repository}, as its manifests are now, were not exported"
            raise InstallFailed(f"{problem}: {self._exported.path} has no {tag}; {_HOW}")
        for notice in image.labels.get(NOTICES_LABEL, "").splitlines():
            self._progress(f"{repository}: {notice}")
        return image

    def _root(self, images: _Images) -> Path:
        return self._roots.get(images.own.id, partial(self._tried, images))

    def _tried(self, images: _Images) -> Path:
        """What keeps Apptainer from working is said at once, and not by the first verdict."""
        root = unpacked(*images, self._exported, self._progress)
        with closing(LocalSandbox("trial", self._limits, Apptainer(self._program, root, {}))) as sandbox:
            try:
                sandbox.build("true", env={"PATH": "/usr/bin"})
            except SandboxError as error:
                needs = "user namespaces, and a temp directory in which programs can run (TMPDIR names another)"
                raise UsageError(f"Apptainer does not work here. It needs {needs}. {error}") from error
        return root
