"""Which of a repository's projects need more than Julia's standard libraries."""

from collections.abc import Callable
from pathlib import Path

from pytest_xrepotest.languages.manifests import folders_with, table, table_of
from pytest_xrepotest.protocols import DEPENDENCIES, Files, Installer

PROJECT_FILES = ("JuliaProject.toml", "Project.toml")
STANDARD_LIBRARIES = {
    *("ArgTools", "Artifacts", "Base64", "CRC32c", "Dates", "DelimitedFiles", "Distributed", "Downloads"),
    *("FileWatching", "Future", "InteractiveUtils", "LazyArtifacts", "LibCURL", "LibGit2", "Libdl", "LinearAlgebra"),
    *("Logging", "Markdown", "Mmap", "NetworkOptions", "Pkg", "Printf", "Profile", "REPL", "Random", "SHA"),
    *("Serialization", "SharedArrays", "Sockets", "SparseArrays", "Statistics", "StyledStrings", "SuiteSparse"),
    *("TOML", "Tar", "Test", "UUIDs", "Unicode"),
}


def _projects(files: Files, wanted: Callable[[str], bool]) -> list[str]:
    def needs(folder: str) -> set[str]:
        return {name for file in PROJECT_FILES for name in table(table_of(files, folder, file), "deps")}

    return [each for each in folders_with(files, *PROJECT_FILES) if wanted(each) and needs(each) - STANDARD_LIBRARIES]


INSTALLER = Installer(
    manifests=r"(Project|Manifest(-v[\d.]+)?|Artifacts)\.toml",
    projects=_projects,
    script=Path(__file__).parent / "setup/install.sh",
    # The empty entry stands for Julia's own depots.
    variables={"JULIA_DEPOT_PATH": f"{DEPENDENCIES}/depot:"},
    host_variables=r"JULIA_PKG_(SERVER|USE_CLI_GIT)",
)
