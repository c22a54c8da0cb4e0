"""Applies and makes unified diffs with git. That takes no work tree, so a diff's paths never name a file here."""

import io
import json
import os
import re
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from pytest_xrepotest.errors import HarnessError, NotApplied
from pytest_xrepotest.protocols import Files
from pytest_xrepotest.store import git
from pytest_xrepotest.store.trees import Executable, Link, changed, changes_between, file_in_the_way, write_changes

_MODES: dict[type[bytes], bytes] = {bytes: b"100644", Executable: b"100755", Link: b"120000"}
_KINDS = {mode: kind for kind, mode in _MODES.items()}


def ignored(tree: Files, paths: Iterable[str]) -> set[str]:
    """Those that the tree's `.gitignore` files name."""
    rules = {path: bytes(tree[path]) for path in tree if f"/{path}".endswith("/.gitignore")}
    with _scratch() as folder:
        (folder / "tree").mkdir()
        write_changes(folder / "tree", rules)
        asked = b"".join(b"./%s\0" % os.fsencode(path) for path in paths)
        command = ("--git-dir=..", "--work-tree=.", "check-ignore", "--no-index", "-z", "--stdin")
        named = git.run(folder / "tree", command, given=asked, isolated=True).stdout
    return {os.fsdecode(path).removeprefix("./") for path in named.split(b"\0") if path}


def apply_diff(tree: Files, diff: str, *options: str) -> dict[str, bytes]:
    """The tree after a diff. `options` are those of `git apply`. Raise `NotApplied` with git's reason."""
    if not diff.strip():
        return dict(tree)
    given = diff.encode(errors="replace").removesuffix(b"\n") + b"\n"
    with _scratch() as folder:

        def apply(*more: str) -> bytes:
            done = git.run(folder, ("apply", "--whitespace=nowarn", *more), given=given, isolated=True)
            if done.returncode:
                raise NotApplied("; ".join(done.stderr.decode(errors="replace").replace("error: ", "").splitlines()))
            return done.stdout

        # Backwards, a renamed file is listed under its old name.
        forwards = [each for each in options if each != "--reverse"]
        listed = b"".join(apply(*forwards, "--numstat", "-z", *way) for way in ((), ("--reverse",)))
        touched = {os.fsdecode(line.split(b"\t", 2)[2]) for line in listed.split(b"\0") if line}
        _commit(folder, "before", {path: tree[path] for path in touched if path in tree})
        _git(folder, "read-tree", "before")
        apply("--cached", *options)
        after = changed(tree, {**dict.fromkeys(touched), **_indexed(folder)})
    if clash := file_in_the_way(after):
        raise NotApplied(f"{clash} would be both a file and a folder")
    return after


def make_diff(before: Files, after: Files) -> str:
    """A file that is not UTF-8 is given in git's binary form, so that the diff is always text."""
    paths = changes_between(before, after)
    if not paths:
        return ""
    old, new = ({path: tree[path] for path in paths if path in tree} for tree in (before, after))
    with _scratch() as folder:
        _commit(folder, "before", old)
        _commit(folder, "after", new)
        foreign = {path for tree in (old, new) for path, content in tree.items() if not _is_utf8(content)}
        patterns = ("/" + re.sub(r"[^\w/.-]", "*", path, flags=re.ASCII) for path in sorted(foreign))
        (folder / "info").mkdir(exist_ok=True)
        (folder / "info/attributes").write_text("".join(f"{json.dumps(each)} -diff\n" for each in patterns))
        return _git(folder, "diff", "--binary", "--no-renames", "before", "after").decode(errors="replace")


@contextmanager
def _scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="xrepotest-diff-") as name:
        _git(Path(name), "init", "--quiet", "--bare", "--template=")
        yield Path(name)


def _git(folder: Path, *arguments: str, given: bytes = b"") -> bytes:
    done = git.run(folder, arguments, given=given, isolated=True)
    if done.returncode:
        raise HarnessError(f"git {arguments[0]} failed: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout


def _commit(folder: Path, branch: str, tree: Files) -> None:
    parts = [b"commit refs/heads/%s\ncommitter xrepotest <> 0 +0000\ndata 0\n" % branch.encode()]
    for path, content in tree.items():
        quoted = b"".join(b"\\%03o" % byte for byte in os.fsencode(path))
        parts += [b'M %s inline "%s"\ndata %d\n' % (_MODES[type(content)], quoted, len(content)), content, b"\n"]
    _git(folder, "fast-import", "--quiet", given=b"".join(parts))


def _indexed(folder: Path) -> dict[str, bytes]:
    """Without submodules, whose content is not in a diff."""
    entries = (re.split(rb"[ \t]", line, maxsplit=3) for line in _git(folder, "ls-files", "-sz").split(b"\0")[:-1])
    files = [entry for entry in entries if entry[0] in _KINDS]
    blobs = io.BytesIO(_git(folder, "cat-file", "--batch", given=b"".join(entry[1] + b"\n" for entry in files)))
    tree = {}
    for mode, _, _, path in files:
        size = int(blobs.readline().split()[2])
        tree[os.fsdecode(path)] = _KINDS[mode](blobs.read(size + 1)[:-1])
    return tree


def _is_utf8(content: bytes) -> bool:
    return content.decode(errors="replace").encode() == content
