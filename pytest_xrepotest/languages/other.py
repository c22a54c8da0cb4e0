"""Stands for every language that we have no plugin for, in tasks that bring their own image and commands."""

from collections.abc import Iterable

from tree_sitter import Node

from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.protocols import Edit, Focal, Function, Language, Runner, Sandbox
from pytest_xrepotest.records import Task
from pytest_xrepotest.store.folders import shipped

_NO_UNIT_TESTS = "the language `other` is only for the benchmarks suite and patch"


class Other(Language):
    name = "other"
    title = "another language"
    fence_tags = ("text",)
    framework = "any framework"
    recipe = shipped("images") / "python"
    programs = ("sh",)
    version_command = "uname -m"

    def parse(self, source: bytes) -> Node:
        raise UsageError(_NO_UNIT_TESTS)

    def functions(self, source: bytes) -> list[Function]:
        raise UsageError(_NO_UNIT_TESTS)

    def rules(self, task: Task) -> str:
        raise UsageError(_NO_UNIT_TESTS)

    def opens_code(self, line: str) -> bool:
        return False

    def defines_tests(self, block: str) -> bool:
        return False

    def is_helper(self, block: str) -> bool:
        return False

    def calls_by_name(self, code: str, name: str) -> bool:
        return False

    def edits(self, focal: Focal) -> Iterable[Edit]:
        return ()

    def runner(self, sandbox: Sandbox) -> Runner:
        raise UsageError(_NO_UNIT_TESTS)
