"""Chosen files of a repository's tests, each under a PHPUnit of its own, since before version 10 it takes only one."""

import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace

from pytest_xrepotest.languages.kit.file_runs import free_path, staged, summed, write_files
from pytest_xrepotest.languages.kit.manifests import inside
from pytest_xrepotest.languages.kit.reports import junit_name, junit_results, xml_elements
from pytest_xrepotest.languages.php import own_tests
from pytest_xrepotest.languages.php.settings import NAMES, folder_of_tests
from pytest_xrepotest.protocols import FileRequest, FileRunner, Files, Sandbox, SuiteRun

_TEST_CLASS = re.compile(rb"^[ \t]*(?:final\s+)?class\s+(\w+)\s+extends\b", re.MULTILINE)
_HOLDS_TESTS = re.compile(rb"function\s+test|@test\b|#\[[\w\\]*Test\]")
#: What limits the lines that count for a test, or demands such a limit.
_LIMITS = re.compile(
    rb"@covers|@uses|(?<=[\[\\, ])(Covers|Uses)(?=(Class|Function|Method|Trait|Nothing)\b)"
    rb"""|\b(forceCovers|requireCoverage|beStrictAboutCover)\w*\s*=\s*["']\w+["']"""
)
_UNKNOWN_CLASS = re.compile(r"^Error: (Class|Interface|Trait|Enum) .* not found", re.MULTILINE)
_RULES = (
    "Write a class that extends `PHPUnit\\Framework\\TestCase`, in a file of the class's name such as "
    "`tests/ReproduceTest.php`. Composer's autoloader is loaded, and the project's `phpunit.xml` applies."
)


def _run(sandbox: Sandbox, files: Files, timeout: float, request: FileRequest) -> SuiteRun:
    paths, lines, options = sandbox.paths, [], ["--no-coverage"]
    if (failure := own_tests.prepare(sandbox, paths.repo, files)) is not None:
        return replace(failure, compiled=False)
    if request.shown:
        pairs = [each for pair in staged(sandbox, request.shown).items() for each in pair]
        lines += [shlex.join(["set", "--", *pairs]), shlex.join([".", f"{paths.tools}/show.sh"])]
    if request.counted:
        limited = (path for path in files if path in NAMES or path.endswith("Test.php") or path in request.files)
        write_files(sandbox, {path: _LIMITS.sub(b"", files[path]) for path in limited if _LIMITS.search(files[path])})
        lines.append(f"export XREPOTEST_PHP_OPTIONS='-d extension=pcov -d pcov.directory={paths.repo}'")
        folders = sorted({inside(paths.repo, posixpath.dirname(path)) for path in request.counted})
        options = [f"--coverage-filter={each}" for each in folders]
    selections = [[f"./{path}"] for path in request.files] or [own_tests.whole_suite(files)]
    for number, selection in enumerate(selections):
        counts = [f"--coverage-clover={paths.out}/{number}.clover"] if request.counted else []
        report = f"{paths.out}/{number}.xml"
        lines.append(f"{own_tests.command(sandbox, report, [*options, *counts, *selection])} || status=$?")
        # Without a report, the tests either did not load or ended the process.
        listing = own_tests.command(sandbox, "/dev/null", ["--no-coverage", "--list-tests", *selection])
        lines.append(f"grep -qs '<testcase' {report} || {listing} >/dev/null 2>&1 || : >{paths.out}/unbuilt")
    done = sandbox.run("\n".join([*lines, "exit ${status:-0}"]), timeout=timeout, env=own_tests.VARIABLES)
    reports, clovers = (
        [sandbox.read(f"{paths.out}/{number}.{kind}") for number in range(len(selections))]
        for kind in ("xml", "clover")
    )
    results = [result for report in reports for result in junit_results(report)]
    cases = (case for report in reports for case in xml_elements(report, "testcase"))
    counted = [each for clover in clovers for each in _counts(clover, paths.repo) if each[0] in request.counted]
    return replace(
        SuiteRun.of(done, results, compiled=sandbox.read(f"{paths.out}/unbuilt") is None),
        unloaded={junit_name(case) for case in cases if _UNKNOWN_CLASS.search(case.findtext("error", ""))},
        hits=summed(counted) if counted else None,
    )


def _counts(clover: bytes | None, repo: str) -> Iterator[tuple[str, int, int]]:
    """PHP's tools tell only whether a line ran, so its count is the number of tests in which it did."""
    for file in xml_elements(clover, "file"):
        for line in file.iterfind("line[@type='stmt']"):
            if (number := line.get("num", "")).isdecimal() and (count := line.get("count", "")).isdecimal():
                yield file.get("name", "").removeprefix(f"{repo}/"), int(number), int(count)


def _choose(files: Files, written: Sequence[str]) -> list[str]:
    classes = (path for path in written if path.endswith(".php") and _TEST_CLASS.search(files[path]))
    return [path for path in classes if path.endswith("Test.php") or _HOLDS_TESTS.search(files[path])]


def _place(files: Files, code: str) -> str:
    """PHPUnit runs only the class that is named as its file is."""
    names = [each.decode() for each in _TEST_CLASS.findall(code.encode(errors="replace"))]
    name = next((each for each in names if each.endswith("Test")), names[-1] if names else "ReproduceTest")
    folder = folder_of_tests(files) or "."
    path = inside(folder, f"{name}.php")
    return path if path not in files else inside(free_path(files, folder, "{}"), f"{name}.php")


FILE_RUNNER = FileRunner(_run, _choose, _place, _RULES)
