"""Finds a repository's functions, and makes task records of those that pass the filters."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, timezone
from pathlib import Path

from tree_sitter import Node

from pytest_xrepotest.curation.changes import Changes, scope_of
from pytest_xrepotest.curation.filters import Filters
from pytest_xrepotest.curation.licences import licence_of
from pytest_xrepotest.curation.sources import Source
from pytest_xrepotest.environments.origins import Setup
from pytest_xrepotest.environments.privacy import private_files
from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.languages.kit.roles import role_of
from pytest_xrepotest.languages.kit.syntax import ancestors
from pytest_xrepotest.protocols import Function, Language, Outline
from pytest_xrepotest.store import git
from pytest_xrepotest.store.archives import walk_folder
from pytest_xrepotest.store.digests import digest
from pytest_xrepotest.store.jsonl import Record
from pytest_xrepotest.tasks.files import FORMAT_VERSION, function_record

#: Each record holds its whole file, so a larger one would fill the task file with copies.
_MOST_FILE_BYTES = 2_000_000
#: A spreadsheet and JavaScript both keep this many digits exact.
_ID_DIGITS = 15
_NAMES_SHOWN = 5


@dataclass
class Counts:
    """What a crawl found in one repository and one language."""

    kept: int = 0
    #: Of the unchanged functions, those that the other filters would keep.
    passed_over: int = 0
    dropped: Counter[str] = field(default_factory=Counter)
    #: Files that were read only in part or not at all, with the reason.
    troubled: dict[str, str] = field(default_factory=dict)

    @property
    def found(self) -> int:
        return self.kept + self.dropped.total()


class Crawl:
    def __init__(
        self, source: Source, languages: Sequence[Language], filters: Filters, setup: Setup | None = None
    ) -> None:
        if filters.since and not source.commit:
            raise UsageError(f"--since reads git's history, and {source.folder} has none")
        self._source = source
        self._setup = setup
        self._filters = filters
        self._outlines = [(language, language.outline) for language in languages if language.outline]
        self._is_shallow = bool(source.commit) and git.is_shallow(source.folder)
        self._changes = Changes(source.folder, source.base) if source.base else None
        self._origin = {
            "path": str(source.folder) if source.is_local else None,
            "url": source.url,
            "commit": source.commit,
            "licence": licence_of(source.folder / source.subfolder, source.folder),
            **({"subfolder": source.subfolder} if source.subfolder else {}),
            **({"setup": setup.model_dump(mode="json")} if setup else {}),
        }
        self.counts: dict[str, Counts] = {}

    def files(self) -> list[tuple[str, Language, Outline]]:
        """The files of a known language that are not private."""
        folder = self._source.folder
        ignored = set(map(folder.joinpath, private_files(folder, self._setup)))
        paths = (each for each in walk_folder(folder / self._source.subfolder, ignored) if not each.is_symlink())
        return [
            (path.relative_to(folder).as_posix(), language, outline)
            for path in paths
            for language, outline in self._outlines
            if path.name.endswith(outline.suffixes) and path.is_file()
        ]

    def records(
        self, path: str, language: Language, outline: Outline, on_drop: Callable[[Record], object]
    ) -> Iterator[Record]:
        counts = self.counts.setdefault(language.name, Counts())
        try:
            source = _read(self._source.folder / path, path)
        except (OSError, ValueError) as error:
            counts.troubled[path] = getattr(error, "strerror", None) or str(error)
            return
        role, functions = role_of(path, outline, self._source.subfolder, source), language.functions(source)
        root = [*ancestors(functions[0].node)][-1] if functions else language.parse(source)
        if role != "test" and (trouble := _trouble(language.parse(source), functions)):
            counts.troubled[path] = trouble
        tests, content, dates = list(outline.inline_tests(root)), source.decode(errors="replace"), None
        edited = self._changes.changed(path, source, language, outline) if self._changes else None
        twins: Counter[str] = Counter()
        outer_end = 0
        for function in functions:
            nested, outer_end = function.node.start_byte < outer_end, max(outer_end, function.node.end_byte)
            identity = _identity(self._source.name, path, function)
            twins[identity] += 1
            changed = None
            fault = self._filters.fault(outline, function, role, tests, nested)
            if edited is not None and function.node.start_byte not in edited:
                counts.passed_over += fault is None
                fault = "unchanged"
            elif fault is None:
                dates = dates or self._dates(path)
                fault = self._filters.fault_of_date(changed := dates(function))
            if fault:
                counts.dropped[fault] += 1
                place = {"file_path": f"{self._source.name}/{path}", "line": function.start_line}
                on_drop({**place, "function_name": function.name, "reason": fault})
                continue
            counts.kept += 1
            task_id = int(digest(identity, twins[identity]), 16) % 10**_ID_DIGITS
            origin = {**self._origin, "last_changed": changed and changed.isoformat()}
            record = function_record(f"{self._source.name}/{path}", content, language, function)
            yield {"task_id": task_id, **record, "format_version": FORMAT_VERSION, "origin": origin}

    def _dates(self, path: str) -> Callable[[Function], date | None]:
        if not self._source.commit:
            return lambda _: None
        times: Mapping[int, float] | None = git.line_times(self._source.folder, path, shallow=self._is_shallow)

        def last_change(function: Function) -> date | None:
            lines = range(function.start_line, function.end_line + 1)
            # A file that git does not track yet is as new as can be.
            latest = (
                time.time() if times is None else max((times[each] for each in lines if each in times), default=None)
            )
            return None if latest is None else datetime.fromtimestamp(latest, timezone.utc).date()

        return last_change


def _read(file: Path, path: str) -> bytes:
    if not path.isprintable() or "\\" in path:
        raise ValueError("its name cannot stand in a task file")
    if file.stat().st_size > _MOST_FILE_BYTES:
        raise ValueError(f"is over {_MOST_FILE_BYTES // 10**6} MB")
    source = file.read_bytes()
    if b"\0" in source:
        raise ValueError("is not text in UTF-8")
    return source


def _trouble(root: Node, functions: Sequence[Function]) -> str | None:
    if not root.has_error:
        return None
    names = list(dict.fromkeys(function.name for function in functions if function.name and not function.is_sound))
    shown = ", ".join(names[:_NAMES_SHOWN]) + (" and more" if names[_NAMES_SHOWN:] else "")
    return "has syntax errors, or syntax that the grammar lacks" + (f", in {shown}" if names else "")


def _identity(repository: str, path: str, function: Function) -> str:
    """It leaves out the lines and the body, so only renaming, moving or a new signature changes a task's id."""
    return digest(repository, path, scope_of(function), "".join(function.signature.split()))
