"""How a language's own package manager gets a repository's dependencies."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

#: A repository's files, by their path with forward slashes.
Files = Mapping[str, bytes]
#: The folder of an image layer that holds what was installed.
DEPENDENCIES = "/opt/dependencies"


@dataclass(frozen=True)
class Installer:
    #: Matches the end of the paths that decide what is installed. While those files stay, so does the layer.
    manifests: str
    #: The folders to install in, among those that the second argument accepts. With none, no layer is made.
    projects: Callable[[Files, Callable[[str], bool]], Sequence[str]]
    #: Runs as root, with the network, in a copy of the repository. Its arguments are those folders.
    #: It installs what the tests need too. A line of its output that starts with `xrepotest: ` is shown to the user.
    script: Path
    #: Set while installing, building and testing. `$NAME` stands for the image's own value.
    variables: Mapping[str, str] = field(default_factory=dict)
    #: Matches the host's variables that name registries and their credentials. Only the script sees them.
    host_variables: str = ""
    #: A folder that is put beside the script, for one that has several files.
    companions: Path | None = None


@dataclass(frozen=True)
class Supplement:
    """Tools that judging uses and someone else's image may lack. If they cannot be added, a run goes on without."""

    #: As in "adding LLVM's coverage tools".
    name: str
    #: Runs as root, with the network, once for each image.
    script: Path
    #: As for an `Installer`.
    host_variables: str = ""


@dataclass(frozen=True)
class Packaging:
    """How a published release becomes a repository whose dependencies can never change."""

    #: Takes the release's files, those of its pinned dependencies by name, and the names of dependencies to go without.
    #: Raises `ValueError` if the release cannot be used.
    lay_out: Callable[[Files, Mapping[str, Files], Collection[str]], Files]
    #: That of the image. A release that asks for a newer one is passed over.
    toolchain_version: str = ""
    #: A shell command that prints the folder of the libraries that come with the toolchain.
    bundled_folder: str = ""
    #: A shell command that prints the toolchain's version and the day of its release, as in `1.2.3 2025-06-30`.
    bundled_release: str = ""
