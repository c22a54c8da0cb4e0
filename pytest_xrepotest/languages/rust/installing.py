"""Which of a repository's packages need crates from outside."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from pytest_xrepotest.languages.kit.manifests import folders_with, table, table_of, text_of, upwards
from pytest_xrepotest.protocols import DEPENDENCIES, Files, Installer

_KINDS = ("dependencies", "dev-dependencies", "build-dependencies")


def _projects(files: Files, wanted: Callable[[str], bool]) -> list[str]:
    manifests = {folder: table_of(files, folder, "Cargo.toml") for folder in folders_with(files, "Cargo.toml")}
    packages = [folder for folder, manifest in manifests.items() if "package" in manifest and wanted(folder)]

    def needs_downloads(folder: str) -> bool:
        """One lock file serves a whole workspace, so any member's dependency counts."""
        root = next((each for each in upwards(folder) if "workspace" in manifests.get(each, {})), None)
        members = [each for each in manifests if root in upwards(each)] if root else [folder]
        settings = (text_of(files, each, f".cargo/config{end}") for each in upwards(folder) for end in ("", ".toml"))
        is_vendored = any("directory" in each and "replace-with" in each for each in settings)
        declared = (each for member in members for each in _dependencies(manifests[member]))
        return not is_vendored and any(not table(each).keys() & {"path", "workspace"} for each in declared)

    return packages if any(map(needs_downloads, packages)) else []


def _dependencies(manifest: dict[str, Any]) -> Iterator[object]:
    for holder in (manifest, table(manifest, "workspace"), *table(manifest, "target").values()):
        yield from (each for kind in _KINDS for each in table(holder, kind).values())


INSTALLER = Installer(
    manifests=r"Cargo\.(toml|lock)|\.cargo/config(\.toml)?",
    projects=_projects,
    script=Path(__file__).parent / "setup/install.sh",
    companions=Path(__file__).parent / "setup/parts",
    variables={
        "CARGO_HOME": f"{DEPENDENCIES}/cargo",
        "XREPOTEST_CARGO_TARGET": f"{DEPENDENCIES}/target",
        "XREPOTEST_CARGO_MANIFESTS": f"{DEPENDENCIES}/manifests.tar",
        # Without a lock file, take versions that the image's compiler can build.
        "CARGO_RESOLVER_INCOMPATIBLE_RUST_VERSIONS": "fallback",
    },
    host_variables=r"CARGO_(REGISTRIES_\w+|NET_GIT_FETCH_WITH_CLI)",
)
