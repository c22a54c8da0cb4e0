#!/usr/bin/python3
"""install.py FOLDER...: installs the projects, in editable form, and their requirements into $VIRTUAL_ENV."""

import importlib
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

_PIP = [f"{os.environ['VIRTUAL_ENV']}/bin/python3", "-m", "pip", "install", "--no-input", "--no-cache-dir"]
_NEEDS_A_COMPILER = re.compile(r"gcc|g\+\+|Python\.h|[Uu]nknown compiler")
# Without the repository's history, a version cannot come from its tags. A high one satisfies any lower bound.
_VERSIONS = (
    "SETUPTOOLS_SCM_PRETEND_VERSION",
    "PDM_BUILD_SCM_VERSION",
    "POETRY_DYNAMIC_VERSIONING_BYPASS",
    "PBR_VERSION",
)


def main(folders: list[Path]) -> None:
    os.environ.update(dict.fromkeys(_VERSIONS, "999.0.0"), PIP_CERT=os.environ["SSL_CERT_FILE"])
    # pytest and coverage.py are the system's, unless the repository asks for its own.
    venv = [sys.executable, "-m", "venv", "--system-site-packages", "--without-pip", os.environ["VIRTUAL_ENV"]]
    subprocess.run(venv, check=True)
    listed = [f"--requirement={each}/requirements.txt" for each in folders if (each / "requirements.txt").is_file()]
    if any("git+" in _read(each / name) for each in folders for name in ("requirements.txt", "pyproject.toml")):
        _install_packages("git")
    editable = [f"--editable={each.absolute()}" for each in folders if _is_buildable(each)]
    log = _pip([*editable, *listed])
    if log and _NEEDS_A_COMPILER.search(log):
        _install_packages("build-essential", "python3-dev", "pkg-config")
        log = _pip([*editable, *listed])
    # An application can list its dependencies without being a package that builds.
    if "Multiple top-level" in log or "Unable to determine which files to ship" in log:
        needed = [name for each in folders for name in _manifest(each).get("project", {}).get("dependencies", ())]
        log = _pip([*needed, *listed])
    sys.exit(log or None)


def _pip(arguments: list[str]) -> str:
    """Its log if it fails."""
    if not arguments:
        return ""
    done = subprocess.run([*_PIP, *arguments], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False)
    return done.stdout.decode(errors="replace") if done.returncode else ""


def _is_buildable(folder: Path) -> bool:
    manifest = _manifest(folder)
    tool = manifest.get("tool", {})
    declares = "project" in manifest or "poetry" in tool or "[metadata]" in _read(folder / "setup.cfg")
    return declares or (folder / "setup.py").is_file()


def _manifest(folder: Path) -> Any:
    return importlib.import_module("tomllib").loads(_read(folder / "pyproject.toml"))


def _read(file: Path) -> str:
    return file.read_text(encoding="utf-8-sig", errors="replace") if file.is_file() else ""


def _install_packages(*names: str) -> None:
    subprocess.run(["install-packages", *names], check=True, stdout=subprocess.DEVNULL)


if __name__ == "__main__":
    main([Path(each) for each in sys.argv[1:]])
