"""Runs the same tests before and after the fix."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import NamedTuple

from pytest_xrepotest.benchmarks.reproduce.versions import Pair
from pytest_xrepotest.environments.files import add_drivers, change_repository
from pytest_xrepotest.environments.own_tests import Command, run_own_tests
from pytest_xrepotest.environments.pool import Environments
from pytest_xrepotest.protocols import FileRequest, Files, Language, Sandbox, SuiteRun
from pytest_xrepotest.records import Task

NO_RUN = SuiteRun({}, 0, "", hits={})


class Runs(NamedTuple):
    before: SuiteRun
    after: SuiteRun


class Side:
    """One version's sandbox, which is opened for its first run."""

    def __init__(self, context: "RunContext", opened: ExitStack) -> None:
        self._context, self._opened = context, opened
        self._sandbox: Sandbox | None = None
        self._tree = context.base

    def run(self, tree: Files, request: FileRequest, timeout: float) -> SuiteRun:
        context, language = self._context, self._context.language
        files = [path for path in request.files if path in tree]
        if request.files and not files:
            return NO_RUN
        if self._sandbox is None:
            self._sandbox = self._opened.enter_context(context.environments.bare(language, context.task))
            add_drivers(self._sandbox, language)
        change_repository(self._sandbox, self._tree, tree)
        self._tree = tree
        if language.file_runner and not context.command:
            request = replace(request, files=files, counted=[path for path in request.counted if path in tree])
            run = language.file_runner.run(self._sandbox, tree, timeout, request)
        else:
            run = run_own_tests(self._sandbox, language, tree, tree, context.command, timeout)
        self._sandbox.reset()
        return run


class Sides(NamedTuple):
    """Both get the same series of runs, so that a test cannot tell them apart by what earlier runs left."""

    before: Side
    after: Side
    timeout: float

    def run(self, pair: Pair, counted: Sequence[str] = ()) -> Runs:
        request = FileRequest(pair.chosen, counted)
        return Runs(
            self.before.run(pair.before, request, self.timeout), self.after.run(pair.after, request, self.timeout)
        )


class RunContext(NamedTuple):
    """What a task's runs need."""

    environments: Environments
    language: Language
    task: Task
    base: Files
    command: Command | None
    timeout: float

    @property
    def counts_lines(self) -> bool:
        return self.language.file_runner is not None and self.command is None

    @contextmanager
    def sides(self) -> Iterator[Sides]:
        with ExitStack() as opened:
            yield Sides(Side(self, opened), Side(self, opened), self.timeout)
