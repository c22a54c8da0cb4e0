"""A repository's own tests: its RSpec examples, and its Minitest and test-unit tests."""

import posixpath
import re
import shlex
from dataclasses import replace
from pathlib import Path

from pytest_xrepotest.languages.kit.manifests import below, inside
from pytest_xrepotest.languages.kit.reports import reported
from pytest_xrepotest.languages.ruby.cases import UNIT_TEST
from pytest_xrepotest.languages.ruby.projects import LOCALE
from pytest_xrepotest.languages.ruby.tracing import TRACER
from pytest_xrepotest.protocols import Driver, Files, OwnTests, Sandbox, SuiteRequest, SuiteRun

_CONFIGURATION = r"(^|/)(\.rspec(-local)?|Gemfile[^/]*|Rakefile|\.simplecov|[^/]*\.gemspec)$|(^|/)(\.bundle|vendor)/"


def run(sandbox: Sandbox, files: Files, timeout: float, request: SuiteRequest | None = None) -> SuiteRun:
    paths, request = sandbox.paths, request or SuiteRequest()
    project, root = f"{paths.tools}/project", inside(paths.repo, request.folder)
    prepare = shlex.join(["ruby", f"{paths.tools}/bin/prepare.rb", project, paths.repo])
    if not (prepared := sandbox.build(prepare, cwd=root, env=LOCALE)).ok:
        return SuiteRun.of(prepared, ())
    added = {posixpath.relpath(path, request.folder) for path in request.added}
    files = below(files, request.folder)
    has_specs = any(path.endswith("_spec.rb") and b"minitest" not in files[path].lower() for path in files)
    chosen, others = [], unit_tests(files)
    if b"minitest" in files.get("spec/spec_helper.rb", b"").lower() and ".rspec" not in files:
        has_specs, chosen = bool(added), sorted(added)
        others += [path for path in files if re.fullmatch(r"spec/.*_spec.rb", path) and path not in added]
    sandbox.write({f"{paths.stage}/tests": "\0".join(others).encode(errors="surrogateescape")})
    driver = ["ruby", "--disable-gems", f"{paths.tools}/bin/run_own_tests.rb", project]
    commands = [[*driver, "specs", *chosen]] if has_specs or not others else []
    if others:
        commands.append([*driver, "list", f"{paths.stage}/tests"])
    variables = {**LOCALE, "XREPOTEST_ORDER": f"{request.order} {request.order.seed or 0}"}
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
    return SuiteRun.of(whole, reported(report))


def unit_tests(project: Files) -> list[str]:
    return [path for path in project if re.fullmatch(UNIT_TEST, path)]


def _canaries(path: str, source: bytes) -> tuple[int, str] | None:
    has_tests = re.search(r"_(spec|test)\.rb$|(^|/)(test|tc|spec)_(?!helper)[^/]*$", path)
    return (len(source), Path(__file__).with_name("canaries.rb.in").read_text()) if has_tests else None


OWN_TESTS = OwnTests(run, _CONFIGURATION, canaries=_canaries, tracer=TRACER)
