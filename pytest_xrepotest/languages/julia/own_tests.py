"""A repository's own tests: `test/runtests.jl`, with a status for each test set."""

import posixpath
from pathlib import Path

from pytest_xrepotest.languages.julia.cases import ENTRY_FILE
from pytest_xrepotest.languages.julia.command import suite_command
from pytest_xrepotest.languages.julia.projects import project_of
from pytest_xrepotest.languages.julia.tracing import TRACER
from pytest_xrepotest.languages.kit.reports import reported
from pytest_xrepotest.protocols import Driver, Files, OwnTests, Sandbox, SuiteRun

_CONFIGURATION = r"(^|/)(Julia)?(Project|Manifest(-v[\d.]+)?|LocalPreferences)\.toml$"


def run(sandbox: Sandbox, files: Files, timeout: float, entry: str = ENTRY_FILE) -> SuiteRun:
    paths = sandbox.paths
    command = suite_command(paths, project_of(sandbox, entry), posixpath.dirname(f"{paths.repo}/{entry}"))
    driven = sandbox.drive(Driver(command), "", timeout=timeout)
    return SuiteRun.of(driven.run, reported(driven.report))


def _canaries(path: str, source: bytes) -> tuple[int, str] | None:
    has_tests = path.startswith("test/") and b"@test" in source
    return (len(source), Path(__file__).with_name("canaries.jl.in").read_text()) if has_tests else None


OWN_TESTS = OwnTests(run, _CONFIGURATION, canaries=_canaries, tracer=TRACER)
