"""Chooses a version of Python, and gets it from conda-forge if the image has another."""

import os
import platform
import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from .environment import PYTHON, SCRATCH, VENV, site_packages, uv
from .text import read_text

#: In the order of choice, after the image's own.
_OTHER_PYTHONS = ("3.12", "3.11", "3.10", "3.9", "3.8", "3.14", "3.15")
_LAST_WITH = {
    "3.11": "asynchat asyncore imp smtpd",
    "3.12": "aifc audioop cgi cgitb crypt imghdr lib2to3 mailcap nntplib pipes sndhdr sunau telnetlib uu xdrlib",
}
_FROM_CONDA_FORGE = (
    "import asyncio, os, sys, rattler;"
    "found = rattler.solve(['conda-forge'], [sys.argv[1]], virtual_packages=rattler.VirtualPackage.detect());"
    "asyncio.run(rattler.install(asyncio.run(found), sys.argv[2], show_progress=False));"
    # The library's threads can crash the interpreter while it shuts down.
    "os._exit(0)"
)


def pythons_for(ranges: Sequence[str], pinned: str = "") -> list[str]:
    """The versions that all ranges allow, the best first. One that stands alone, as `3.11`, means its last release."""
    allowed = SpecifierSet()
    for each in ranges:
        with suppress(InvalidSpecifier):
            allowed &= SpecifierSet(each)
    own = platform.python_version()
    found = [own] if own in allowed else []
    for minor in dict.fromkeys([own.rpartition(".")[0], *_OTHER_PYTHONS]):
        releases = [f"{minor}.{patch}" for patch in range(40) if f"{minor}.{patch}" in allowed]
        if releases and own not in releases:
            found.append(minor if releases[-1].endswith(".39") else releases[-1])
    if not found:
        sys.exit(f"error: the project needs Python {allowed}, and the versions on offer are 3.8 to 3.15")
    return sorted(found, key=lambda version: version.split(".")[:2] != pinned.strip().split(".")[:2])


def preferred() -> str:
    """The version that the repository asks for, or the last one with the standard modules that it always imports."""
    if pinned := read_text(".python-version").strip():
        return pinned
    code = "\n".join(read_text(file) for file in Path().rglob("*.py") if not re.search("test|doc|example", str(file)))
    names = set(re.findall(r"(?m)^(?:from|import) (\w+)", code))
    return next((version for version, modules in _LAST_WITH.items() if names.intersection(modules.split())), "")


def use_python(version: str) -> str:
    """Why that failed, if it did."""
    if version == platform.python_version():
        return "" if PYTHON.resolve() == Path(sys.executable).resolve() else _make_environment(Path(sys.executable))
    print(f"installing Python {version} from conda-forge", flush=True)
    home, client = VENV.with_name(f"python{version}"), SCRATCH / "rattler"
    wanted = f"python {version}.*" if version.count(".") == 1 else f"python {version.rpartition('.')[0]}.*,<={version}"
    variables = {**os.environ, "PYTHONPATH": str(client), "RATTLER_CACHE_DIR": f"{SCRATCH}/conda"}
    if (
        uv("pip", "install", f"--python={sys.executable}", f"--target={client}", "py-rattler==0.30.0")
        or subprocess.run(
            [sys.executable, "-c", _FROM_CONDA_FORGE, wanted, home], env=variables, check=False
        ).returncode
    ):
        return f"cannot get Python {version} from conda-forge"
    return _make_environment(home / "bin/python3")


def _make_environment(python: Path) -> str:
    startup = read_text(site_packages() / "xrepotest.pth")
    shutil.rmtree(VENV)
    subprocess.run([python, "-m", "venv", "--without-pip", VENV], check=True)
    (site_packages() / "xrepotest.pth").write_text(startup)
    return ""
