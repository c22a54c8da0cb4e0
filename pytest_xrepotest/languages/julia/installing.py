"""Which of a repository's projects, with their tests, need more than Julia's standard libraries."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from pytest_xrepotest.languages.kit.manifests import folders_with, inside, table, table_of
from pytest_xrepotest.protocols import DEPENDENCIES, Files, Installer

PROJECT_FILES = ("JuliaProject.toml", "Project.toml")
STANDARD_LIBRARIES = {
    *("ArgTools", "Artifacts", "Base64", "CRC32c", "Dates", "DelimitedFiles", "Distributed", "Downloads"),
    *("FileWatching", "Future", "InteractiveUtils", "LazyArtifacts", "LibCURL", "LibGit2", "Libdl", "LinearAlgebra"),
    *("Logging", "Markdown", "Mmap", "NetworkOptions", "Pkg", "Printf", "Profile", "REPL", "Random", "SHA"),
    *("Serialization", "SharedArrays", "Sockets", "SparseArrays", "Statistics", "StyledStrings", "SuiteSparse"),
    *("TOML", "Tar", "Test", "UUIDs", "Unicode"),
}


def project_table(files: Files, folder: str) -> dict[str, Any]:
    return next(filter(None, (table_of(files, folder, name) for name in PROJECT_FILES)), {})


def needed_by_tests(files: Files, folder: str) -> set[str]:
    """As in `Pkg.test`, `test/Project.toml` takes the place of the target `test`."""
    project, own = project_table(files, folder), project_table(files, inside(folder, "test"))
    names = list(table(own, "deps")) if own else table(project, "targets").get("test")
    return set(map(str, names)) - {project.get("name")} if isinstance(names, list) else set()


def kept_environment(folder: str) -> str:
    """Where the script keeps the environment that `Pkg.test` made for a folder of the sandbox, if it made one."""
    return f"{DEPENDENCIES}/environments{folder}/for-tests"


def _projects(files: Files, wanted: Callable[[str], bool]) -> list[str]:
    def needs(folder: str) -> set[str]:
        return {*table(project_table(files, folder), "deps"), *needed_by_tests(files, folder)}

    return [each for each in folders_with(files, *PROJECT_FILES) if wanted(each) and needs(each) - STANDARD_LIBRARIES]


INSTALLER = Installer(
    manifests=r"(Project|Manifest(-v[\d.]+)?|Artifacts|LocalPreferences)\.toml",
    projects=_projects,
    script=Path(__file__).parent / "setup/install.jl",
    # The empty entry stands for Julia's own depots.
    variables={"JULIA_DEPOT_PATH": f"{DEPENDENCIES}/depot:"},
    host_variables=r"JULIA_PKG_(SERVER|USE_CLI_GIT)",
)
