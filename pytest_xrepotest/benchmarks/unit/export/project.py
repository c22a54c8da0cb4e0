"""A repository with some tests added: its files, and its suite in a sandbox."""

import re
from collections import ChainMap
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

from pytest_xrepotest.benchmarks.unit.export.candidates import Candidate
from pytest_xrepotest.environments.focal import locate
from pytest_xrepotest.environments.pool import Environments
from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.languages.kit.exporting import free_label
from pytest_xrepotest.protocols import Addition, Files, Focal, Language, Order, Sandbox, SuiteRequest, SuiteRun
from pytest_xrepotest.records import Task
from pytest_xrepotest.store.archives import pack_files

_TREES_KEPT = 4


class Added(NamedTuple):
    """A test, in one of the ways that its language has to add it."""

    candidate: Candidate
    way: int = 0


class Tree(NamedTuple):
    #: The new and the changed files.
    files: dict[str, bytes]
    additions: dict[Added, Addition]


class Trees:
    def __init__(self, language: Language, files: Files, formatted: Callable[[str, bytes], bytes]) -> None:
        self.language, self.files, self._formatted = language, files, formatted
        self._tree = lru_cache(_TREES_KEPT)(self._make)

    def of(self, tests: Sequence[Added]) -> Tree:
        return self._tree(tuple(tests))

    def ways(self, candidate: Candidate, files: Files | None = None) -> Iterable[Addition]:
        task, files = candidate.task, files or self.files
        focal = locate(self.language, task, files.get(task.path_in_repository))
        additions = self.language.exporter.additions if self.language.exporter else self._as_placed
        return additions(files, focal, candidate.verdict.test, candidate.label)

    def _make(self, tests: Sequence[Added]) -> Tree:
        written: dict[str, bytes] = {}
        original: Any = self.files
        additions = {}
        for test in tests:
            *_, additions[test] = islice(self.ways(test.candidate, ChainMap(written, original)), test.way + 1)
            written |= additions[test].files
        finished = {path: self._formatted(path, self._ended_alike(path, new)) for path, new in written.items()}
        return Tree(finished, additions)

    def _ended_alike(self, path: str, new: bytes) -> bytes:
        old = self.files.get(path, b"")
        return re.sub(rb"\r?\n", b"\r\n", new) if 0 < old.count(b"\r\n") == old.count(b"\n") else new

    def _as_placed(self, files: Files, focal: Focal, code: str, label: str) -> Iterator[Addition]:
        def placed(label: str) -> Files:
            if (placement := self.language.placement(files, focal, code, label)) is None:
                raise UsageError(f"the {self.language.title} plugin does not say where a test goes")
            return placement.files

        def is_taken(label: str) -> bool:
            if focal.path in (paths := placed(label)):
                return f"{label}_test".encode() in focal.source
            return paths.keys() != placed(f"{label}_other").keys() and any(path in files for path in paths)

        yield Addition(placed(free_label(label, is_taken)), "")


class ProjectSuite:
    """Each set of files gets a new sandbox, so that no build takes an earlier one's results for its own."""

    def __init__(self, environments: Environments, task: Task, trees: Trees, folder: str, timeout: float) -> None:
        self._environments, self._task, self._trees = environments, task, trees
        self._folder, self._timeout = folder, timeout
        self._opened = ExitStack()
        self._latest: tuple[Files, Sandbox] | None = None

    def run(self, tests: Sequence[Added], order: Order) -> SuiteRun:
        tree, language = self._trees.of(tests), self._trees.language
        assert language.exporter
        options = sorted({each.options for each in tree.additions.values()} - {()})
        request = SuiteRequest(
            self._folder, order, options, [next(iter(each.files)) for each in tree.additions.values()]
        )
        original: Any = self._trees.files
        sandbox = self._sandbox_with(tree.files)
        sandbox.reset()
        return language.exporter.run(sandbox, ChainMap(tree.files, original), self._timeout, request)

    def owns(self, tests: Sequence[Added], test: Added, name: str) -> bool:
        return re.search(self._trees.of(tests).additions[test].tests, name) is not None

    def close(self) -> None:
        self._latest = None
        self._opened.close()

    def _sandbox_with(self, files: Files) -> Sandbox:
        if self._latest is None or self._latest[0] != files:
            self.close()
            sandbox, _ = self._opened.enter_context(self._environments.whole(self._trees.language, self._task))
            if files:
                sandbox.unpack(pack_files(files), sandbox.paths.repo)
            self._latest = files, sandbox
        return self._latest[1]
