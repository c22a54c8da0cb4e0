"""Which functions a repository's own tests enter."""

import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from pytest_xrepotest.errors import HarnessError
from pytest_xrepotest.languages.kit.reports import Report, report_path
from pytest_xrepotest.languages.kit.syntax import body_of, walk
from pytest_xrepotest.languages.php.names import short
from pytest_xrepotest.languages.php.packages import Package, Packages
from pytest_xrepotest.languages.php.suite import Suite
from pytest_xrepotest.languages.php.syntax import CLOSURES, functions
from pytest_xrepotest.protocols import Completed, Files, Sandbox, Status, TracedTest

#: One file that hangs must leave time for the others.
_SHARE_OF_ONE_FILE = 0.25
_WORST_LAST: tuple[Status, ...] = ("skipped", "passed", "failed")


@dataclass
class _Test:
    """A method, with all its data sets."""

    statuses: list[Status] = field(default_factory=list)
    lines: dict[str, set[int]] = field(default_factory=lambda: defaultdict(set))

    @property
    def status(self) -> Status:
        return max(self.statuses, key=_WORST_LAST.index)


class _NativeRuns:
    """Each file has a process of its own, as a new test file has."""

    def __init__(self, sandbox: Sandbox, timeout: float) -> None:
        self._sandbox = sandbox
        self._packages = Packages(sandbox)
        self._timeout = timeout
        self._deadline = time.monotonic() + timeout
        self.last_output = ""
        if self._packages.toolchain.coverage is None:
            raise HarnessError("PHP has neither PCOV nor Xdebug, which tell what a test reaches")

    def of(self, path: str) -> dict[str, _Test]:
        package = self._packages.of(path)
        run, tests = self._run(package, path)
        passed = [name for name, test in tests.items() if test.status == "passed"]
        is_explained = any(test.status == "failed" for test in tests.values()) and not package.job.get("failsOn")
        if not run.ok and not is_explained and package.job.get("obeysStatus", True):
            # Only the exit status tells whether PHPUnit minds a warning or a risky test.
            for name in passed:
                alone, again = self._run(package, path, f"--filter=/::{name.rpartition('::')[2]}( |$)/")
                if not alone.ok and name in again and again[name].status == "passed":
                    tests[name].statuses.append("failed")
        return tests

    def _run(self, package: Package, path: str, *options: str) -> tuple[Completed, dict[str, _Test]]:
        if (left := self._deadline - time.monotonic()) <= 0:
            raise HarnessError("they ran over --xrepotest-build-timeout")
        repo, report = self._sandbox.paths.repo, report_path(self._sandbox)
        settings = f"--configuration={repo}/{package.own_settings}" if package.own_settings else "--no-configuration"
        arguments = [settings, "--no-coverage", "--no-logging", "--do-not-cache-result", *options, f"{repo}/{path}"]
        limit = min(left, _SHARE_OF_ONE_FILE * self._timeout)
        run = self._packages.trace(package, report, arguments, limit)
        self.last_output = run.output
        return run, _tests_in(Report.read(self._sandbox, run))


def _tests_in(report: Report) -> dict[str, _Test]:
    tests: dict[str, _Test] = defaultdict(_Test)
    running: _Test | None = None
    # From PHPUnit 10 on, an isolated test is announced only after its process has reported.
    reached: list[dict[str, list[int]]] = []
    for record in report.records:
        if "started" in record:
            running = tests[short(record["started"])]
            running.statuses.append("failed")
        reached.append(record.get("reached") or {})
        if running and record.get("status") in _WORST_LAST:
            running.statuses[-1] = record["status"]
            for path, lines in (pair for each in reached for pair in each.items()):
                running.lines[path].update(lines)
            running, reached = None, []
    return dict(tests)


def trace(sandbox: Sandbox, files: Files, timeout: float) -> list[TracedTest]:
    suite = Suite(files)
    paths = [path for path in suite.sources if suite.runnable_in(path)]
    listed = {path for each in suite.settings for path in each.in_suites(paths)} or set(paths)
    runs = _NativeRuns(sandbox, timeout)
    found = [(path, name, test) for path in paths if path in listed for name, test in runs.of(path).items()]
    if listed and not found:
        raise HarnessError(f"PHPUnit ran none of them: {runs.last_output.strip()[-2000:]}")
    reached = {path for _, _, test in found for path in test.lines if path not in suite.sources}
    telling = {path: set(_telling_lines(files.get(path, b""))) for path in reached}
    return [
        TracedTest(
            path, name, test.status, {each: test.lines[each] & telling[each] for each in test.lines.keys() & reached}
        )
        for path, name, test in found
    ]


def _telling_lines(source: bytes) -> Iterator[int]:
    """Those that run only once their function is entered. A closure can outlive the call that made it."""
    for function in functions(source):
        body = body_of(function.node)
        first, last = body.start_point.row + 1, body.end_point.row + 1
        closures = (node for node in walk(body) if node.type in CLOSURES)
        later = {line for each in closures for line in range(each.start_point.row + 2, each.end_point.row + 2)}
        # The end of a file counts as a statement on its last line.
        later.add(source.count(b"\n") + 1)
        is_declared_by_running = function.node.parent and function.node.parent.type == "compound_statement"
        start = first if first == last and not is_declared_by_running else first + 1
        yield from (line for line in range(start, last + 1) if line not in later)
