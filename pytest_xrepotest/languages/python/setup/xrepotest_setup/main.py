"""The order of an install: the interpreter, the projects, what is optional, and last the tools that judge."""

import os
import platform
import re
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from .environment import (
    PYTHON,
    Environment,
    as_options,
    configure,
    distributions,
    install,
    site_packages,
    source_of,
    uv,
)
from .interpreters import preferred, pythons_for, use_python
from .projects import Project
from .requirements import imported
from .system import COMPILER, TO_RUN, install_packages
from .text import normal, read_text, say

_TOOLS = ("pytest", "pip")
#: It is ours to choose, since older ones count other branches, and break numba.
_COVERAGE = "coverage>=7.6.1"


def main(folders: Sequence[Path]) -> None:
    configure()
    projects = [Project(folder) for folder in folders]
    if indexes := [url for project in projects for url in project.indexes()]:
        os.environ["UV_EXTRA_INDEX_URL"] = " ".join([*os.environ.get("UV_EXTRA_INDEX_URL", "").split(), *indexes])
    first, *others = pythons_for([each for project in projects for each in project.pythons()], preferred())
    if fault := use_python(first):
        if platform.python_version() not in others:
            sys.exit(f"error: {fault}")
        say(f"Python {platform.python_version()} is used: {fault}")
        first = platform.python_version()
    if any(project.has_extensions() for project in projects):
        install_packages(COMPILER)
    pins = list(dict.fromkeys(pin for project in projects for pin in project.locked()))
    environment, fault = _install_projects(projects, pins)
    # Old versions have wheels only for the Pythons of their day.
    if re.search(r"Failed to (download and )?build|wheels|Python ?[<>=]", fault):
        older = next((each for each in others if _has_wheels(each, projects, pins)), None)
        if older and not use_python(older):
            say(f"Python {older} is used, since the install fails on {first}: {fault}")
            environment, fault = _install_projects(projects, pins)
    if fault:
        sys.exit(fault)
    for project in projects:
        for name, lines in project.optional():
            environment.offer(name, lines)
        _install_what_chores_bring(environment, project)
    _install_tools(environment)
    installed = {normal(each.name) for each in distributions()}
    install_packages([package for name in installed for package in TO_RUN.get(name, "").split()])
    # A test can write no bytecode there, and would compile every library anew.
    subprocess.run([PYTHON, "-m", "compileall", "-qq", site_packages()], check=False)


def _install_projects(projects: Sequence[Project], pins: Sequence[str]) -> tuple[Environment, str]:
    environment = Environment(pins)
    for project in projects:
        project.distribution = None
        if not project.is_package():
            continue
        fault = install("--no-deps", f"--editable={project.folder}")
        project.distribution = next((each for each in distributions() if source_of(each) == project.folder), None)
        if fault and (project.folder / "setup.py").is_file() and not project.needed():
            return environment, fault
        if fault:
            say(f"{project.folder.name} is not installed as a package, only its dependencies are: {fault}")
    fault = environment.add(line for project in projects for line in project.needed())
    if not fault or len(projects) == 1:
        return environment, fault
    # The projects of one repository need not agree on their versions.
    fault = environment.add(projects[0].needed())
    for project in [] if fault else projects[1:]:
        environment.offer(project.folder.name, project.needed())
    return environment, fault


def _install_what_chores_bring(environment: Environment, project: Project) -> None:
    """Tests import libraries that only come with a linter, as typing_extensions does with mypy."""
    installed = {normal(each.name) for each in distributions()}
    modules = set(map(normal, imported()))
    brought = (name for name in environment.resolved(project.chores()) if name not in installed)
    wanted = [name for name in brought if modules & {name, re.sub("^py(thon-)?", "", name)}]
    if wanted:
        environment.offer("the repository's imports", wanted)


def _has_wheels(python: str, projects: Sequence[Project], pins: Sequence[str]) -> bool:
    lines = [line for project in projects for line in project.needed()]
    options = ["--quiet", "--dry-run", "--only-binary=:all:", f"--python-version={python}"]
    return bool(lines) and not uv("pip", "install", *options, *as_options(lines, pins))


def _install_tools(environment: Environment) -> None:
    """The project's own versions stay, if they work."""
    if environment.add(_TOOLS) and (fault := install(*_TOOLS)):
        sys.exit(f"error: {fault}")
    installed = {normal(each.name) for each in distributions()}
    # It stands in for Django's own test runner, unless a conftest file does.
    by_hand = (re.search(r"django\.setup\(", read_text(file)) for file in Path().rglob("conftest.py"))
    if "django" in installed and "pytest-django" not in installed and not any(by_hand):
        environment.offer("the set-up for Django", ["pytest-django"])
    # Every environment used to have it, so old projects do not declare it.
    if imported() & {"pkg_resources", "distutils", "setuptools"} and "setuptools" not in installed:
        environment.offer("the repository's imports", ["setuptools<81"])
    if not _pytest_works() and not _pytest_works(PYTEST_DISABLE_PLUGIN_AUTOLOAD="1"):
        say("the project's pytest does not start on this Python, so a current one is installed")
        install("--upgrade-package=pytest", "pytest")
    if fault := install(_COVERAGE):
        sys.exit(f"error: {fault}")


def _pytest_works(**variables: str) -> bool:
    """This also leaves the plugins' bytecode, as pytest rewrites it."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "test_empty.py").write_text("def test_empty():\n    assert test_empty\n")
        command = [str(PYTHON), "-m", "pytest"]
        done = subprocess.run(command, cwd=folder, env={**os.environ, **variables}, capture_output=True, check=False)
    return done.returncode == 0
