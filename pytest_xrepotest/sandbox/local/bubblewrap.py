"""The command line that shows a process only a toolchain and a sandbox's own folders."""

import os
import random
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from pytest_xrepotest.protocols import Paths
from pytest_xrepotest.sandbox.local.isolation import Bind, Command, Isolation, Mount, Scratch, as_user, paths_below

_USERS_FOR_ROOT = range(20000, 60000)
_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store")
# The rest of /etc describes the host and its users, and holds secrets.
_SYSTEM_SETTINGS = (
    *("alternatives", "ld.so.cache", "ld.so.conf", "ld.so.conf.d", "localtime", "php", "php.d", "php.ini"),
    # Public certificates. Composer does not start without them, even offline.
    *("ssl/certs", "pki/tls/certs", "pki/ca-trust/extracted"),
)


def fault() -> str | None:
    """Why bubblewrap cannot isolate a test here, or None if it can."""
    if shutil.which("bwrap") is None:
        return "bubblewrap is not installed"
    trial = subprocess.run(_line([], "/", 65534, ["true"]), capture_output=True, text=True, check=False)
    return f"bubblewrap does not work here ({trial.stderr.strip()})" if trial.returncode else None


class Bubblewrap(Isolation):
    top = "/xrepotest"
    scratch = ("/tmp", "/dev/shm", "/dev/mqueue")
    home = "/tmp"

    def __init__(self, places: Sequence[Path]) -> None:
        """`places` are the toolchain's folders."""
        self.user = random.SystemRandom().choice(_USERS_FOR_ROOT)
        self._shown = [Bind(place, str(place)) for place in places]

    def paths(self, repository: str) -> Paths:
        return paths_below(self.top, repository)

    def wrap(self, folder: Path, command: Command) -> tuple[list[str], Mapping[str, str]]:
        mounts = [*self._shown, *self._accounts(folder / "etc"), *command.mounts]
        return _line(mounts, command.cwd, self.user, command.words), command.variables

    def has_started(self, folder: Path) -> bool:
        return True

    def _accounts(self, folder: Path) -> list[Bind]:
        """They give the user a name, which ordinary code asks for. The host's list of users stays hidden."""
        uid, gid = (os.getuid(), os.getgid()) if os.geteuid() else (self.user, self.user)
        entries = {"passwd": f"tester:x:{uid}:{gid}:tester:{self.home}:/bin/sh", "group": f"tester:x:{gid}:"}
        if not folder.exists():
            folder.mkdir()
            for name, entry in entries.items():
                (folder / name).write_text(f"{entry}\n", encoding="utf-8")
                (folder / name).chmod(0o644)
        return [Bind(folder / name, f"/etc/{name}") for name in entries]


def _line(mounts: Sequence[Mount], cwd: str, user: int, command: Sequence[str]) -> list[str]:
    """If we are root, the command runs as `user`. Otherwise it runs as ourselves, in a user namespace."""
    line = [shutil.which("bwrap") or "bwrap", "--die-with-parent", "--new-session", "--cap-drop", "ALL"]
    line += ["--unshare-net", "--unshare-pid", "--unshare-ipc", "--unshare-uts", "--hostname", "sandbox"]
    for folder in map(Path, _SYSTEM):
        if folder.is_symlink():
            line += ["--symlink", str(folder.readlink()), str(folder)]
        else:
            line += _words(Bind(folder, str(folder)))
    for name in _SYSTEM_SETTINGS:
        line += _words(Bind(Path("/etc", name), f"/etc/{name}"))
    line += ["--proc", "/proc", "--dev", "/dev", *_words(Scratch("/dev/shm")), "--mqueue", "/dev/mqueue"]
    line += ["--remount-ro", "/dev", *(word for mount in (Scratch("/tmp"), *mounts) for word in _words(mount))]
    line += ["--remount-ro", "/", "--chdir", cwd]
    if os.geteuid():
        return [*line, "--unshare-user", "--", *command]
    return [*line, "--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID", "--", *as_user(user), *command]


def _words(mount: Mount) -> list[str]:
    # Left to itself, bubblewrap makes the folders above for their owner alone.
    parents = ["--dir", mount.target.rpartition("/")[0] or "/"]
    if isinstance(mount, Bind):
        return [*parents, "--bind" if mount.writable else "--ro-bind-try", str(mount.source), mount.target]
    if isinstance(mount, Scratch):
        return [*parents, "--perms", "1777", "--size", str(mount.size), "--tmpfs", mount.target]
    return ["--perms", "1777", "--dir", mount.target]
