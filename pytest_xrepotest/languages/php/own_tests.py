"""A repository's own tests, under PHPUnit with the repository's settings."""

import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from pytest_xrepotest.languages.kit.manifests import below, inside
from pytest_xrepotest.languages.kit.reports import junit_results
from pytest_xrepotest.languages.kit.syntax import field_text, walk
from pytest_xrepotest.languages.php import syntax
from pytest_xrepotest.languages.php.excerpts import excerpt
from pytest_xrepotest.languages.php.packages import make_autoloader
from pytest_xrepotest.languages.php.settings import NAMES, folder_of_tests
from pytest_xrepotest.languages.php.tracing import trace
from pytest_xrepotest.protocols import Files, OwnTests, Sandbox, SuiteRequest, SuiteRun, Tracer

VARIABLES = {"XDEBUG_MODE": "off"}
_CONFIGURATION = r"(^|/)(composer\.(json|lock)$|phpunit[^/]*\.xml(\.dist)?$|vendor/)"
_BOOTSTRAP = re.compile(rb"""\bbootstrap\s*=\s*["'](?:\./)?([^"']+)""")


def run(sandbox: Sandbox, files: Files, timeout: float, request: SuiteRequest | None = None) -> SuiteRun:
    request = request or SuiteRequest()
    root, files, order = inside(sandbox.paths.repo, request.folder), below(files, request.folder), request.order
    if (failure := prepare(sandbox, root, files)) is not None:
        return failure
    report = f"{sandbox.paths.out}/junit.xml"
    arguments = ["--order-by=reverse"] if order.is_reversed else []
    arguments += [] if order.seed is None else ["--order-by=random", f"--random-order-seed={order.seed}"]
    line = command(sandbox, report, ["--no-coverage", *arguments, *whole_suite(files)])
    done = sandbox.run(line, timeout=timeout, cwd=root, env=VARIABLES)
    return SuiteRun.of(done, junit_results(sandbox.read(report)))


def prepare(sandbox: Sandbox, root: str, files: Files) -> SuiteRun | None:
    """Give the package an autoloader. Return a run without tests if that fails."""
    if "vendor/autoload.php" in files:
        return None
    made = make_autoloader(sandbox, root, has_composer="composer.json" in files)
    return None if made.ok else SuiteRun.of(made, ())


def command(sandbox: Sandbox, report: str, arguments: Sequence[str]) -> str:
    usual = ["--do-not-cache-result", "--colors=never", f"--log-junit={report}"]
    return shlex.join(["sh", f"{sandbox.paths.tools}/run-own-tests.sh", *usual, *arguments])


def whole_suite(files: Files) -> list[str]:
    """The arguments that select all tests."""
    return [] if any(name in files for name in NAMES) else [folder_of_tests(files) or "."]


def _declared(files: Files) -> list[str]:
    return [path.decode(errors="replace") for name in NAMES for path in _BOOTSTRAP.findall(files.get(name, b""))]


def _canaries(path: str, source: bytes) -> tuple[int, str] | None:
    """They go at the end of the class that has the file's name, and leave each line its number."""
    classes = (each for each in walk(syntax.parse(source)) if each.type == "class_declaration")
    named = (each for each in classes if field_text(each, "name") == Path(path).stem)
    if not path.endswith("Test.php") or (found := next(named, None)) is None:
        return None
    return found.end_byte - 1, Path(__file__).with_name("canaries.php.in").read_text().replace("\n", " ")


OWN_TESTS = OwnTests(run, _CONFIGURATION, declared=_declared, canaries=_canaries, tracer=Tracer(trace, excerpt))
