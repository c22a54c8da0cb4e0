"""The shell commands that start Julia."""

import shlex
from collections.abc import Sequence

from pytest_xrepotest.errors import HarnessError
from pytest_xrepotest.languages.julia.project import Project
from pytest_xrepotest.protocols import Focal, Sandbox

#: Where XRepoTest has an agent write its test. `include` and `@__DIR__` start from there.
TEST_FILE = "test/temp_xrepotest.jl"

# One thread of each kind, so that the driver can fork.
_JULIA = "OPENBLAS_NUM_THREADS=1 JULIA_NUM_THREADS=1 exec julia --startup-file=no --color=no --gcthreads=1"
_INTERPRET = "--compile=min -O0"
# XRepoTest's image has the repositories' dependencies in root's depot.
_DESCRIBE = "julia --version && if [ -r ~root/.julia ]; then echo ~root/.julia; fi"


class Commands:
    def __init__(self, sandbox: Sandbox) -> None:
        self._paths = sandbox.paths
        described = sandbox.build(_DESCRIBE)
        if not described.ok:
            raise HarnessError(f"Julia does not start: {described.output.strip()}")
        installed = [line for line in described.output.splitlines() if line.startswith("/")]
        self._depots = ":".join([f"{sandbox.paths.tools}/depot", *installed])
        # From 1.11 on, Julia can load what is not precompiled from source, which is quicker for a single use.
        self._loading = "" if "version 1.10." in described.output else "--compiled-modules=existing"

    def precompile(self, project: Project) -> str:
        code = ", ".join(filter(None, ["import XRepoTestDriver", project.package]))
        return f"{self._variables(project, '')} {_JULIA} -e {shlex.quote(code)}"

    def drive(self, action: str, project: Project, focal: Focal, limits: Sequence[float], *, compiler: bool) -> str:
        """The driver's `limits` are in seconds: CPU time for `judge`; CPU and wall time, each mutant, for `mutants`."""
        node, paths = focal.function.node, self._paths
        method = (f"{paths.repo}/{focal.path}", node.start_byte, node.end_byte)
        arguments = (action, project.package, *method, f"{project.folder}/{TEST_FILE}", paths.stage, paths.out, *limits)
        # Julia writes to its first depot. Like XRepoTest, we run a test in a temporary folder.
        variables = self._variables(project, '"$TMPDIR/.julia":')
        return (
            f'cd "$TMPDIR" && {variables} {_JULIA} {self._loading} {"" if compiler else _INTERPRET} '
            f"-e 'import XRepoTestDriver; XRepoTestDriver.main()' -- {shlex.join(map(str, arguments))}"
        )

    def _variables(self, project: Project, first_depot: str) -> str:
        """An empty entry stands for Julia's own depots or environments."""
        load_path = shlex.quote(f"{project.environment}:{self._paths.tools}:")
        return (
            f"JULIA_LOAD_PATH={load_path} JULIA_DEPOT_PATH={first_depot}{shlex.quote(self._depots)}:$JULIA_DEPOT_PATH"
        )
