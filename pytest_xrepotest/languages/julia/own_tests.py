"""A repository's own tests: `test/runtests.jl`, with a status for each test set."""

import shlex

from pytest_xrepotest.languages.julia.installing import PROJECT_FILES, STANDARD_LIBRARIES
from pytest_xrepotest.languages.manifests import table, table_of
from pytest_xrepotest.languages.statuses import reported
from pytest_xrepotest.protocols import DEPENDENCIES, Files, OwnTests, Sandbox, SuiteRun
from pytest_xrepotest.sandbox.sites import INSTALL_SCRIPT

_CONFIGURATION = r"(^|/)(Julia)?(Project|Manifest(-v[\d.]+)?|LocalPreferences)\.toml$"
#: The environment that holds what only the tests use.
_FOR_TESTS = f"{DEPENDENCIES}/for-tests"


def _run(sandbox: Sandbox, files: Files, timeout: float) -> SuiteRun:
    paths, report = sandbox.paths, f"{sandbox.paths.out}/results"
    # A package is loaded once, and from source that is quicker than to precompile it first.
    options = ["--startup-file=no", "--color=no", "--compiled-modules=existing"]
    driver = shlex.join(["julia", *options, f"{paths.tools}/run_own_tests.jl", report, f"{paths.repo}/test"])
    command = f'JULIA_DEPOT_PATH="$HOME/.julia:${{JULIA_DEPOT_PATH:-}}" exec {driver}'
    variables = {"JULIA_LOAD_PATH": f"{paths.repo}:{_FOR_TESTS}:@stdlib", "JULIA_PROJECT": paths.repo}
    return SuiteRun.of(sandbox.run(command, timeout=timeout, env=variables), reported(sandbox.read(report)))


def _install(files: Files) -> list[str]:
    """What `test/Project.toml` or the target `test` names, in an environment of its own."""
    project = {key: value for name in PROJECT_FILES for key, value in table_of(files, ".", name).items()}
    targeted = table(project, "targets").get("test")
    names = {name for file in PROJECT_FILES for name in table(table_of(files, "test", file), "deps")}
    names |= set(map(str, targeted)) if isinstance(targeted, list) else set()
    wanted = sorted(names - STANDARD_LIBRARIES - {project.get("name"), *table(project, "deps")})
    if not wanted:
        return []
    return [shlex.join(["env", f"XREPOTEST_ADD={' '.join(wanted)}", INSTALL_SCRIPT, _FOR_TESTS])]


OWN_TESTS = OwnTests(_run, _CONFIGURATION, install=_install)
