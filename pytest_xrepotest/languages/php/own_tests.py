"""A repository's own tests, under PHPUnit with the repository's settings."""

import re
import shlex

from pytest_xrepotest.languages.junit import junit_results
from pytest_xrepotest.languages.php.packages import make_autoloader
from pytest_xrepotest.protocols import Files, OwnTests, Sandbox, SuiteRun

_CONFIGURATION = r"(^|/)(composer\.(json|lock)$|phpunit[^/]*\.xml(\.dist)?$|vendor/)"
_SETTINGS = ("phpunit.xml", "phpunit.dist.xml", "phpunit.xml.dist")
_BOOTSTRAP = re.compile(rb"""\bbootstrap\s*=\s*["'](?:\./)?([^"']+)""")


def _run(sandbox: Sandbox, files: Files, timeout: float) -> SuiteRun:
    if "vendor/autoload.php" not in files:
        made = make_autoloader(sandbox, sandbox.paths.repo, has_composer="composer.json" in files)
        if not made.ok:
            return SuiteRun.of(made, ())
    report = f"{sandbox.paths.out}/junit.xml"
    tests = next((each for each in ("tests", "test", "Tests") if any(p.startswith(f"{each}/") for p in files)), ".")
    arguments = ["--do-not-cache-result", "--no-coverage", "--colors=never", f"--log-junit={report}"]
    arguments += [] if any(name in files for name in _SETTINGS) else [tests]
    command = shlex.join(["sh", f"{sandbox.paths.tools}/run-own-tests.sh", *arguments])
    run = sandbox.run(command, timeout=timeout, env={"XDEBUG_MODE": "off"})
    return SuiteRun.of(run, junit_results(sandbox.read(report)))


def _declared(files: Files) -> list[str]:
    return [path.decode(errors="replace") for name in _SETTINGS for path in _BOOTSTRAP.findall(files.get(name, b""))]


OWN_TESTS = OwnTests(_run, _CONFIGURATION, declared=_declared)
