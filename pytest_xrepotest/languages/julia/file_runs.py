"""Chosen files of a repository's tests. One that is a part of the suite runs with all of `test/runtests.jl`."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import replace

from pytest_xrepotest.languages.julia.cases import ENTRY_FILE, is_test_file
from pytest_xrepotest.languages.julia.command import suite_command
from pytest_xrepotest.languages.julia.projects import project_of
from pytest_xrepotest.languages.kit.file_runs import driven_run, free_path, lcov_counts, staged, summed
from pytest_xrepotest.protocols import Driver, FileRequest, FileRunner, Files, Sandbox, SuiteRun

_SEARCHES = re.compile(rb"\b(readdir|walkdir|glob)\(")
_LOADS_SOURCE = re.compile(rb"julia_cmd|addprocs|include\(.*src")
_RULES = (
    "Write `@testset` blocks in a new file such as `test/reproduce.jl`. It runs by itself, so start it with "
    "`using Test` and the `using` lines for the package and all else that you use."
)


def _run(sandbox: Sandbox, files: Files, timeout: float, request: FileRequest) -> SuiteRun:
    paths, project = sandbox.paths, project_of(sandbox, ENTRY_FILE)
    options, variables, report = [], {}, f"{paths.out}/counts.info"
    if request.counted:
        options += [f"--code-coverage={report}", f"--code-coverage=@{paths.repo}"]
    # An extension is loaded later than its package.
    shown = {path: text for path, text in request.shown.items() if path.startswith("src/")}
    if shown and project.package and not any(_LOADS_SOURCE.search(files[each]) for each in filter(is_test_file, files)):
        places = [each for pair in staged(sandbox, shown).items() for each in pair]
        sandbox.write({f"{paths.stage}/shown": "\0".join([project.package, *places]).encode(errors="surrogateescape")})
        options.append(f"--load={paths.tools}/show_sources.jl")
        variables["XREPOTEST_SHOWN"] = f"{paths.stage}/shown"
    scripts = [posixpath.relpath(path, "test") for path in request.files]
    command = suite_command(paths, project, f"{paths.repo}/test", options, scripts)
    driven = sandbox.drive(Driver(command, env=variables), "", timeout=timeout)
    counts = [each for each in lcov_counts(sandbox.read(report) or b"", paths.repo) if each[0] in request.counted]
    return replace(driven_run(driven.run, driven.report), hits=summed(counts) if counts else None)


def _choose(files: Files, written: Sequence[str]) -> list[str]:
    """A file that others include may rely on what they load."""
    suite = {path: files[path] for path in files if is_test_file(path)}
    searches = bool(_SEARCHES.search(files.get(ENTRY_FILE, b"")))

    def is_included(path: str) -> bool:
        stem = re.escape(posixpath.basename(path).removesuffix(".jl")).encode(errors="replace")
        return any(re.search(rb'["/]%s(\.jl)?"' % stem, source) for other, source in suite.items() if other != path)

    def is_in_suite(path: str) -> bool:
        return is_included(path) or (searches and not re.search(rb"\busing\b.*\bTest\b", files[path]))

    tests = (path for path in written if path.endswith(".jl") and (path == ENTRY_FILE or b"@test" in files[path]))
    return sorted(
        {ENTRY_FILE if is_in_suite(path) else path for path in tests}, key=lambda each: (each != ENTRY_FILE, each)
    )


FILE_RUNNER = FileRunner(_run, _choose, lambda files, code: free_path(files, "test", "{}.jl"), _RULES)
