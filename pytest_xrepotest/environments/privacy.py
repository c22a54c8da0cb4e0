"""The files of a user's folder that go to no sandbox, index or prompt."""

import fnmatch
import re
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath

from pytest_xrepotest.environments.origins import SETUP_FILE, Setup, own_setup
from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.records import Task
from pytest_xrepotest.store import git
from pytest_xrepotest.store.archives import walk_folder
from pytest_xrepotest.store.folders import user_cache

_FETCHED = ("checkouts", "snapshots", "libraries", "releases", "tools")
_DEPENDENCY_FOLDERS = ("vendor", "node_modules")
_SECRET_NAME = re.compile(
    r"\.env(rc|[._-].*)?|.*\.env|[._]netrc|\.(npmrc|pypirc|pgpass|my\.cnf|htpasswd|git-credentials|dockercfg)"
    r"|\.(ssh|aws|azure|gnupg|kube|docker|bundle)|id_(rsa|dsa|ecdsa|ed25519)|.*\.(p12|pfx|jks|keystore|tfstate|tfvars)"
    r"|\.?(secrets?|credentials)(\.(json|ya?ml|toml|ini|txt))?|auth\.json|master\.key"
    r"|(client_secret|service.account).*\.json|local_settings\.py|settings_local\.py|local\.settings\.json",
    re.IGNORECASE,
)
#: Templates, and the made-up secrets of a project's tests.
_MADE_UP = re.compile(r"[._-](example|sample|template|dist)$|(^|/)(fixtures?|test[-_]?data)/", re.IGNORECASE)
_IN_TESTS = re.compile(r"(^|/)(tests?|specs?)/", re.IGNORECASE)
_KEY_SUFFIXES = (".pem", ".key")
_NAMES_SHOWN = 3


def private_files(folder: Path, setup: Setup | None = None) -> set[str]:
    """What git ignores or, outside git, the usual secret files. Whole folders too, all relative to `folder`."""
    folder = folder.resolve()
    # What we fetched ourselves holds only what its authors published.
    if any(folder.is_relative_to(user_cache().resolve() / each) for each in _FETCHED):
        return set()
    config = folder / SETUP_FILE
    setup = setup or own_setup({SETUP_FILE: config.read_bytes()} if config.is_file() else {}, folder.name)
    kept = [SETUP_FILE, *(each.strip().removeprefix("./").strip("/") for each in setup.keep_ignored)]
    found = _ignored(folder, folder) if _is_in_git(folder) else _secrets(folder, walk_folder(folder))
    return set(_without(kept, folder, found))


def check_shareable(task: Task, private: set[str]) -> None:
    path = PurePosixPath(task.path_in_repository)
    if private.intersection(map(str, (path, *path.parents))):
        raise UsageError(f"task {task.task_id} is in {task.file_path}, which is private{hint([str(path)], '')}")


def hint(private: Iterable[str], log: str) -> str:
    """A sentence to add to the message of a failed build. It lists first the files that the log seems to name."""
    names = sorted(private, key=lambda path: (PurePosixPath(path).name.lstrip(".").split(".")[0] not in log, path))
    if not names:
        return ""
    shown = ", ".join(names[:_NAMES_SHOWN]) + (" and more" if len(names) > _NAMES_SHOWN else "")
    remedy = f"name any that is needed in `keep_ignored` in {SETUP_FILE}"
    return f". What git ignores, or looks like a secret, was left out ({shown}); {remedy}."


def _is_in_git(folder: Path) -> bool:
    """False for a folder that merely lies inside another project, whose ignore rules were not written for it."""
    if shutil.which("git"):
        return git.is_work_tree(folder)
    if (folder / ".git").exists():
        raise UsageError(f"the `git` command is needed to leave out what git ignores in {folder}; install it")
    return False


def _ignored(top: Path, folder: Path) -> Iterator[str]:
    ignored = {folder / each for each in git.ignored_in(folder)}
    for path in ignored:
        if not set(path.relative_to(folder).parts) & set(_DEPENDENCY_FOLDERS):
            yield path.relative_to(top).as_posix()
        else:
            # Deeper down are the files of the libraries, which are public.
            yield from _secrets(top, [path, *(path.iterdir() if path.is_dir() else ())])
    # A submodule, or a clone inside the folder, has rules of its own.
    for path in walk_folder(folder, ignored):
        if path.is_dir() and not path.is_symlink() and (path / ".git").exists():
            yield from _ignored(top, path) if git.is_work_tree(path) else _secrets(top, walk_folder(path))
            ignored.update(path.iterdir())


def _secrets(top: Path, paths: Iterable[Path]) -> Iterator[str]:
    for path in paths:
        name = path.relative_to(top).as_posix()
        if _MADE_UP.search(name) or (path.is_dir() and not path.name.startswith(".")):
            continue
        is_key = path.suffix in _KEY_SUFFIXES and path.is_file() and not _IN_TESTS.search(name)
        if _SECRET_NAME.fullmatch(path.name) or (is_key and b"PRIVATE KEY" in path.read_bytes()):
            yield name


def _without(kept: list[str], folder: Path, private: Iterable[str]) -> Iterator[str]:
    for name in private:
        path = PurePosixPath(name)
        if any(fnmatch.fnmatchcase(str(each), pattern) for each in (path, *path.parents[:-1]) for pattern in kept):
            continue
        holds_one = any(_may_hold(path, PurePosixPath(pattern)) for pattern in kept)
        if holds_one and (folder / name).is_dir() and not (folder / name).is_symlink():
            yield from _without(kept, folder, (f"{name}/{each.name}" for each in (folder / name).iterdir()))
        else:
            yield name


def _may_hold(folder: PurePosixPath, pattern: PurePosixPath) -> bool:
    return all(map(fnmatch.fnmatchcase, folder.parts, pattern.parts)) and len(pattern.parts) > len(folder.parts)
