"""Which image and variables a repository's tests run with."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from pytest_xrepotest.protocols import Language
from pytest_xrepotest.settings import Judging

#: Where XRepoTest's images keep their repositories.
IMAGE_REPOSITORIES = "/app/repo_data"
_OFFICIAL_IMAGES = "dungxg502/xrepotest-{lang}:latest"
WORKSPACE = "/workspace"
#: In memory while a layer is made, so that the credentials there never reach it.
INSTALL_HOME = "/run/install"
INSTALL_SCRIPT = f"{INSTALL_HOME}/install"


@dataclass(frozen=True, eq=False)
class Layer:
    """What is installed on top of a language's image for one repository."""

    #: A hash of the repository's files that decide it.
    manifests: str
    #: Shell commands, one of which may run `script` as `INSTALL_SCRIPT`.
    steps: tuple[str, ...]
    script: bytes
    variables: Mapping[str, str]
    host_variables: str
    archive: Callable[[], bytes]
    #: More files, by their path from the script's folder.
    companions: Mapping[str, bytes] = field(default_factory=dict)
    #: What it adds, where it goes on someone else's image instead.
    supplement: str = ""


@dataclass(frozen=True)
class AgentNetwork:
    """What an agent's container has and a judging one has not."""

    name: str
    #: A container whose volumes it can read.
    lender: str
    #: They name the proxy.
    variables: Mapping[str, str]


@dataclass(frozen=True)
class SandboxSpec:
    language: Language
    repository: str = ""
    #: The repository comes with the image, rather than from the user's machine.
    in_image: bool = False
    layer: Layer | None = None
    network: AgentNetwork | None = None
    #: The one that the task names.
    own_image: str | None = None
    #: The repository's folder is `WORKSPACE`, which hides what the image has there.
    at_workspace: bool = False

    def image(self, settings: Judging) -> str | None:
        """None stands for the image that we build."""
        chosen = [settings.image[scope] for scope in self._scopes() if scope in settings.image]
        if chosen or not self.in_image:
            return chosen[-1] if chosen else self.own_image
        return (os.environ.get("XREPOTEST_OFFICIAL_IMAGES") or _OFFICIAL_IMAGES).replace("{lang}", self.language.name)

    def variables(self, settings: Judging) -> Mapping[str, str]:
        return {name: value for scope in self._scopes() for name, value in settings.env.get(scope, {}).items()}

    def _scopes(self) -> tuple[str, str]:
        """The narrower one last."""
        return self.language.name, f"{self.language.name}/{self.repository.lower()}"
