"""What the `git` command knows: checkouts of a revision, the files that a folder tracks, and when lines changed."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock

from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.store.digests import digest
from pytest_xrepotest.store.files import storage_faults
from pytest_xrepotest.store.folders import user_cache

_URL = re.compile(r"(https?|ssh|git|file)://\S.*|\w[\w.-]*@\w[\w.-]*:\S+")
_USER_INFO = re.compile(r"(?<=://)[^/@\s]+@")
_COMMIT = re.compile(r"[0-9a-f]{40,64}")
#: In a container, a mounted checkout often has another owner. Listing its files runs none of its code.
_ANY_OWNER = ("-c", "safe.directory=*")
_BLAMED = re.compile(r"([0-9a-f]{40,64}) \d+ (\d+) (\d+)")


def is_url(text: str) -> bool:
    return _URL.fullmatch(text) is not None


def without_credentials(text: str) -> str:
    """An SSH user is no secret, and is needed."""
    return (
        text if text.startswith("ssh://") and not re.match(r"ssh://[^/@]*:[^/@]*@", text) else _USER_INFO.sub("", text)
    )


def folder_name(place: str) -> str:
    """For the repository at a URL or a path."""
    last = re.split(r"[/:\\]", place.rstrip("/\\").removesuffix(".git").rstrip("/"))[-1]
    return re.sub(r"[^\w.-]+", "-", last, flags=re.ASCII).strip(".-")[:80] or "repository"


def checkout(url: str, revision: str | None) -> tuple[Path, str]:
    """A folder in the user's cache that holds the revision with its history, and the revision's commit."""
    return _cached("checkouts", url, revision, _fetch, _lay_out)


def snapshot(place: str | Path, revision: str) -> tuple[Path, str]:
    """As `checkout`, from a partial clone of a URL or a folder. The files come with no history at all."""
    if isinstance(place, Path) and not place.is_dir():
        raise UsageError(f"{without_credentials(str(place))!r} is neither a git URL nor a folder")
    url = place.resolve().as_uri() if isinstance(place, Path) else place
    return _cached("snapshots", url, revision, _fetch_without_files, _lay_out_files)


def located(place: str | os.PathLike[str], beside: Path) -> str | Path:
    """A URL as it is, and anything else as a path."""
    if isinstance(place, str) and is_url(place):
        return place
    return beside / os.path.expanduser(place)  # noqa: PTH111 (Path's version raises for an unknown user)


def _cached(
    kind: str,
    url: str,
    revision: str | None,
    fetch: Callable[[Path, str, str], str],
    lay_out: Callable[[Path, str, str, Path], Path],
) -> tuple[Path, str]:
    public = without_credentials(url)
    # A revision is also one side of a refspec.
    if not is_url(url) or "\0" in url or re.search(r"^-|[:*\0]", revision or ""):
        raise UsageError(f"{public!r} at {revision!r} is no git URL and revision")
    home = user_cache().absolute() / kind / digest(public)[:16]
    if revision and _COMMIT.fullmatch(revision) and (home / revision).is_dir():
        return home / revision, revision
    with storage_faults(home):
        home.mkdir(parents=True, exist_ok=True)
        with FileLock(home / "lock"):
            commit = fetch(home / "history", url, revision or "HEAD")
            if not (home / commit).is_dir():
                with tempfile.TemporaryDirectory(dir=home) as scratch:
                    lay_out(home / "history", commit, url, Path(scratch, "tree")).rename(home / commit)
    return home / commit, commit


def head_of(folder: Path) -> str | None:
    """None for a folder that git does not track."""
    tracked = shutil.which("git") and ask(folder, "ls-files", "--", ".")
    return ask(folder, "rev-parse", "--verify", "--quiet", "HEAD").strip() or None if tracked else None


def remote_of(folder: Path) -> str | None:
    """Only for the top of a checkout, which is what a clone gives."""
    url = ask(folder, "remote", "get-url", "origin").strip()
    return without_credentials(url) if is_url(url) and not ask(folder, "rev-parse", "--show-prefix").strip() else None


def is_work_tree(folder: Path) -> bool:
    """It is the top of one, or git tracks files in it."""
    done = run(folder, (*_ANY_OWNER, "rev-parse", "--show-prefix"))
    if done.returncode and (folder / ".git").exists() and b"not a git repository" not in done.stderr:
        demand(folder, *_ANY_OWNER, "rev-parse", problem=f"cannot ask git what it ignores in {folder}")
    return not done.returncode and (not done.stdout.strip() or bool(ask(folder, *_ANY_OWNER, "ls-files", "--", ".")))


def ignored_in(folder: Path) -> list[str]:
    """Files, and folders with a slash at their end. A failure is an error, or it would pass for "nothing"."""
    listing = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    said = demand(folder, *_ANY_OWNER, *listing, problem=f"cannot ask git what it ignores in {folder}")
    return [each for each in said.split("\0") if each not in ("", "./")]


def is_shallow(folder: Path) -> bool:
    return ask(folder, "rev-parse", "--is-shallow-repository").strip() == "true"


def line_times(folder: Path, path: str, *, shallow: bool) -> dict[int, int] | None:
    """When each line was written, in seconds. Lines older than a shallow history are left out. None if untracked."""
    blamed = ask(folder, "blame", "--incremental", "-w", *(() if shallow else ("--root",)), "--", path)
    times: dict[str, int] = {}
    commit, runs = "", []
    for line in blamed.split("\n"):
        if found := _BLAMED.fullmatch(line):
            commit = found[1]
            runs.append((commit, range(int(found[2]), int(found[2]) + int(found[3]))))
        elif line.startswith("author-time "):
            times[commit] = int(line.split()[1])
        elif line == "boundary":
            del times[commit]
    return {line: times[commit] for commit, lines in runs if commit in times for line in lines} if runs else None


def _fetch(history: Path, url: str, revision: str, *, partial: bool = False) -> str:
    """The URL is given on each call, so that a credential in it is never stored."""
    public = without_credentials(url)
    demand(history.parent, "init", "--quiet", "--bare", history.name, problem="cannot make a git repository")
    remote = _promisor(url) if partial else ()
    source = ("--filter=blob:none", "--", "origin") if partial else ("--", url)
    fetch = (*remote, "fetch", "--quiet", "--force", "--prune", "--no-write-fetch-head", *source)
    everything = ("+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")
    default = ["+HEAD:refs/default"] if revision == "HEAD" else []
    demand(history, *fetch, *everything, *default, problem=f"cannot fetch {public}")
    name = "refs/default" if default else revision
    if not (commit := _commit_of(history, name)):
        # A pull request's head, or a commit that no branch holds.
        demand(history, *fetch, f"+{revision}:refs/wanted", problem=f"{public} has no revision {revision!r}")
        if not (commit := _commit_of(history, "refs/wanted")):
            raise UsageError(f"{revision!r} of {public} is no commit")
    demand(history, "update-ref", f"refs/kept/{commit}", commit, problem=f"cannot keep {commit}")
    return commit


def _fetch_without_files(history: Path, url: str, revision: str) -> str:
    """A commit never changes, so one that an earlier fetch brought needs no other, by its full name or a short one."""
    known = _commit_of(history, revision) if re.fullmatch(r"[0-9a-f]{7,64}", revision) and history.is_dir() else ""
    return known if known.startswith(revision) else _fetch(history, url, revision, partial=True)


def _commit_of(history: Path, revision: str) -> str:
    # In a partial clone, git would try to fetch what it lacks.
    offline = ("-c", "protocol.allow=never", "--git-dir=.")
    return ask(history, *offline, "rev-parse", "--verify", "--quiet", f"{revision}^{{commit}}").strip()


def _promisor(url: str) -> tuple[str, ...]:
    settings = (f"url={url}", "promisor=true", "partialCloneFilter=blob:none")
    return tuple(word for each in settings for word in ("-c", f"remote.origin.{each}"))


def _lay_out(history: Path, commit: str, url: str, tree: Path) -> Path:
    problem = f"cannot check out {commit} of {without_credentials(url)}"
    demand(history, "clone", "--quiet", "--shared", "--no-checkout", ".", str(tree), problem=problem)
    demand(tree, "-c", "core.autocrlf=false", "checkout", "--quiet", "--detach", commit, problem=problem)
    demand(tree, "remote", "set-url", "origin", without_credentials(url), problem=problem)
    # A submodule that cannot be had mostly holds test data. If it holds code, the build says so.
    ask(tree, "submodule", "update", "--init", "--recursive", "--quiet")
    return tree


def _lay_out_files(history: Path, commit: str, url: str, tree: Path) -> Path:
    """A work tree shares the clone's objects, so a file that two commits have is fetched once."""
    plain = ("-c", "core.autocrlf=false", "-c", f"core.hooksPath={os.devnull}")
    add = ("worktree", "add", "--quiet", "--detach", str(tree), commit)
    demand(history, *plain, *_promisor(url), *add, problem=f"cannot check out {commit} of {without_credentials(url)}")
    if (tree / ".gitmodules").is_file():
        # Relative URLs start from the origin's, which must not become the submodules' own.
        ask(tree, "-c", f"remote.origin.url={without_credentials(url)}", "submodule", "init", "--quiet")
        ask(tree, *plain, "submodule", "update", "--init", "--recursive", "--quiet")
    for link in list(tree.rglob(".git")):
        link.unlink()
    ask(history, "worktree", "prune")
    return tree


def ask(folder: Path, *arguments: str) -> str:
    """Empty if git fails."""
    done = run(folder, arguments)
    return "" if done.returncode else os.fsdecode(done.stdout)


def demand(folder: Path, *arguments: str, problem: str) -> str:
    if (done := run(folder, arguments)).returncode:
        raise UsageError(f"{problem}: {_USER_INFO.sub('', ' '.join(done.stderr.decode(errors='replace').split()))}")
    return os.fsdecode(done.stdout)


def run(
    folder: Path, arguments: tuple[str, ...], *, given: bytes = b"", isolated: bool = False
) -> subprocess.CompletedProcess[bytes]:
    """An `isolated` call is for a bare repository of our own, and knows nothing of the user's settings."""
    # Inside a git hook, these would point every call at the hook's repository.
    inherited = {name: value for name, value in os.environ.items() if name not in ("GIT_DIR", "GIT_INDEX_FILE")}
    if isolated:
        inherited = {name: value for name, value in inherited.items() if not name.startswith("GIT_")}
        inherited |= {"GIT_DIR": ".", "GIT_CONFIG_NOSYSTEM": "1", "HOME": os.devnull, "XDG_CONFIG_HOME": os.devnull}
    variables = {**inherited, "GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0", "LC_ALL": "C"}
    command = ["git", "-C", str(folder), "-c", "core.fsmonitor=false", *arguments]
    try:
        return subprocess.run(command, input=given, capture_output=True, env=variables, check=False)
    except FileNotFoundError as error:
        raise UsageError("a repository at a URL, like any diff, needs the `git` command; install it") from error
