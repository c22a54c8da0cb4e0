"""Chosen files of a repository's tests, under pytest."""

import json
import posixpath
import re
import shlex
from collections.abc import Sequence

from pytest_xrepotest.languages.kit.file_runs import driven_run, free_path, staged
from pytest_xrepotest.languages.kit.roles import role_of
from pytest_xrepotest.languages.python.outline import OUTLINE
from pytest_xrepotest.languages.python.own_tests import VARIABLES, search_path
from pytest_xrepotest.protocols import Driver, FileRequest, FileRunner, Files, Sandbox, SuiteRun

_HOLDS_TESTS = re.compile(rb"\bdef\s+test|\bclass\s+(Test|\w+\s*\([^)]*Test)")
_STARTS_SCRIPTS = re.compile(rb"subprocess|runpy|os\.(system|exec|spawn|popen)|pexpect|script_runner")
_RULES = (
    "Write for pytest, in a file such as `tests/test_reproduce.py`. `unittest.TestCase` classes run too. "
    "The project's pytest settings and `conftest.py` files apply. Skipped tests and `xfail` ones do not count."
)


def _run(sandbox: Sandbox, files: Files, timeout: float, request: FileRequest) -> SuiteRun:
    paths = sandbox.paths
    shown = {path: text for path, text in request.shown.items() if not _may_run_as_script(files, path)}
    job = {"files": request.files, "counted": request.counted, "shown": staged(sandbox, shown)}
    sandbox.write({f"{paths.stage}/job": json.dumps(job).encode()})
    command = ["python3", f"{paths.tools}/run_own_tests.py", "file_runs", f"{paths.stage}/job"]
    command += search_path(paths.repo, files)
    driven = sandbox.drive(Driver(shlex.join(command), paths.repo, VARIABLES), "", timeout=timeout)
    return driven_run(driven.run, driven.report)


def _may_run_as_script(files: Files, path: str) -> bool:
    """Python reads a script's text, and never its bytecode."""
    tests = (files[each] for each in files if each.endswith(".py") and role_of(each, OUTLINE) == "test")
    return (b"__main__" in files[path] or files[path].startswith(b"#!")) and any(map(_STARTS_SCRIPTS.search, tests))


def _choose(files: Files, written: Sequence[str]) -> list[str]:
    modules = (path for path in written if path.endswith(".py") and posixpath.basename(path) != "conftest.py")
    return [path for path in modules if _HOLDS_TESTS.search(files[path])]


def _place(files: Files, code: str) -> str:
    """In the outermost folder of tests, where the fewest conftests apply."""
    tests = (path for path in files if re.search(r"(^|/)(test_[^/]*|[^/]*_test)\.py$", path))
    folders = sorted({posixpath.dirname(path) or "." for path in tests}, key=lambda each: (each.count("/"), each))
    return free_path(files, next((each for each in folders if "test" in each), "."), "test_{}.py")


FILE_RUNNER = FileRunner(_run, _choose, _place, _RULES)
