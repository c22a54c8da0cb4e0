"""Builds that make a repository ready for tests, and that one sandbox can do for all others of its kind."""

import shlex
from collections.abc import Mapping, Sequence

from pytest_xrepotest.protocols import Completed, Sandbox
from pytest_xrepotest.store.digests import digest


def build_once(
    sandbox: Sandbox,
    command: str,
    folder: str,
    made: Sequence[str],
    *,
    cwd: str | None = None,
    env: Mapping[str, str] | None = None,
) -> Completed:
    """`made` is the arguments of a `find` in `folder` that lists every file which the command writes.

    If the files of an earlier sandbox stand in for the command, there is no output.
    """
    name = digest(command, folder, cwd, dict(env or {}))
    if archive := sandbox.recall(name):
        sandbox.unpack(archive, folder)
        return Completed(0, "", 0.0, timed_out=False)
    done = sandbox.build(command, cwd=cwd, env=env)
    if done.ok:
        sandbox.remember(name, lambda: _packed(sandbox, folder, made))
    return done


def _packed(sandbox: Sandbox, folder: str, made: Sequence[str]) -> bytes | None:
    listing, archive = (f"{sandbox.paths.stage}/made{suffix}" for suffix in ("", ".tar"))
    find = shlex.join(["find", *made, "!", "-type", "d", "-print0"])
    packed = sandbox.build(f"{find} >{listing} && tar --null -T {listing} -cf {archive}", cwd=folder)
    return sandbox.read(archive) if packed.ok else None
