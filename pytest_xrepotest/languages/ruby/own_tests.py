"""A repository's own tests: its RSpec examples, and its Minitest and test-unit tests."""

import re
import shlex
from dataclasses import replace
from pathlib import Path

from pytest_xrepotest.languages.kit.reports import reported
from pytest_xrepotest.languages.ruby.projects import LOCALE
from pytest_xrepotest.languages.ruby.tracing import TRACER
from pytest_xrepotest.protocols import Driver, Files, OwnTests, Sandbox, SuiteRun

_CONFIGURATION = r"(^|/)(\.rspec(-local)?|Gemfile[^/]*|Rakefile|\.simplecov|[^/]*\.gemspec)$|(^|/)(\.bundle|vendor)/"


def _run(sandbox: Sandbox, files: Files, timeout: float) -> SuiteRun:
    paths = sandbox.paths
    project = f"{paths.tools}/project"
    prepared = sandbox.build(shlex.join(["ruby", f"{paths.tools}/bin/prepare.rb", project, paths.repo]), env=LOCALE)
    if not prepared.ok:
        return SuiteRun.of(prepared, ())
    has_specs = any(path.endswith("_spec.rb") and b"minitest" not in files[path].lower() for path in files)
    unit_tests = [path for path in files if re.fullmatch(r"tests?/(.*/)?((test|tc|spec)_[^/]*|[^/]*_test)\.rb", path)]
    if b"minitest" in files.get("spec/spec_helper.rb", b"").lower() and ".rspec" not in files:
        has_specs, unit_tests = (
            False,
            [*unit_tests, *(path for path in files if re.fullmatch(r"spec/.*_spec.rb", path))],
        )
    sandbox.write({f"{paths.stage}/tests": "\0".join(unit_tests).encode(errors="surrogateescape")})
    driver = ["ruby", "--disable-gems", f"{paths.tools}/bin/run_own_tests.rb", project]
    commands = [driver] if has_specs or not unit_tests else []
    if unit_tests:
        commands.append([*driver, f"{paths.stage}/tests"])
    whole, report = replace(prepared, seconds=0), b""
    for command in commands:
        driven = sandbox.drive(Driver(shlex.join(command), env=LOCALE), "", timeout=max(timeout - whole.seconds, 1))
        run, report = driven.run, report + driven.report
        seconds = whole.seconds + run.seconds
        whole = replace(run, status=run.status or whole.status, output=whole.output + run.output, seconds=seconds)
        if run.timed_out:
            break
    return SuiteRun.of(whole, reported(report))


def _canaries(path: str, source: bytes) -> tuple[int, str] | None:
    has_tests = re.search(r"_(spec|test)\.rb$|(^|/)(test|tc|spec)_(?!helper)[^/]*$", path)
    return (len(source), Path(__file__).with_name("canaries.rb.in").read_text()) if has_tests else None


OWN_TESTS = OwnTests(_run, _CONFIGURATION, canaries=_canaries, tracer=TRACER)
