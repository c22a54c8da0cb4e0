"""Finds the package that a source file belongs to."""

import re
from dataclasses import dataclass
from pathlib import PurePosixPath

from pytest_xrepotest.languages.julia.installing import PROJECT_FILES, kept_environment
from pytest_xrepotest.protocols import Sandbox

_NAME = re.compile(rb"""^\s*name\s*=\s*["'](\w+)["']""", re.MULTILINE)


@dataclass(frozen=True)
class Project:
    folder: str
    #: Empty where there is no package to load, so that the answer has to include the file.
    package: str
    #: Its entry in Julia's load path.
    environment: str

    @property
    def load_path(self) -> list[str]:
        """`Pkg.test`'s environment comes first. The last entries serve in a workspace. Julia skips missing ones."""
        for_tests = (f"{self.folder}/test/{name}" for name in PROJECT_FILES)
        return [kept_environment(self.folder), self.environment, *for_tests]


def project_of(sandbox: Sandbox, path: str) -> Project:
    """The nearest package above a file of the repository."""
    root = PurePosixPath(sandbox.paths.repo)
    for folder in (root / parent for parent in PurePosixPath(path).parents):
        for file in PROJECT_FILES:
            name = _NAME.search((sandbox.read(f"{folder}/{file}") or b"").partition(b"\n[")[0])
            if name:
                return Project(str(folder), name[1].decode(), str(folder))
    # As in XRepoTest, a package without a project file is named after its folder.
    package = root.name.removesuffix(".jl")
    if sandbox.read(f"{root}/src/{package}.jl") is not None:
        return Project(str(root), package, f"{root}/src")
    return Project(str(root), "", str(root))
