"""Makes the driver and a package ready to load, at the least cost for a new sandbox."""

import shlex
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from pytest_xrepotest.errors import HarnessError
from pytest_xrepotest.languages.julia.command import Commands
from pytest_xrepotest.languages.julia.installing import PROJECT_FILES, STANDARD_LIBRARIES, project_table
from pytest_xrepotest.languages.julia.projects import Project
from pytest_xrepotest.languages.kit.manifests import table
from pytest_xrepotest.languages.kit.reports import require_success
from pytest_xrepotest.protocols import Sandbox
from pytest_xrepotest.store.archives import pack_files
from pytest_xrepotest.store.digests import digest, folder_digest
from pytest_xrepotest.store.files import storage_faults, write_atomically
from pytest_xrepotest.store.folders import user_cache

_DRIVER = Path(__file__).parent / "drivers/XRepoTestDriver"
#: Julia's version, root's depot, and all else that decides whether Julia accepts the precompiled driver.
_DESCRIBE = """
    julia --version || exit
    if [ -r ~root/.julia ]; then echo ~root/.julia; fi
    if [ -d ~root/.julia/compiled ]; then echo "bounds as declared"; fi
    stat -c 'system image %s %Y' "$(dirname "$(readlink -f "$(command -v julia)")")/../lib/julia/sys.so" 2>/dev/null
    grep -m1 -E '^(flags|Features)' /proc/cpuinfo
    true
"""
_DRIVERS_KEPT = 8
#: Up to this size, a package loads from its source several times sooner than it would precompile.
_SMALL_PACKAGE_BYTES = 300_000


def prepare_driver(sandbox: Sandbox) -> Commands:
    """One sandbox precompiles it, and the user's cache keeps the result for all others of its kind."""
    described = require_success(sandbox.build(_DESCRIBE), "Julia does not start").output
    depots = tuple(line for line in described.splitlines() if line.startswith("/"))
    commands = Commands(sandbox.paths, depots, loads_source="version 1.10." not in described)
    # Julia 1.10 goes by the times of the source files, which differ in each sandbox.
    if not commands.loads_source or "system image" not in described:
        _precompile_driver(sandbox, commands)
        return commands
    folder = user_cache() / "julia"
    kept = folder / f"{digest(described, commands.precompile_driver(), folder_digest(_DRIVER))[:16]}.tar"
    with storage_faults(folder), FileLock(folder / "lock"):
        if kept.exists():
            archive = kept.read_bytes()
        else:
            write_atomically(kept, [_precompile_driver(sandbox, commands)], durable=True)
            for old in sorted(folder.glob("*.tar"), key=lambda each: each.stat().st_mtime)[:-_DRIVERS_KEPT]:
                with suppress(OSError):
                    old.unlink()
            return commands
    sandbox.unpack(archive, commands.depot)
    return commands


def _precompile_driver(sandbox: Sandbox, commands: Commands) -> bytes:
    """Returns an archive of what it made."""
    require_success(sandbox.build(commands.precompile_driver()), "Julia cannot precompile the driver")
    names = sandbox.build("find compiled -type f", cwd=commands.depot).output.splitlines()
    return pack_files({name: sandbox.read(f"{commands.depot}/{name}") or b"" for name in names})


def make_test_folder(sandbox: Sandbox, project: Project) -> None:
    made = sandbox.build(f"mkdir -p -m 1777 {shlex.quote(project.folder)}/test")
    require_success(made, f"{project.folder} has no room for tests")


def is_quick_to_load(sandbox: Sandbox, commands: Commands, project: Project) -> bool:
    """Whether it has a package that is better loaded from its source than precompiled."""
    if not (project.package and commands.loads_source):
        return False
    manifests = {name: sandbox.read(f"{project.folder}/{name}") or b"" for name in PROJECT_FILES}
    if not set(STANDARD_LIBRARIES).issuperset(table(project_table(manifests, "."), "deps")):
        return False
    sized = sandbox.build("find src -name '*.jl' -exec cat {} + | wc -c", cwd=project.folder)
    return sized.ok and int(sized.output.split()[-1]) <= _SMALL_PACKAGE_BYTES


def precompile_package(sandbox: Sandbox, commands: Commands, project: Project) -> None:
    built = sandbox.build(commands.precompile(project))
    if not built.ok:
        raise HarnessError(f"the package in {project.folder} does not load:\n{built.output}")
