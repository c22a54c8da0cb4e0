"""A repository's own tests, under pytest with the repository's settings."""

import posixpath
import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from pytest_xrepotest.languages.kit.manifests import below, inside, text_of
from pytest_xrepotest.languages.kit.reports import reported
from pytest_xrepotest.languages.python.outline import OUTLINE
from pytest_xrepotest.languages.python.tracing import TRACER
from pytest_xrepotest.protocols import Driver, Files, OwnTests, Sandbox, SuiteRequest, SuiteRun

VARIABLES = {"PYTHONHASHSEED": "0", "PYTHONDONTWRITEBYTECODE": "1"}
_SETTINGS = r"(^|/)(\.?pytest\.(ini|toml)|pyproject\.toml|tox\.ini|setup\.cfg|\.coveragerc)$"
#: Python or pytest would load these by themselves.
_LOADED = r"(^|/)(site|user)customize(\.|/)|\.(pth|pyc)$|\.(dist|egg)-info/"
_REQUIREMENTS = r"(^|/)[^/]*requirements[^/]*(/[^/]*)?\.(txt|in)$"
_PLUGINS = re.compile(r"^pytest_plugins\s*=\s*([\[(][^\])]*|.*)", re.MULTILINE)


def run(sandbox: Sandbox, files: Files, timeout: float, request: SuiteRequest | None = None) -> SuiteRun:
    """Only a request has the doctests run too."""
    paths, folder = sandbox.paths, request.folder if request else "."
    root, files = inside(paths.repo, folder), below(files, folder)
    command = ["python3", f"{paths.tools}/run_own_tests.py", "own_tests", *search_path(root, files)]
    ordering = {"XREPOTEST_ORDER": f"{request.order} {request.order.seed}"} if request else {}
    driver = Driver(shlex.join(command), root, {**VARIABLES, **ordering})
    driven = sandbox.drive(driver, "", timeout=timeout)
    return SuiteRun.of(driven.run, reported(driven.report))


def search_path(root: str, files: Files) -> list[str]:
    """For the project that has these files."""
    sources = (each for each in ("src", "lib", "python") if f"{each}/__init__.py" not in files)
    return [root, *(f"{root}/{each}" for each in sources if any(path.startswith(f"{each}/") for path in files))]


def _declared(files: Files) -> Iterator[str]:
    """The helpers beside a `testing` folder's tests, and the plugins that a conftest names."""
    if "testing/conftest.py" in files or any(path.startswith("testing/test_") for path in files):
        yield "testing"
    for path in files:
        if posixpath.basename(path) == "conftest.py":
            yield from plugins_named(text_of(files, ".", path))


def plugins_named(conftest: str) -> list[str]:
    """The file of each, from the folder that it is imported from."""
    names = re.findall(r"""["']([\w.]+)["']""", " ".join(_PLUGINS.findall(conftest)))
    return [f"{name.replace('.', '/')}.py" for name in names]


def _canaries(path: str, source: bytes) -> tuple[int, str] | None:
    has_tests = re.search(OUTLINE.test_files, path) and b"def test" in source
    return (len(source), Path(__file__).with_name("canaries.py.in").read_text()) if has_tests else None


OWN_TESTS = OwnTests(
    run, f"{_SETTINGS}|{_LOADED}|{_REQUIREMENTS}", declared=_declared, canaries=_canaries, tracer=TRACER
)
