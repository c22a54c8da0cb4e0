"""Tells the functions that a branch has changed from those that it has left alone."""

import hashlib
import os
from collections.abc import Iterator
from pathlib import Path

from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.languages.kit.syntax import ancestors, field_text
from pytest_xrepotest.protocols import Function, Language, Outline
from pytest_xrepotest.store import git

_SUBMODULE = "160000"
_Version = tuple[object, ...]


def commit_named(folder: Path, revision: str) -> str:
    if not git.head_of(folder):
        raise UsageError(f"--changed-from reads git's history, and {folder} has none")
    if commit := git.ask(folder, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}"):
        return commit.strip()
    is_remote = git.ask(folder, "rev-parse", "--verify", "--quiet", f"origin/{revision}")
    hint = f"; did you mean origin/{revision}?" if is_remote else _if_shallow(folder)
    raise UsageError(f"--changed-from: {folder} has no revision {revision!r}{hint}")


def merge_base(folder: Path, revision: str) -> str:
    if base := git.ask(folder, "merge-base", commit_named(folder, revision), "HEAD"):
        return base.strip()
    raise UsageError(f"--changed-from: {revision} has no commit in common with {folder}{_if_shallow(folder)}")


def _if_shallow(folder: Path) -> str:
    advice = "; the clone is shallow, so fetch its whole history (in GitHub Actions, with fetch-depth: 0)"
    return advice if git.is_shallow(folder) else ""


class Changes:
    """Compares a folder as it is now, committed or not, with a commit."""

    def __init__(self, folder: Path, base: str) -> None:
        self._folder = folder
        #: For each file of that commit, the repository that has it, and its blob.
        self._blobs = dict(_blobs(folder, base))
        self._gone = [path for path in self._blobs if not os.path.lexists(folder / path)]
        self._in_gone_files: dict[str, set[_Version]] = {}

    def changed(self, path: str, source: bytes, language: Language, outline: Outline) -> set[int]:
        """The first bytes of a file's changed functions. One that only moved with its file is not among them."""
        blob = hashlib.sha1(b"blob %d\0%s" % (len(source), source), usedforsecurity=False).hexdigest()
        if path in self._blobs and self._blobs[path][1] == blob:
            return set()
        if language.name not in self._in_gone_files:
            sources = (self._earlier(each) for each in self._gone if each.endswith(outline.suffixes))
            self._in_gone_files[language.name] = {_version(each) for old in sources for each in language.functions(old)}
        known = {*map(_version, language.functions(self._earlier(path))), *self._in_gone_files[language.name]}
        return {each.node.start_byte for each in language.functions(source) if _version(each) not in known}

    def _earlier(self, path: str) -> bytes:
        if path not in self._blobs:
            return b""
        repository, blob = self._blobs[path]
        return os.fsencode(git.demand(repository, "cat-file", "blob", blob, problem=f"cannot read the earlier {path}"))


def scope_of(function: Function) -> list[str]:
    """The names of the types and modules around it."""
    holders = [each for each in ancestors(function.node) if each.child_by_field_name("body")]
    return [name for each in holders for field in ("name", "trait", "type") if (name := field_text(each, field))]


def _version(function: Function) -> _Version:
    """Git may change line endings as it checks a file out."""
    return *scope_of(function), function.text.replace("\r\n", "\n").rstrip()


def _blobs(folder: Path, commit: str, prefix: str = "") -> Iterator[tuple[str, tuple[Path, str]]]:
    listing = git.demand(
        folder, "ls-tree", "-r", "-z", commit, problem=f"cannot list the files of {folder} at {commit}"
    )
    for entry in filter(None, listing.split("\0")):
        facts, _, path = entry.partition("\t")
        mode, _, name = facts.split()
        if mode != _SUBMODULE:
            yield prefix + path, (folder, name)
        elif (folder / path / ".git").exists():
            yield from _blobs(folder / path, name, f"{prefix}{path}/")
