"""Finds the host's toolchains, and opens local sandboxes with them."""

import tempfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NoReturn

from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.protocols import Sandbox
from pytest_xrepotest.sandbox import limits, owners
from pytest_xrepotest.sandbox.local.sandbox import LocalSandbox, folder_prefix
from pytest_xrepotest.sandbox.local.toolchain import HostToolchain, find_toolchain
from pytest_xrepotest.sandbox.spec import SandboxSpec
from pytest_xrepotest.settings import Judging
from pytest_xrepotest.store.digests import digest
from pytest_xrepotest.store.files import remove


class LocalProvider:
    name = "local"
    has_images = False

    def __init__(self, settings: Judging, *, isolated: bool, why: str = "") -> None:
        self._settings = settings
        self._isolated = isolated
        self._why = why
        self._toolchains: dict[str, HostToolchain] = {}
        for folder in Path(tempfile.gettempdir()).glob(f"{folder_prefix()}*"):
            pid = folder.name.removeprefix(folder_prefix()).partition("-")[0]
            if owners.is_running(f"{owners.process_space()}/{pid}") is False:
                with suppress(OSError):
                    remove(folder)

    def describe(self, spec: SandboxSpec) -> str:
        return self._host(spec).version

    def toolchain(self, spec: SandboxSpec) -> str:
        return digest(self._isolated, self._host(spec).version, dict(spec.variables(self._settings)))

    def open(self, spec: SandboxSpec, repository_bytes: int) -> Sandbox:
        allowed = limits.Limits(self._settings.memory, self._settings.build_timeout)
        toolchain = replace(self._host(spec), variables=spec.variables(self._settings))
        return LocalSandbox(toolchain, spec.repository, allowed, isolated=self._isolated)

    def gateway(self, packages: Sequence[str], install: Sequence[str], hosts: Sequence[str], uplink: str) -> NoReturn:
        raise UsageError("an agent works in a container, so it needs Docker")

    def _host(self, spec: SandboxSpec) -> HostToolchain:
        language, image = spec.language, spec.image(self._settings)
        if image or spec.at_workspace:
            need = f"these tasks run in the image {image}" if image else "a tool and its tests run in a container"
            raise UsageError(f"{need}, which needs Docker{self._why and f': {self._why}'}")
        if language.name not in self._toolchains:
            try:
                self._toolchains[language.name] = find_toolchain(language)
            except UsageError as error:
                raise UsageError(f"{self._why}, but {error}" if self._why else str(error)) from error
        return self._toolchains[language.name]
