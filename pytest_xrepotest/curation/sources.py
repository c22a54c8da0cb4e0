"""The repositories that a user names: folders, git URLs, and files that list them."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from pytest_xrepotest.curation.changes import commit_named, merge_base
from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.store import git
from pytest_xrepotest.store.depth_limit import parse_json
from pytest_xrepotest.store.text import read_text

# The `@` of a user's name comes before the path starts.
URL_AND_REVISION = re.compile(r"(\w+://[^/]*/[^@]*|\w[\w.-]*@[\w.-]+:[^@]*)(?:@(.+))?")


@dataclass(frozen=True)
class Source:
    name: str
    folder: Path
    subfolder: str
    #: Whether `folder` is the user's own, rather than our checkout.
    is_local: bool
    url: str | None
    commit: str | None
    #: If set, only the functions that differ from this commit are wanted.
    base: str | None = None


def open_sources(
    given: Sequence[str], revision: str | None, subfolder: str, changed_from: str | None = None
) -> list[Source]:
    """`revision` and `subfolder` hold for those that name none of their own."""
    sources: dict[str, Source] = {}
    for place, text, base in listed(given):
        try:
            source = _open(text, base, revision, subfolder, changed_from)
        except UsageError as error:
            raise UsageError(f"{place}{error}") from error
        sources.setdefault(f"{source.folder}#{source.subfolder}", source)
    return list(_named_apart(list(sources.values())))


def listed(given: Sequence[str]) -> list[tuple[str, str, Path]]:
    """Each source with its place in a list, and the folder that it is relative to."""
    if found := [each for argument in given for each in _expanded(argument)]:
        return found
    raise UsageError(f"{', '.join(given)} lists no repository")


def _expanded(argument: str) -> Iterator[tuple[str, str, Path]]:
    path = Path(os.path.expanduser(argument))  # noqa: PTH111 (Path's version raises for an unknown user)
    if git.is_url(argument) or not path.is_file():
        yield "", argument, Path.cwd()
        return
    text = read_text(path, "list of repositories").replace("\x1a", "")
    try:
        lines = parse_json(text) if text.lstrip().startswith("[") else text.split("\n")
    except ValueError as error:
        raise UsageError(f"{path}: not valid JSON: {error}") from error
    for number, line in enumerate(lines, 1):
        entry = re.sub(r"(^|\s)#(\s.*|$)|^\s*#.*", "", str(line)).strip().strip("\"'")
        if entry:
            yield f"{path}:{number}: ", entry, path.absolute().parent


def _open(text: str, base: Path, revision: str | None, subfolder: str, changed_from: str | None) -> Source:
    location, marked, own_subfolder = text.rpartition("#")
    if not marked or folder_at(text, base):
        location, own_subfolder = text, subfolder
    if found := git.is_url(location) and URL_AND_REVISION.fullmatch(location):
        folder, commit = git.checkout(found[1], found[2] or revision)
        url = git.without_credentials(found[1])
        name = re.split("[/:]", url.rstrip("/").removesuffix("/.git"))[-1].removesuffix(".git")
        source = Source(name, folder, "", False, url, commit)
        changed_from = changed_from and git.checkout(found[1], changed_from)[1]
    elif local := folder_at(location, base):
        head = git.head_of(local)
        source = Source(local.name, local, "", True, git.remote_of(local) if head else None, head)
        if revision:
            folder, commit = git.checkout(local.as_uri(), revision)
            source = Source(local.name, folder, "", False, local.as_uri(), commit)
            changed_from = changed_from and git.checkout(local.as_uri(), commit_named(local, changed_from))[1]
    else:
        raise UsageError(f"{git.without_credentials(location)} is no folder, git URL or file that lists them")
    if changed_from is not None:
        source = replace(source, base=merge_base(source.folder, changed_from))
    inside = PurePosixPath(own_subfolder.replace("\\", "/").strip("/"))
    if ".." in inside.parts or not (source.folder / inside).is_dir():
        raise UsageError(f"{source.name} has no subfolder {own_subfolder}")
    return replace(source, name=re.sub(r"[\x00-\x1f:\\]", "_", source.name.strip()), subfolder="/".join(inside.parts))


def folder_at(text: str, base: Path) -> Path | None:
    spellings = (base / os.path.expanduser(each) for each in (text, text.replace("\\", "/")))  # noqa: PTH111
    return next((each.resolve() for each in spellings if os.path.isdir(each)), None)  # noqa: PTH112 (never raises)


def _named_apart(sources: list[Source]) -> Iterator[Source]:
    """A task's path begins with its repository's name, so two repositories cannot share one."""
    owners: dict[str, Path] = {}
    for source in sources:
        above = re.split("[/:]", source.url or source.folder.as_posix())[-2]
        names = (source.name, f"{above}-{source.name}", *(f"{source.name}-{at + 2}" for at in range(len(sources))))
        yield replace(
            source, name=next(each for each in names if owners.setdefault(each.lower(), source.folder) == source.folder)
        )
