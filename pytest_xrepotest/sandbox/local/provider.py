"""Finds the host's toolchains, and opens local sandboxes with them."""

from collections.abc import Sequence
from typing import NoReturn

from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.protocols import Sandbox
from pytest_xrepotest.sandbox import limits
from pytest_xrepotest.sandbox.local.bubblewrap import Bubblewrap
from pytest_xrepotest.sandbox.local.sandbox import LocalSandbox, remove_abandoned
from pytest_xrepotest.sandbox.local.toolchain import HostToolchain, find_toolchain
from pytest_xrepotest.sandbox.preparations import Preparations
from pytest_xrepotest.sandbox.spec import SandboxSpec
from pytest_xrepotest.settings import Judging
from pytest_xrepotest.store.digests import digest


class LocalProvider:
    name = "local"
    has_images = False
    is_interactive = False

    def __init__(self, settings: Judging, *, isolated: bool, why: str = "") -> None:
        self._settings = settings
        self._isolated = isolated
        self._why = why
        self._toolchains: dict[str, HostToolchain] = {}
        remove_abandoned()

    def describe(self, spec: SandboxSpec) -> str:
        return self._host(spec).version

    def toolchain(self, spec: SandboxSpec) -> str:
        return digest(self._isolated, self._host(spec).version, dict(spec.variables(self._settings)))

    def open(self, spec: SandboxSpec, repository_bytes: int, preparations: Preparations | None = None) -> Sandbox:
        allowed = limits.Limits(self._settings.memory, self._settings.build_timeout)
        toolchain = self._host(spec)
        variables = {"PATH": toolchain.search_path, "LANG": "C.UTF-8", **spec.variables(self._settings)}
        isolation = Bubblewrap(toolchain.places) if self._isolated else None
        return LocalSandbox(spec.repository, allowed, isolation, variables)

    def gateway(self, packages: Sequence[str], install: Sequence[str], hosts: Sequence[str], uplink: str) -> NoReturn:
        raise UsageError("an agent works in a container, so it needs Docker")

    def _host(self, spec: SandboxSpec) -> HostToolchain:
        language = spec.language
        spec.demand_our_image(self._settings, self._why)
        if language.name not in self._toolchains:
            try:
                self._toolchains[language.name] = find_toolchain(language)
            except UsageError as error:
                raise UsageError(f"{self._why}, but {error}" if self._why else str(error)) from error
        return self._toolchains[language.name]
