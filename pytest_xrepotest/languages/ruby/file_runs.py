"""Chosen files of a repository's tests, under RSpec, Minitest or test-unit."""

import re
from collections.abc import Sequence

from pytest_xrepotest.languages.kit.file_runs import driven_run, free_path, staged, write_files
from pytest_xrepotest.languages.kit.roles import role_of
from pytest_xrepotest.languages.ruby import own_tests
from pytest_xrepotest.languages.ruby.outline import OUTLINE
from pytest_xrepotest.languages.ruby.projects import specs_folder
from pytest_xrepotest.protocols import FileRequest, FileRunner, Files, Sandbox, SuiteRequest, SuiteRun

_UNIT_TESTS = re.compile(rb"(?i:minitest)|Test::Unit|test/unit|^\s*(def test|class .*<.*Test)", re.MULTILINE)
_EXAMPLES = re.compile(rb"^\s*(RSpec\.)?(describe|context|feature)\b", re.MULTILINE)
_SCRIPT = re.compile(rb"\A#!|\$0|\$PROGRAM_NAME")
_EARLY_REQUIRE = re.compile(rb"""(?i:ruby).*[\s"']-r""")
_RULES = (
    "Write for the framework that the project's tests use: RSpec in a file such as `spec/reproduce_spec.rb`, or "
    "Minitest or test-unit in one such as `test/reproduce_test.rb`. "
    "Start with the `require` lines that load all that you use."
)


def _run(sandbox: Sandbox, files: Files, timeout: float, request: FileRequest) -> SuiteRun:
    paths, variables = sandbox.paths, {}
    if request.counted:
        sandbox.write({f"{paths.stage}/counted": _listing(request.counted)})
        variables["XREPOTEST_COUNTED"] = f"{paths.stage}/counted"
    if not (prepared := own_tests.prepare(sandbox)).ok:
        return SuiteRun.of(prepared, (), compiled=False)
    if shown := {path: text for path, text in request.shown.items() if not _may_run_from_disk(files, path)}:
        places = staged(sandbox, {path: files[path] for path in shown})
        sandbox.write({f"{paths.stage}/shown": _listing([each for pair in places.items() for each in pair])})
        write_files(sandbox, shown)
        variables["XREPOTEST_SHOWN"] = f"{paths.stage}/shown"
    if request.files:
        specs = [path for path in request.files if _is_spec(files, path)] or None
        others = [path for path in request.files if not _is_spec(files, path)]
    else:
        specs, others = own_tests.suites_of(files, SuiteRequest())
    return driven_run(*own_tests.drive(sandbox, prepared, specs, others, timeout, variables=variables))


def _may_run_from_disk(files: Files, path: str) -> bool:
    """Our hook sees neither the script that a Ruby is started with, nor what its option `-r` loads."""
    tests = (files[each] for each in files if each.endswith(".rb") and role_of(each, OUTLINE) == "test")
    return bool(_SCRIPT.search(files[path])) or any(map(_EARLY_REQUIRE.search, tests))


def _listing(texts: Sequence[str]) -> bytes:
    return "\0".join(texts).encode(errors="surrogateescape")


def _is_spec(files: Files, path: str) -> bool:
    """Minitest has specs too."""
    is_likely = path.endswith("_spec.rb") and not _UNIT_TESTS.search(files[path])
    return b"RSpec." in files[path] or (is_likely and not own_tests.has_minitest_specs(files))


def _choose(files: Files, written: Sequence[str]) -> list[str]:
    sources = (path for path in written if path.endswith(".rb") and not re.search(r"helpers?\.rb$|/support/", path))
    return [path for path in sources if _UNIT_TESTS.search(files[path]) or _EXAMPLES.search(files[path])]


def _place(files: Files, code: str) -> str:
    has_specs = any(path.endswith("_spec.rb") for path in files) or not own_tests.unit_tests(files)
    if "RSpec." in code or (has_specs and not _UNIT_TESTS.search(code.encode(errors="replace"))):
        return free_path(files, specs_folder(files, "."), "{}_spec.rb")
    return free_path(files, "test", "{}_test.rb")


FILE_RUNNER = FileRunner(_run, _choose, _place, _RULES)
