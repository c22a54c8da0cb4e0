"""The command line that runs one command in a container of an unpacked image."""

import os
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path

from filelock import FileLock

from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.protocols import Paths
from pytest_xrepotest.sandbox.limits import PROCESSES
from pytest_xrepotest.sandbox.local.isolation import Bind, Command, Isolation, Mount, Scratch, as_user
from pytest_xrepotest.sandbox.spec import container_paths

#: Apptainer needs its user to have a name, and every Linux system has this one.
NOBODY = 65534
#: Where `enter.pl` finds the sandbox's folder, before it hides that.
HOST = "/.host"
_BUILDER, _TESTER = 10001, 20000
_HOME = "/home/tester"
#: What an image needs so that all can be mounted. Those that do not end with a slash are files.
MOUNT_POINTS = (f"{HOST}/", f"{_HOME}/", "/work/", "/xrepotest/", "/out/", "/etc/hosts", "/etc/resolv.conf")
_ENTER = Path(__file__).with_name("enter.pl")
_OPTIONS = (
    *("--containall", "--userns", "--no-init", "--net", "--network=none", "--hostname=sandbox", "--pwd=/"),
    # A site's settings mount its shared file systems into every container.
    "--no-mount=hostfs,bind-paths,cwd,home,tmp",
)


def find_program() -> str:
    if program := shutil.which("apptainer"):
        return program
    raise UsageError(
        "`apptainer` is not on the PATH. On a cluster, try `module load apptainer`; conda-forge has it too."
    )


class Apptainer(Isolation):
    user = NOBODY
    top = ""
    scratch = ("/tmp", _HOME, "/dev/shm", "/dev/mqueue")
    home = _HOME
    ends_itself = True
    # Before Linux 5.14, the limit counts all of the user's processes on the node, and would fail honest tests.
    limiting_processes = f"! (ulimit -p 8 && /bin/true && :) 2>/dev/null || ulimit -p {PROCESSES}"

    def __init__(self, program: str, image: Path, variables: Mapping[str, str]) -> None:
        self._program, self._image, self._variables = program, image, variables
        self._lifeline: FileLock | None = None

    def paths(self, repository: str) -> Paths:
        return container_paths(repository)

    def wrap(self, folder: Path, command: Command) -> tuple[list[str], Mapping[str, str]]:
        if self._lifeline is None:
            self._prepare(folder)
        name, user = ("tester", _TESTER) if command.is_test else ("builder", _BUILDER)
        variables = {**self._variables, "USER": name, "LOGNAME": name, **command.variables}
        mounts = (
            *(Scratch(each) for each in self.scratch[:-1]),
            *(Bind(file, f"/etc/{file.name}") for file in (folder / "etc").iterdir()),
            *command.mounts,
        )
        steps = [word for mount in mounts for word in _step(mount, folder, command.is_test)]
        steps += [word for pair in variables.items() for word in ("set", *pair)]
        # In a file, since other users can read a command line.
        _write(folder / "job", "\0".join([str(user), command.cwd, *steps, "run", *command.words]))
        line = [self._program, "--silent", "exec", *_OPTIONS, f"--bind={folder}:{HOST}", str(self._image)]
        # Nothing of the user's reaches it: APPTAINER_BIND, for one, would add mounts.
        own = {"PATH": f"{Path(self._program).parent}:/usr/bin:/bin", "APPTAINER_CONFIGDIR": str(folder / "settings")}
        return [*as_user(NOBODY), *line, "perl", "-C0", f"{HOST}/{_ENTER.name}", HOST], own

    def has_started(self, folder: Path) -> bool:
        return not (folder / "job").exists()

    def _prepare(self, folder: Path) -> None:
        accounts = (("builder", _BUILDER, "/xrepotest/cache/home"), ("tester", _TESTER, _HOME))
        # Apptainer would put in the host's name servers, and the user's real name.
        added = {
            "passwd": "".join(f"{name}:x:{id}:{id}:{name}:{home}:/bin/sh\n" for name, id, home in accounts),
            "group": "".join(f"{name}:x:{id}:\n" for name, id, _ in accounts),
            "hosts": "127.0.0.1\tlocalhost\n::1\tip6-localhost ip6-loopback\n",
            "resolv.conf": "",
        }
        (folder / "etc").mkdir()
        (folder / "etc").chmod(0o755)
        for name, text in added.items():
            _write(folder / "etc" / name, text + (self._image / "etc" / name).read_text(encoding="utf-8"))
        _write(folder / _ENTER.name, _ENTER.read_text(encoding="utf-8"))
        self._lifeline = FileLock(folder / "lifeline", mode=0o644, thread_local=False)
        self._lifeline.acquire()
        if os.geteuid() == 0:
            os.chown(folder, NOBODY, NOBODY)


def _step(mount: Mount, folder: Path, is_test: bool) -> Iterator[str]:
    if isinstance(mount, Bind) and mount.writable and is_test:
        # A test could fill the host's disk, so it writes to memory, and its files are copied afterwards.
        yield from _step(Scratch(mount.target), folder, is_test)
        yield from ("keep", mount.target, str(mount.source.relative_to(folder)))
    elif isinstance(mount, Bind):
        yield from ("bind" if mount.writable else "show", mount.target, str(mount.source.relative_to(folder)))
    elif isinstance(mount, Scratch):
        yield from ("scratch", mount.target, str(mount.size))
    else:
        yield from ("folder", mount.target, "")


def _write(file: Path, text: str) -> None:
    file.write_bytes(os.fsencode(text))
    file.chmod(0o644)
