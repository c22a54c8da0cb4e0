"""The shell commands that start Julia."""

import shlex
from collections.abc import Sequence

from pytest_xrepotest.languages.julia.projects import Project
from pytest_xrepotest.languages.kit.reports import require_success
from pytest_xrepotest.protocols import Focal, Paths, Sandbox

#: Where XRepoTest has an agent write its test. `include` and `@__DIR__` start from there.
_TEST_FILE = "test/temp_xrepotest.jl"

# The options of `Pkg.test`. With its check of bounds, nothing that an image has precompiled could be loaded.
_AS_PKG_TEST = (
    "julia --startup-file=no --color=no --depwarn=yes $([ -d ~root/.julia/compiled ] || echo --check-bounds=yes)"
)
# One thread of each kind, so that the driver can fork.
_JULIA = f"OPENBLAS_NUM_THREADS=1 JULIA_NUM_THREADS=1 exec {_AS_PKG_TEST} --gcthreads=1"
_INTERPRET = "--compile=min -O0"
# XRepoTest's image has the repositories' dependencies in root's depot.
_DESCRIBE = "julia --version && if [ -r ~root/.julia ]; then echo ~root/.julia; fi"


def suite_command(paths: Paths, project: Project, folder: str, *, traced: bool) -> str:
    """Runs the `runtests.jl` in a folder, as the process that `Pkg.test` starts does."""
    # A package is loaded once, and from source that is quicker than to precompile it first.
    options = ["--compiled-modules=existing", f"--project={project.folder}"]
    script = [f"{paths.tools}/run_own_tests.jl", folder]
    if traced:
        options += [f"--code-coverage=@{paths.repo}", f"--load={paths.tools}/trace_own_tests.jl"]
        script += [f"{paths.out}/trace", project.package]
    load_path = shlex.quote(":".join([*project.load_path, "@stdlib"]))
    variables = f'JULIA_LOAD_PATH={load_path} JULIA_DEPOT_PATH="$HOME/.julia:${{JULIA_DEPOT_PATH:-}}"'
    return f"{variables} exec {_AS_PKG_TEST} {shlex.join([*options, *script])}"


class Commands:
    def __init__(self, sandbox: Sandbox) -> None:
        self._paths = sandbox.paths
        described = require_success(sandbox.build(_DESCRIBE), "Julia does not start")
        installed = [line for line in described.output.splitlines() if line.startswith("/")]
        self._depots = ":".join([f"{sandbox.paths.tools}/depot", *installed])
        # From 1.11 on, Julia can load what is not precompiled from source, which is quicker for a single use.
        self._loading = "" if "version 1.10." in described.output else "--compiled-modules=existing"

    def precompile(self, project: Project) -> str:
        """Also makes the folder that tests run in."""
        code = ", ".join(filter(None, ["import XRepoTestDriver", project.package]))
        folder = shlex.quote(f"{project.folder}/test")
        return f"mkdir -p -m 1777 {folder} && {self._variables(project, '')} {_JULIA} -e {shlex.quote(code)}"

    def drive(self, action: str, project: Project, focal: Focal, limits: Sequence[float], *, compiler: bool) -> str:
        """The driver's `limits` are in seconds: CPU time for an answer, or CPU and wall time for each mutant."""
        node, paths = focal.function.node, self._paths
        method = (f"{paths.repo}/{focal.path}", node.start_byte, node.end_byte)
        test_file = f"{paths.repo}/{focal.test_file}" if focal.test_file else f"{project.folder}/{_TEST_FILE}"
        origin = "own" if focal.test_file else "new"
        arguments = (action, project.package, *method, test_file, origin, paths.stage, paths.out, *limits)
        # Julia writes to its first depot.
        variables = self._variables(project, '"$TMPDIR/.julia":')
        return (
            f"cd {shlex.quote(project.folder)}/test && {variables} {_JULIA} {self._loading} "
            f"{'' if compiler else _INTERPRET} "
            f"-e 'import XRepoTestDriver; XRepoTestDriver.main()' -- {shlex.join(map(str, arguments))}"
        )

    def _variables(self, project: Project, first_depot: str) -> str:
        """An empty entry stands for Julia's own depots or environments."""
        load_path = shlex.quote(":".join([*project.load_path, self._paths.tools, ""]))
        return (
            f"JULIA_LOAD_PATH={load_path} JULIA_DEPOT_PATH={first_depot}{shlex.quote(self._depots)}:$JULIA_DEPOT_PATH"
        )
