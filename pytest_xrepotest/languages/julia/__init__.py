"""Julia, with the standard library's Test."""

from collections.abc import Iterable
from pathlib import Path

from tree_sitter import Node

from pytest_xrepotest.languages.julia import answers, operators, syntax
from pytest_xrepotest.languages.julia.runner import JuliaRunner
from pytest_xrepotest.protocols import Edit, Focal, Function, Language, Runner, Sandbox
from pytest_xrepotest.records import Task
from pytest_xrepotest.store.folders import shipped

_HOME = Path(__file__).parent


class Julia(Language):
    name = "julia"
    title = "Julia"
    fence_tags = ("julia", "jl")
    framework = "the standard library's Test"
    recipe = shipped("images") / "julia"
    drivers = _HOME / "drivers"
    programs = ("julia",)
    version_command = "julia --version"
    homes_command = "julia --startup-file=no --compile=min -e 'println(dirname(Sys.BINDIR))'"

    def parse(self, source: bytes) -> Node:
        return syntax.parse(source)

    def functions(self, source: bytes) -> list[Function]:
        return list(syntax.functions_in(syntax.parse(source)))

    def function_at(self, source: bytes, start: int) -> Function | None:
        return syntax.function_at(syntax.parse(source), start)

    def rules(self, task: Task) -> str:
        folders = task.file_path.split("/")[:-1]
        project = folders[max(folders.index("src") - 1, 0)] if "src" in folders else task.repository
        return (_HOME / "rules.md").read_text(encoding="utf-8").format(project=project).strip()

    def opens_code(self, line: str) -> bool:
        return answers.opens_code(line)

    def defines_tests(self, block: str) -> bool:
        return answers.defines_tests(block)

    def is_helper(self, block: str) -> bool:
        return answers.is_helper(block)

    def calls_by_name(self, code: str, name: str) -> bool:
        return answers.calls_by_name(code, name)

    def edits(self, focal: Focal) -> Iterable[Edit]:
        return operators.edits(focal)

    def runner(self, sandbox: Sandbox) -> Runner:
        return JuliaRunner(sandbox)


def language() -> Language:
    return Julia()
