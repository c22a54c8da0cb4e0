"""Starts the driver in a sandbox."""

import json
import posixpath
import shlex
from collections.abc import Collection, Mapping
from pathlib import PurePosixPath

from pytest_xrepotest.languages.kit.preparing import build_once
from pytest_xrepotest.languages.kit.reports import require_success
from pytest_xrepotest.languages.kit.roles import role_of
from pytest_xrepotest.languages.python.layout import APPLICATION_FILES, PROJECT_FILES, Layout
from pytest_xrepotest.protocols import Completed, Driver, Sandbox

ANSWER = "test_xrepotest_answer.py"
#: The kinds of support that have all fixtures. Dependencies without a lock come to warn of what a project still uses.
WITH_FIXTURES = ("all", "lenient")
_ENVIRONMENT = {
    "LANG": "C.UTF-8",
    "COLUMNS": "120",
    # The same order of sets in every run, and for every mutant.
    "PYTHONHASHSEED": "0",
    "PYTHONDONTWRITEBYTECODE": "1",
    "PYTHONUNBUFFERED": "1",
}


class Commands:
    def __init__(self, sandbox: Sandbox, paths: Collection[str]) -> None:
        """`paths` are those of the repository's files."""
        self._sandbox = sandbox
        self._siblings = [self.path(folder) for folder in _import_folders(paths)]

    def path(self, *parts: str) -> str:
        return posixpath.normpath(posixpath.join(self._sandbox.paths.repo, *parts))

    def prepare(self) -> str:
        """Compiles the driver. Returns the tag in the names of bytecode files."""
        tools = self._sandbox.paths.tools
        command = self._command("prepare", {"report": f"{tools}/tag"})
        made = [".", "(", "-name", "*.pyc", "-o", "-name", "tag", ")"]
        require_success(build_once(self._sandbox, command, tools, made), "Python needs pytest and coverage.py")
        return (self._sandbox.read(f"{tools}/tag") or b"").decode()

    def run(self, action: str, layout: Layout, job: Mapping[str, object], limit: float) -> tuple[Completed, bytes]:
        """Runs an action in the project's root. Returns how it ended and what it wrote."""
        report = f"{self._sandbox.paths.out}/report"
        driver = self.driver(action, layout, {"report": report, **job})
        run = self._sandbox.run(driver.command, timeout=limit, cwd=driver.cwd, env=driver.env)
        return run, self._sandbox.read(report) or b""

    def driver(self, action: str, layout: Layout | None, job: Mapping[str, object], *, serves: bool = False) -> Driver:
        if layout is None:
            return Driver(self._command(action, job), env=_ENVIRONMENT, serves=serves)
        places = {"import_folders": [*map(self.path, layout.import_folders)], "siblings": self._siblings}
        return Driver(self._command(action, {**places, **job}), self.path(layout.root), _ENVIRONMENT, serves)

    def _command(self, action: str, job: Mapping[str, object]) -> str:
        paths = self._sandbox.paths
        described = json.dumps({"repository": paths.repo, "out": paths.out, **job})
        return shlex.join(["exec", "python3", f"{paths.tools}/drive.py", action, described])


def _import_folders(paths: Collection[str]) -> list[str]:
    """The import folders of all the repository's projects, followed by the top of the repository."""
    files = (PurePosixPath(path) for path in paths if path.endswith((*PROJECT_FILES, *APPLICATION_FILES)))
    roots = {file.parent for file in files if file.name in (*PROJECT_FILES, *APPLICATION_FILES)}
    own = (each for each in sorted(roots) if role_of(f"{each}/", None) == "code" or not each.parts)
    sources = {PurePosixPath(path.partition("src/")[0]) for path in paths if "/src/" in f"/{path}"}
    plain = (each for each in own if str(each / "__init__.py") not in paths)
    return list(dict.fromkeys([*(str(each / "src" if each in sources else each) for each in plain), "."]))
