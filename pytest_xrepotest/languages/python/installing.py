"""Which of a repository's projects pip must install."""

import posixpath
import re
from collections.abc import Callable
from pathlib import Path

from pytest_xrepotest.languages.manifests import folders_with, table, table_of, text_of, upwards
from pytest_xrepotest.languages.python.layout import PROJECT_FILES
from pytest_xrepotest.protocols import DEPENDENCIES, Files, Installer

_READS_ITS_METADATA = re.compile(rb"importlib[._]metadata|from importlib import metadata|pkg_resources")


def _projects(files: Files, wanted: Callable[[str], bool]) -> list[str]:
    packages = set(folders_with(files, "__init__.py"))
    folders = [each for each in folders_with(files, *PROJECT_FILES, "requirements.txt") if each not in packages]
    chosen = list(filter(wanted, folders))
    by_name = {_normal(str(_project(files, folder).get("name", ""))): folder for folder in folders}
    # A sibling in a monorepo is installed from the repository, not from an index.
    for folder in chosen:
        needed = (_normal(str(each)) for each in _project(files, folder).get("dependencies", ()))
        chosen += [by_name[name] for name in needed if name in by_name and by_name[name] not in chosen]
    return chosen if any(_needs_installing(files, folder) for folder in chosen) else []


def _needs_installing(files: Files, folder: str) -> bool:
    project = _project(files, folder)
    requirements = re.search(r"^\s*[^#\s]", text_of(files, folder, "requirements.txt"), re.MULTILINE)
    declared = text_of(files, folder, "setup.py") or "[metadata]" in text_of(files, folder, "setup.cfg")
    if requirements or declared or project.get("dependencies") or project.get("dynamic"):
        return True
    openers = (path for path in files if path.endswith("__init__.py") and folder in upwards(posixpath.dirname(path)))
    return bool(project) and any(_READS_ITS_METADATA.search(files[path]) for path in openers)


def _project(files: Files, folder: str) -> dict[str, list[object]]:
    manifest = table_of(files, folder, "pyproject.toml")
    return table(manifest, "project") or table(manifest, "tool", "poetry")


def _normal(requirement: str) -> str:
    """The name of its distribution."""
    return re.sub(r"[-_.]+", "-", re.split(r"[^\w.-]", requirement.strip())[0]).lower()


INSTALLER = Installer(
    manifests=r"pyproject\.toml|setup\.(py|cfg)|(requirements|constraints)[\w./-]*\.(txt|in)|\.(c|cc|cpp|h|pyx|pxd)",
    projects=_projects,
    script=Path(__file__).parent / "setup/install.py",
    variables={"VIRTUAL_ENV": f"{DEPENDENCIES}/venv", "PATH": f"{DEPENDENCIES}/venv/bin:$PATH"},
    host_variables=r"PIP_(INDEX_URL|EXTRA_INDEX_URL|TRUSTED_HOST)",
)
