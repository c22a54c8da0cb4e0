"""Passing tests, put where a team would keep them. The repositories themselves are only read."""

import difflib
import re
from collections import ChainMap
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from pytest_xrepotest.environments.focal import locate
from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.protocols import Files
from pytest_xrepotest.records import Task
from pytest_xrepotest.tasks.selection import Selection


@dataclass(frozen=True)
class Change:
    repository: str
    path: str
    #: None for a new file.
    old: bytes | None
    new: bytes


def changes(selection: Selection, tests: list[tuple[Task, str]]) -> Iterator[Change]:
    """Of one repository's tasks. No file of the repository's own is replaced, though one may be added to."""
    first = tests[0][0]
    with selection.files(first) as files:
        original: Any = files
        written: dict[str, bytes] = {}
        labels: set[str] = set()
        for task, code in tests:
            written |= _placed(selection, ChainMap(written, original), task, code, labels)
        yield from (Change(first.repository, path, original.get(path), new) for path, new in sorted(written.items()))


def patch_of(change: Change, path: str) -> bytes:
    """As `git apply` takes it."""
    old, new = (re.findall(rb"[^\n]*\n|[^\n]+", each or b"") for each in (change.old, change.new))
    before, after = (b'"%s/%s"' % (side, re.sub(rb'["\\]', rb"\\\g<0>", path.encode())) for side in (b"a", b"b"))
    if re.fullmatch(r"[\w./+-]+", path, re.ASCII):
        before, after = before[1:-1], after[1:-1]
    lines = difflib.diff_bytes(difflib.unified_diff, old, new, b"/dev/null" if change.old is None else before, after)
    body = b"".join(line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n" for line in lines)
    mode = b"new file mode 100644\n" if change.old is None else b""
    return b"diff --git %s %s\n%s%s" % (before, after, mode, body)


def _placed(selection: Selection, files: Files, task: Task, code: str, labels: set[str]) -> Mapping[str, bytes]:
    language = selection.registry.language(task.language)
    focal = locate(language, task, files.get(task.path_in_repository))
    owner = task.metadata.get("class_name") or task.file_path.rpartition("/")[2].partition(".")[0]
    words = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|(?<=\w)\d+", f"{owner} {task.function_name}")
    stem = "_".join(words).lower().lstrip("0123456789_") or "generated"
    for label in (stem if number == 1 else f"{stem}_{number}" for number in range(1, len(files) + len(labels) + 2)):
        placed = language.placement(files, focal, code, label)
        if placed is None:
            raise UsageError(f"the {language.title} plugin does not say where a test goes")
        is_free = all(path not in files or path == focal.path for path in placed.files)
        if (
            is_free
            and label not in labels
            and (focal.path not in placed.files or f"{label}_test".encode() not in focal.source)
        ):
            labels.add(label)
            return placed.files
    raise UsageError(f"no name is free for the test of {task.function_name}")
