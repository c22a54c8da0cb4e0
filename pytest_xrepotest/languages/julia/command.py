"""The shell commands that start Julia."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass

from pytest_xrepotest.languages.julia.projects import Project
from pytest_xrepotest.protocols import Driver, Paths

# The options of `Pkg.test`. With its check of bounds, nothing that an image has precompiled could be loaded.
_AS_PKG_TEST = (
    "julia --startup-file=no --color=no --depwarn=yes $([ -d ~root/.julia/compiled ] || echo --check-bounds=yes)"
)
# One thread of each kind and no ring that is shared with the kernel, so that the driver can fork.
_JULIA = f"OPENBLAS_NUM_THREADS=1 JULIA_NUM_THREADS=1 UV_USE_IO_URING=0 exec {_AS_PKG_TEST} --gcthreads=1"
_INTERPRET = "--compile=min -O0"


def suite_command(
    paths: Paths, project: Project, folder: str, options: Sequence[str] = (), arguments: Sequence[str] = ()
) -> str:
    """Runs the tests in a folder, as the process that `Pkg.test` starts does. `options` are Julia's."""
    # A package is loaded once, and from source that is quicker than to precompile it first.
    options = ["--compiled-modules=existing", f"--project={project.folder}", *options]
    script = [f"{paths.tools}/run_own_tests.jl", folder, *arguments]
    load_path = shlex.quote(":".join([*project.load_path, "@stdlib"]))
    variables = f'JULIA_LOAD_PATH={load_path} JULIA_DEPOT_PATH="$HOME/.julia:${{JULIA_DEPOT_PATH:-}}"'
    return f"{variables} exec {_AS_PKG_TEST} {shlex.join([*options, *script])}"


@dataclass(frozen=True)
class Commands:
    paths: Paths
    #: XRepoTest's image has the repositories' dependencies in root's depot.
    installed_depots: tuple[str, ...]
    #: From 1.11 on, Julia can load what is not precompiled from source.
    loads_source: bool

    @property
    def depot(self) -> str:
        return f"{self.paths.tools}/depot"

    def precompile_driver(self) -> str:
        """No code of the repository has a part in this."""
        variables = f"JULIA_LOAD_PATH={shlex.quote(self.paths.tools)}:@stdlib JULIA_DEPOT_PATH={self._depots}:"
        return f"{variables} {_JULIA} -e 'import XRepoTestDriver'"

    def precompile(self, project: Project) -> str:
        hide = shlex.join([f"{self.paths.tools}/hide_sources.jl", self.depot, self.paths.repo])
        load = f"{self._variables(project, '')} {_JULIA} -e {shlex.quote(f'import {project.package}')}"
        return f"({load}) && {_JULIA} {_INTERPRET} {hide}"

    def driver(self, project: Project, *, compiler: bool) -> Driver:
        # Julia writes to its first depot.
        variables = self._variables(project, '"$TMPDIR/.julia":')
        options = ["--compiled-modules=existing" if self.loads_source else "", "" if compiler else _INTERPRET]
        start = f"-e 'import XRepoTestDriver; XRepoTestDriver.main()' -- {shlex.quote(project.package)}"
        return Driver(" ".join([variables, _JULIA, *options, start]), cwd=f"{project.folder}/test")

    @property
    def _depots(self) -> str:
        return shlex.quote(":".join([self.depot, *self.installed_depots]))

    def _variables(self, project: Project, first_depot: str) -> str:
        """An empty entry stands for Julia's own depots or environments."""
        load_path = shlex.quote(":".join([*project.load_path, self.paths.tools, ""]))
        return f"JULIA_LOAD_PATH={load_path} JULIA_DEPOT_PATH={first_depot}{self._depots}:$JULIA_DEPOT_PATH"
