"""Which image and variables a repository's tests run with."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial

from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.protocols import Language, Paths
from pytest_xrepotest.settings import Judging
from pytest_xrepotest.store.archives import pack_files

#: Where XRepoTest's images keep their repositories.
IMAGE_REPOSITORIES = "/app/repo_data"
_OFFICIAL_IMAGES = "dungxg502/xrepotest-{lang}:latest"
WORKSPACE = "/workspace"
#: A tmpfs in the container that makes a layer, so that the credentials there never reach the image.
INSTALL_HOME = "/run/install"
INSTALL_SCRIPT = f"{INSTALL_HOME}/install"


def container_paths(repository: str, *, at_workspace: bool = False) -> Paths:
    """What a layer installs can hold these, so they are the same in every kind of container."""
    repo = WORKSPACE if at_workspace else f"/work/{repository}"
    return Paths(repo, cache="/xrepotest/cache", tools="/xrepotest/tools", stage="/xrepotest/stage", out="/out")


@dataclass(frozen=True)
class Layer:
    """What is installed on top of a language's image for one repository."""

    #: Shell commands, one of which may run `script` as `INSTALL_SCRIPT`.
    steps: tuple[str, ...] = ()
    script: bytes = b""
    #: A hash of the repository's files that decide what is installed.
    manifests: str = ""
    variables: Mapping[str, str] = field(default_factory=dict)
    #: Matches the host's variables that the steps may see.
    host_variables: str = ""
    #: Gives the repository, in which the steps run.
    archive: Callable[[], bytes] = field(default=partial(pack_files, {}))
    #: More files, by their path from the script's folder.
    companions: Mapping[str, bytes] = field(default_factory=dict)
    #: For a layer on someone else's image, the name of the tools that it adds.
    supplement: str = ""


@dataclass(frozen=True)
class AgentNetwork:
    """The internal network of an agent's container. A container that judges has none."""

    name: str
    #: The proxy's container, whose volume holds the agent's program.
    proxy: str
    #: Environment variables that send requests through the proxy.
    variables: Mapping[str, str]


@dataclass(frozen=True)
class SandboxSpec:
    """What a provider needs to know to open a sandbox."""

    language: Language
    repository: str = ""
    #: The repository comes with the image, rather than from the user's machine.
    in_image: bool = False
    layer: Layer | None = None
    network: AgentNetwork | None = None
    #: The image that the task names.
    own_image: str | None = None
    #: The repository's folder is `WORKSPACE`, which hides what the image has there.
    at_workspace: bool = False

    def image(self, settings: Judging) -> str | None:
        """None stands for the image that we build."""
        chosen = [settings.image[scope] for scope in self._scopes() if scope in settings.image]
        if chosen or not self.in_image:
            return chosen[-1] if chosen else self.own_image
        return (os.environ.get("XREPOTEST_OFFICIAL_IMAGES") or _OFFICIAL_IMAGES).replace("{lang}", self.language.name)

    def demand_our_image(self, settings: Judging, why: str = "") -> None:
        """For the sandboxes other than Docker's. `why` says why Docker is not used."""
        if (image := self.image(settings)) or self.at_workspace:
            need = f"these tasks run in the image {image}" if image else "a tool and its tests run in a container"
            raise UsageError(f"{need}, which needs Docker{why and f': {why}'}")

    def variables(self, settings: Judging) -> Mapping[str, str]:
        return {name: value for scope in self._scopes() for name, value in settings.env.get(scope, {}).items()}

    def _scopes(self) -> tuple[str, str]:
        """What an option can name: the language, and then the repository, which takes precedence."""
        return self.language.name, f"{self.language.name}/{self.repository.lower()}"
