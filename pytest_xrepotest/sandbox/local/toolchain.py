"""A language's toolchain on this machine."""

import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.protocols import Language

_SYSTEM = ("/usr", "/bin", "/sbin", "/lib")
_SYSTEM_PATH = ("/usr/local/bin", "/usr/bin", "/bin", "/usr/sbin", "/sbin")


@dataclass(frozen=True)
class HostToolchain:
    version: str
    #: What a test must be able to read, beyond the system's own folders.
    places: tuple[Path, ...]
    search_path: str


def find_toolchain(language: Language) -> HostToolchain:
    """The one on the PATH. Failing that, the one that runs this package, whose Python has the test libraries."""
    path = os.environ.get("PATH", os.defpath)
    try:
        return _found_on(path, language)
    except UsageError:
        return _found_on(f"{Path(sys.executable).parent}{os.pathsep}{path}", language)


def _found_on(search_path: str, language: Language) -> HostToolchain:
    found = {program: shutil.which(program, path=search_path) for program in language.programs}
    if missing := [program for program, path in found.items() if path is None]:
        raise UsageError(f"the local sandbox needs {', '.join(missing)} on the PATH for {language.title}")
    programs = [Path(path) for path in found.values() if path]
    # Version managers put shims on the path, which cannot work without the user's home folder.
    homes = [Path(line) for line in _output(language.homes_command, search_path).splitlines() if line.startswith("/")]
    # A folder that holds the user's home would show a test all of it.
    homes = [home for home in homes if home.is_dir() and not Path.home().is_relative_to(home)]
    folders = (*(str(home / "bin") for home in homes), *(str(program.parent) for program in programs), *_SYSTEM_PATH)
    outside_homes = (program for program in programs if not any(map(program.is_relative_to, homes)))
    places = dict.fromkeys((*homes, *outside_homes))
    return HostToolchain(
        version=" ".join(_output(language.version_command, search_path).split()),
        places=tuple(place for place in places if not any(map(place.is_relative_to, _SYSTEM))),
        search_path=os.pathsep.join(dict.fromkeys(folders)),
    )


def _output(command: str, search_path: str) -> str:
    env = {**os.environ, "PATH": search_path}
    # Away from the user's project, whose files may choose another version.
    done = subprocess.run(
        command, shell=True, cwd=tempfile.gettempdir(), env=env, capture_output=True, text=True, check=False
    )
    if done.returncode:
        raise UsageError(f"`{command}` failed on this machine: {(done.stderr or done.stdout).strip()[-500:]}")
    return done.stdout
