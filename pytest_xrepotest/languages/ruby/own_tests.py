"""A repository's own tests: its RSpec examples, and its Minitest and test-unit tests."""

import re
import shlex
from dataclasses import replace

from pytest_xrepotest.languages.manifests import text_of
from pytest_xrepotest.languages.ruby.installing import GEM
from pytest_xrepotest.languages.statuses import reported
from pytest_xrepotest.protocols import Files, OwnTests, Sandbox, SuiteRun
from pytest_xrepotest.sandbox.sites import INSTALL_SCRIPT

_CONFIGURATION = (
    r"(^|/)(\.rspec(-local)?|Gemfile(\.lock)?|Rakefile|\.simplecov|[^/]*\.gemspec)$|(^|/)(\.bundle|vendor)/"
)
_DEVELOPMENT_DEPENDENCY = re.compile(r"""^[^#\n]*\.add_development_dependency[\s(]*["']([\w.-]+)""", re.MULTILINE)
#: In the image, stood in for, or of no use to a test.
_NOT_NEEDED = re.compile(
    r"rspec(-(core|expectations|mocks|support))?|minitest|test-unit|rake|bundler|irb|rdoc|yard|standard"
    r"|(rubocop|simplecov|coveralls|codecov)([-_].*)?"
)
_ENVIRONMENT = {"LANG": "C.UTF-8", "BUNDLE_WITHOUT": ""}


def _run(sandbox: Sandbox, files: Files, timeout: float) -> SuiteRun:
    paths = sandbox.paths
    project, report = f"{paths.tools}/project", f"{paths.out}/results"
    prepared = sandbox.build(shlex.join(["ruby", f"{paths.tools}/prepare.rb", project, paths.repo]), env=_ENVIRONMENT)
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
    driver = ["ruby", "--disable-gems", f"{paths.tools}/run_own_tests.rb", project, report]
    commands = [driver] * (has_specs or not unit_tests) + [[*driver, f"{paths.stage}/tests"]] * bool(unit_tests)
    script = "".join(f"{shlex.join(each)} || status=$?\n" for each in commands)
    run = sandbox.run(f"{script}exit ${{status:-0}}", timeout=timeout, env=_ENVIRONMENT)
    return SuiteRun.of(replace(run, output=prepared.output + run.output), reported(sandbox.read(report)))


def _install(files: Files) -> list[str]:
    """The language's installer leaves out the groups for development and tests."""
    gemspecs = (text_of(files, ".", path) for path in files if re.fullmatch(r"[^/]*\.gemspec", path))
    gems = [*GEM.findall(text_of(files, ".", "Gemfile")), *_DEVELOPMENT_DEPENDENCY.findall("\n".join(gemspecs))]
    if all(map(_NOT_NEEDED.fullmatch, gems)) or any(path.startswith("vendor/bundle/") for path in files):
        return []
    return [shlex.join(["env", "BUNDLE_WITHOUT=", INSTALL_SCRIPT, "."])]


OWN_TESTS = OwnTests(_run, _CONFIGURATION, install=_install)
