"""Rust: Cargo's view of a package, rustc, libtest and LLVM's source-based coverage."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from tree_sitter import Node

from pytest_xrepotest.languages.rust import answers, operators, syntax
from pytest_xrepotest.languages.rust.runner import RustRunner
from pytest_xrepotest.protocols import Edit, Focal, Function, Language, Runner, Sandbox
from pytest_xrepotest.records import Task
from pytest_xrepotest.store.folders import shipped

_HERE = Path(__file__).parent


class Rust(Language):
    name = "rust"
    title = "Rust"
    fence_tags = ("rust", "rs")
    framework = "the built-in test harness"
    recipe = shipped("images") / "rust"
    drivers = _HERE / "drivers"
    programs = ("cargo", "rustc", "cc", "awk", "timeout")
    version_command = "rustc --version --verbose && cargo --version"
    homes_command = "rustc --print sysroot"
    mutation_tools = ("cargo-mutants",)

    def parse(self, source: bytes) -> Node:
        return syntax.parse(source)

    def functions(self, source: bytes) -> list[Function]:
        return syntax.functions(source)

    def function_at(self, source: bytes, start: int) -> Function | None:
        return syntax.function_at(source, start)

    def rules(self, task: Task) -> str:
        return (_HERE / "rules.md").read_text(encoding="utf-8")

    def without_tests(self, source: str) -> str:
        return syntax.without_tests(source)

    def opens_code(self, line: str) -> bool:
        return answers.opens_code(line)

    def defines_tests(self, block: str) -> bool:
        return answers.defines_tests(block)

    def is_helper(self, block: str) -> bool:
        return answers.is_helper(block)

    def join(self, blocks: Sequence[str]) -> str:
        return answers.join(blocks)

    def calls_by_name(self, code: str, name: str) -> bool:
        return answers.calls_by_name(code, name)

    def edits(self, focal: Focal) -> Iterable[Edit]:
        return operators.edits(focal)

    def runner(self, sandbox: Sandbox) -> Runner:
        return RustRunner(sandbox)


def language() -> Language:
    return Rust()
