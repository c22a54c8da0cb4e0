"""A repository's own tests: its RSpec examples, and its Minitest and test-unit tests."""

import posixpath
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from pytest_xrepotest.languages.kit.manifests import below, inside
from pytest_xrepotest.languages.kit.reports import reported
from pytest_xrepotest.languages.ruby.cases import UNIT_TEST
from pytest_xrepotest.languages.ruby.projects import LOCALE
from pytest_xrepotest.languages.ruby.tracing import TRACER
from pytest_xrepotest.protocols import Completed, Driver, Files, OwnTests, Sandbox, SuiteRequest, SuiteRun

_CONFIGURATION = r"(^|/)(\.rspec(-local)?|Gemfile[^/]*|Rakefile|\.simplecov|[^/]*\.gemspec)$|(^|/)(\.bundle|vendor)/"
_USUAL = SuiteRequest()


def run(sandbox: Sandbox, files: Files, timeout: float, request: SuiteRequest | None = None) -> SuiteRun:
    request = request or SuiteRequest()
    if not (prepared := prepare(sandbox, request.folder)).ok:
        return SuiteRun.of(prepared, ())
    specs, others = suites_of(files, request)
    done, report = drive(sandbox, prepared, specs, others, timeout, request)
    return SuiteRun.of(done, reported(report))


def prepare(sandbox: Sandbox, folder: str = ".") -> Completed:
    paths = sandbox.paths
    command = shlex.join(["ruby", f"{paths.tools}/bin/prepare.rb", f"{paths.tools}/project", paths.repo])
    return sandbox.build(command, cwd=inside(paths.repo, folder), env=LOCALE)


def suites_of(files: Files, request: SuiteRequest) -> tuple[list[str] | None, list[str]]:
    """The files for RSpec, which finds its own if there are none and is not run for None. Then the other files."""
    added = {posixpath.relpath(path, request.folder) for path in request.added}
    files = below(files, request.folder)
    has_specs = any(path.endswith("_spec.rb") and b"minitest" not in files[path].lower() for path in files)
    chosen, others = [], unit_tests(files)
    if has_minitest_specs(files):
        has_specs, chosen = bool(added), sorted(added)
        others += [path for path in files if re.fullmatch(r"spec/.*_spec.rb", path) and path not in added]
    return chosen if has_specs or not others else None, others


def drive(
    sandbox: Sandbox,
    prepared: Completed,
    specs: Sequence[str] | None,
    others: Sequence[str],
    timeout: float,
    request: SuiteRequest = _USUAL,
    variables: Mapping[str, str] | None = None,
) -> tuple[Completed, bytes]:
    """How the two kinds of tests ended, and their report."""
    paths, root = sandbox.paths, inside(sandbox.paths.repo, request.folder)
    sandbox.write({f"{paths.stage}/tests": "\0".join(others).encode(errors="surrogateescape")})
    driver = ["ruby", "--disable-gems", f"{paths.tools}/bin/run_own_tests.rb", f"{paths.tools}/project"]
    commands = [] if specs is None else [[*driver, "specs", *(f"./{path}" for path in specs)]]
    if others:
        commands.append([*driver, "list", f"{paths.stage}/tests"])
    variables = {**LOCALE, "XREPOTEST_ORDER": f"{request.order} {request.order.seed or 0}", **(variables or {})}
    whole, report = replace(prepared, seconds=0), b""
    for command in commands:
        driven = sandbox.drive(
            Driver(shlex.join(command), root, variables), "", timeout=max(timeout - whole.seconds, 1)
        )
        done, report = driven.run, report + driven.report
        seconds = whole.seconds + done.seconds
        whole = replace(done, status=done.status or whole.status, output=whole.output + done.output, seconds=seconds)
        if done.timed_out:
            break
    return whole, report


def has_minitest_specs(project: Files) -> bool:
    return b"minitest" in project.get("spec/spec_helper.rb", b"").lower() and ".rspec" not in project


def unit_tests(project: Files) -> list[str]:
    return [path for path in project if re.fullmatch(UNIT_TEST, path)]


def _canaries(path: str, source: bytes) -> tuple[int, str] | None:
    has_tests = re.search(r"_(spec|test)\.rb$|(^|/)(test|tc|spec)_(?!helper)[^/]*$", path)
    return (len(source), Path(__file__).with_name("canaries.rb.in").read_text()) if has_tests else None


OWN_TESTS = OwnTests(run, _CONFIGURATION, canaries=_canaries, tracer=TRACER)
