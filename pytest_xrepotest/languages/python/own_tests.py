"""A repository's own tests, under pytest with the repository's settings."""

import posixpath
import re
import shlex
from collections.abc import Iterator
from typing import Any

from pytest_xrepotest.languages.manifests import table, table_of, text_of
from pytest_xrepotest.languages.statuses import reported
from pytest_xrepotest.protocols import DEPENDENCIES, Files, OwnTests, Sandbox, SuiteRun

_SETTINGS = r"(^|/)(\.?pytest\.(ini|toml)|pyproject\.toml|tox\.ini|setup\.cfg|\.coveragerc)$"
#: Python or pytest would load these by themselves.
_LOADED = r"(^|/)(site|user)customize(\.|/)|\.(pth|pyc)$|\.(dist|egg)-info/"
_REQUIREMENTS = r"(^|/)[^/]*requirements[^/]*(/[^/]*)?\.(txt|in)$"
_FOR_TESTS = re.compile(
    r"requirements[-_/]test(s|ing)?\.txt|tests?[-_/]requirements\.txt|requirements/requirements[-_]tests?\.txt"
)
_GROUPS = ("test", "tests", "testing")
_PLUGINS = re.compile(r"^pytest_plugins\s*=\s*([\[(][^\])]*|.*)", re.MULTILINE)


def _run(sandbox: Sandbox, files: Files, timeout: float) -> SuiteRun:
    paths, report = sandbox.paths, f"{sandbox.paths.out}/results"
    sources = (each for each in ("src", "lib", "python") if f"{each}/__init__.py" not in files)
    folders = [f"{paths.repo}/{each}" for each in sources if any(path.startswith(f"{each}/") for path in files)]
    command = ["python3", f"{paths.tools}/run_own_tests.py", report, paths.repo, *folders]
    run = sandbox.run(shlex.join(command), timeout=timeout, env={"PYTHONHASHSEED": "0", "PYTHONDONTWRITEBYTECODE": "1"})
    return SuiteRun.of(run, reported(sandbox.read(report)))


def _declared(files: Files) -> Iterator[str]:
    """The helpers beside a `testing` folder's tests, and the plugins that a conftest names."""
    if "testing/conftest.py" in files or any(path.startswith("testing/test_") for path in files):
        yield "testing"
    for path in files:
        if posixpath.basename(path) == "conftest.py":
            for name in re.findall(r"""["']([\w.]+)["']""", " ".join(_PLUGINS.findall(text_of(files, ".", path)))):
                yield f"{name.replace('.', '/')}.py"


def _install(files: Files) -> list[str]:
    """The extras, dependency groups and requirement files that are named for tests."""
    manifest = table_of(files, ".", "pyproject.toml")
    extras, groups = table(manifest, "project", "optional-dependencies"), table(manifest, "dependency-groups")
    wanted = [f"--requirement={path}" for path in sorted(files) if _FOR_TESTS.fullmatch(path)]
    wanted += [f"--editable=.[{name}]" for name in _GROUPS if name in extras]
    wanted += [each for name in _GROUPS for each in _in_group(groups, name)]
    if not wanted:
        return []
    venv = f"{DEPENDENCIES}/venv"
    return [
        f"[ -d {venv} ] || python3 -m venv --system-site-packages --without-pip {venv}",
        f"SETUPTOOLS_SCM_PRETEND_VERSION=999.0.0 {venv}/bin/python3 -m pip install --no-input --no-cache-dir "
        + shlex.join(wanted),
    ]


def _in_group(groups: dict[str, Any], name: str) -> Iterator[str]:
    others = {key: value for key, value in groups.items() if key != name}
    for entry in groups[name] if isinstance(groups.get(name), list) else ():
        yield from [entry] if isinstance(entry, str) else _in_group(others, str(table(entry).get("include-group")))


OWN_TESTS = OwnTests(_run, f"{_SETTINGS}|{_LOADED}|{_REQUIREMENTS}", declared=_declared, install=_install)
