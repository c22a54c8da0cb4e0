"""Runs a repository's own tests under pytest, to see which functions each one enters."""

import gzip
import json
import posixpath
from collections.abc import Iterator

from pytest_xrepotest.errors import HarnessError
from pytest_xrepotest.languages.kit.roles import role_of
from pytest_xrepotest.languages.python.cases import excerpt, without_cases
from pytest_xrepotest.languages.python.command import WITH_FIXTURES, Commands
from pytest_xrepotest.languages.python.doctests import examples
from pytest_xrepotest.languages.python.layout import Layout, layout_of
from pytest_xrepotest.protocols import Files, Sandbox, TracedTest, Tracer

_NO_TESTS = 5
#: For the driver to report what it saw before the time ran out.
_SPARE_SECONDS = 120
_SHOWN_CHARACTERS = 3000


def _trace(sandbox: Sandbox, files: Files, timeout: float) -> list[TracedTest]:
    driver, projects = Commands(sandbox, files), list(_projects(files))
    tests: list[TracedTest] = []
    faults = []
    for project in projects:
        inner = (each.root for each in projects if each != project and _is_within(each.root, project.root))
        job = {"timeout": timeout / len(projects), "left_out": [*map(driver.path, inner)]}
        for support in WITH_FIXTURES:
            limit = timeout / len(projects) + _SPARE_SECONDS
            run, report = driver.run("trace", project, {**job, "support": support}, limit)
            found = [TracedTest(**each) for each in json.loads(gzip.decompress(report))] if report else []
            if run.status == _NO_TESTS or any(test.status == "passed" for test in found):
                break
        if not found and run.status != _NO_TESTS:
            faults.append(run.output[-_SHOWN_CHARACTERS:].strip())
        tests += [test for test in found if test.file in files]
    if faults and not tests:
        raise HarnessError(faults[0])
    return tests


def _projects(files: Files) -> Iterator[Layout]:
    """Those that have tests, each with the search path of its code."""
    roots = dict.fromkeys(layout_of(path, files.__contains__).root for path in without_cases(files))
    for root in roots:
        if root == "." or role_of(f"{root}/", None) == "code":
            folders = (posixpath.normpath(f"{root}/{name}") for name in ("src", "lib", "python"))
            sources = [each for each in folders if f"{each}/__init__.py" not in files and _has_code(files, each)]
            yield Layout(root, (*sources, root), "", "")


def _has_code(files: Files, folder: str) -> bool:
    return any(path.endswith(".py") and _is_within(path, folder) for path in files)


def _is_within(path: str, folder: str) -> bool:
    return folder == "." or path.startswith(f"{folder}/")


TRACER = Tracer(_trace, excerpt, examples=examples)
