"""The command line that shows a process only a toolchain and a sandbox's own folders."""

import os
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from pytest_xrepotest.sandbox.limits import DISK_BYTES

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
    trial = subprocess.run(wrap([], "/", 65534, ["true"]), capture_output=True, text=True, check=False)
    return f"bubblewrap does not work here ({trial.stderr.strip()})" if trial.returncode else None


def wrap(mounts: Sequence[str], cwd: str, user: int, command: Sequence[str]) -> list[str]:
    """If we are root, the command runs as `user`. Otherwise it runs as ourselves, in a user namespace."""
    line = [shutil.which("bwrap") or "bwrap", "--die-with-parent", "--new-session", "--cap-drop", "ALL"]
    line += ["--unshare-net", "--unshare-pid", "--unshare-ipc", "--unshare-uts", "--hostname", "sandbox"]
    for folder in map(Path, _SYSTEM):
        line += ["--symlink", str(folder.readlink()), str(folder)] if folder.is_symlink() else bind(folder)
    for name in _SYSTEM_SETTINGS:
        line += bind(Path("/etc", name))
    line += ["--proc", "/proc", "--dev", "/dev", *scratch("/dev/shm"), "--mqueue", "/dev/mqueue"]
    line += ["--remount-ro", "/dev", *scratch("/tmp")]
    line += [*mounts, "--remount-ro", "/", "--chdir", cwd]
    if os.geteuid():
        return [*line, "--unshare-user", "--", *command]
    # Root is exempt from the limit on processes, even in a user namespace.
    become = ["setpriv", f"--reuid={user}", f"--regid={user}", "--clear-groups", "--inh-caps=-all"]
    return [*line, "--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID", "--", *become, *command]


def accounts(folder: Path, user: int) -> list[str]:
    """Mounts that give the user a name, which ordinary code asks for. The host's list of users stays hidden."""
    uid, gid = (os.getuid(), os.getgid()) if os.geteuid() else (user, user)
    folder.mkdir()
    for name, entry in {"passwd": f"tester:x:{uid}:{gid}:tester:/tmp:/bin/sh", "group": f"tester:x:{gid}:"}.items():
        (folder / name).write_text(f"{entry}\n", encoding="utf-8")
        (folder / name).chmod(0o644)
    return [word for name in ("passwd", "group") for word in bind(folder / name, f"/etc/{name}")]


def bind(source: Path, target: str | None = None, *, writable: bool = False) -> list[str]:
    target = target or str(source)
    return [*_parents(target), "--bind" if writable else "--ro-bind-try", str(source), target]


def scratch(target: str, size: int = DISK_BYTES) -> list[str]:
    return [*_parents(target), "--perms", "1777", "--size", str(size), "--tmpfs", target]


def read_only_within(source: Path, target: str, path: Path) -> list[str]:
    """Show one path of the folder `source` in the scratch folder `target`. The folders above it stay writable."""
    parents = [word for parent in path.parents[::-1] for word in ("--perms", "1777", "--dir", f"{target}/{parent}")]
    return [*parents, "--ro-bind", str(source / path), f"{target}/{path}"]


def _parents(target: str) -> list[str]:
    # Left to itself, bubblewrap makes them for their owner alone.
    return ["--dir", target.rpartition("/")[0] or "/"]
