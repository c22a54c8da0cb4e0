"""Which of a repository's projects need more than the image has."""

import posixpath
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from pytest_xrepotest.languages.kit.manifests import folders_with, inside, table, table_of, text_of, upwards
from pytest_xrepotest.languages.python.layout import PROJECT_FILES
from pytest_xrepotest.protocols import Files, Installer

_SETUP = Path(__file__).parent / "setup"
_READS_ITS_METADATA = re.compile(rb"importlib[._]metadata|from importlib import metadata|pkg_resources")
_REQUIREMENTS = re.compile(
    r"(?:(.*?)/)??(?:[^/]*requirements[^/]*|requirements/[^/]*|test[^/]*/[^/]*requirements[^/]*)\.txt"
)
_LOCKS = ("uv.lock", "poetry.lock", "pdm.lock", "Pipfile.lock")
_DECLARING = (
    "dependencies",
    "optional-dependencies",
    "dynamic",
    "scripts",
    "entry-points",
    "dev-dependencies",
    "group",
)
#: The image's own version satisfies these.
_ANY_CURRENT_PYTHON = re.compile(r"(>=?\s*[23](\.(\d|1[0-2])(\.\d+)?)?|>=\s*3\.13(\.0)?|<\s*4(\.0)*|[,\s])*")


def _projects(files: Files, wanted: Callable[[str], bool]) -> list[str]:
    packages = set(folders_with(files, "__init__.py"))
    listing = {found[1] or "." for path in files if (found := _REQUIREMENTS.fullmatch(path)) and _lists(files[path])}
    declaring = folders_with(files, *PROJECT_FILES, "Pipfile")
    folders = [each for each in dict.fromkeys([*declaring, *sorted(listing)]) if each == "." or each not in packages]
    chosen = list(filter(wanted, folders))
    by_name = {_normal(str(_project(files, folder).get("name", ""))): folder for folder in folders}
    # A sibling in a monorepo is installed from the repository, not from an index.
    for folder in chosen:
        needed = (_normal(str(each)) for each in _project(files, folder).get("dependencies", ()))
        chosen += [by_name[name] for name in needed if name in by_name and by_name[name] not in chosen]
    return chosen if any(folder in listing or any(_needs(files, folder)) for folder in chosen) else []


def _needs(files: Files, folder: str) -> Iterator[object]:
    """Each is true if it calls for an install."""
    manifest, project = table_of(files, folder, "pyproject.toml"), _project(files, folder)
    yield from (project.get(key) for key in _DECLARING)
    yield manifest.get("dependency-groups") or table(manifest, "tool", "hatch", "envs")
    yield from (table(manifest, "tool", tool).get("dev-dependencies") for tool in ("uv", "pdm"))
    yield not _ANY_CURRENT_PYTHON.fullmatch(str(project.get("requires-python", "")))
    yield from (inside(folder, name) in files for name in (*_LOCKS, "Pipfile", ".python-version"))
    yield text_of(files, folder, "setup.py") or "[metadata]" in text_of(files, folder, "setup.cfg")
    yield re.search(r"^deps\s*=", text_of(files, folder, "tox.ini"), re.MULTILINE)
    openers = (path for path in files if path.endswith("__init__.py") and folder in upwards(posixpath.dirname(path)))
    yield project and any(_READS_ITS_METADATA.search(files[path]) for path in openers)


def _lists(requirements: bytes) -> bool:
    return re.search(rb"^\s*[^#\s]", requirements, re.MULTILINE) is not None


def _project(files: Files, folder: str) -> dict[str, Any]:
    manifest = table_of(files, folder, "pyproject.toml")
    return {**table(manifest, "tool", "poetry"), **table(manifest, "project")}


def _normal(requirement: str) -> str:
    """The name of its distribution."""
    return re.sub(r"[-_.]+", "-", re.split(r"[^\w.-]", requirement.strip())[0]).lower()


INSTALLER = Installer(
    manifests=r"pyproject\.toml|setup\.(py|cfg)|tox\.ini|(uv|poetry|pdm)\.lock|Pipfile(\.lock)?|\.python-version|uv\.toml"
    r"|(requirements|constraints)[\w./-]*\.(txt|in)|\.(c|cc|cpp|h|pyx|pxd)",
    projects=_projects,
    script=_SETUP / "install.py",
    companions=_SETUP / "xrepotest_setup",
    host_variables=r"PIP_(INDEX_URL|EXTRA_INDEX_URL|TRUSTED_HOST)|UV_(\w*INDEX\w*|INSECURE_HOST)",
)
