"""Go, tested with the standard `testing` package."""

from collections.abc import Iterable, Sequence
from pathlib import Path, PurePosixPath
from string import Template

from tree_sitter import Node

from pytest_xrepotest.languages.go import answers, operators, syntax
from pytest_xrepotest.languages.go.runner import GoRunner
from pytest_xrepotest.languages.go.toolchain import DRIVERS
from pytest_xrepotest.languages.syntax import name_below_call
from pytest_xrepotest.protocols import Edit, Focal, Function, Language, Runner, Sandbox
from pytest_xrepotest.records import Task
from pytest_xrepotest.store.folders import shipped


class Go(Language):
    name = "go"
    title = "Go"
    fence_tags = ("go", "golang")
    framework = "the `testing` package"
    recipe = shipped("images") / "go"
    drivers = DRIVERS
    programs = ("go", "setsid")
    version_command = "go version"
    homes_command = "go env GOROOT"

    def parse(self, source: bytes) -> Node:
        return syntax.parse(source)

    def functions(self, source: bytes) -> list[Function]:
        return syntax.functions(source)

    def function_at(self, source: bytes, start: int) -> Function | None:
        return syntax.function_at(source, start)

    def rules(self, task: Task) -> str:
        declared = syntax.package_name(syntax.parse(task.file_content.encode(errors="replace")))
        path = PurePosixPath(task.file_path)
        return Template(Path(__file__).with_name("rules.md").read_text(encoding="utf-8")).substitute(
            file=path.name,
            package=declared or task.metadata.get("package") or path.parent.name,
            test_name=f"Test{task.function_name[:1].upper()}{task.function_name[1:]}",
        )

    def opens_code(self, line: str) -> bool:
        return answers.opens_code(line)

    def defines_tests(self, block: str) -> bool:
        return answers.defines_tests(block)

    def is_helper(self, block: str) -> bool:
        return answers.is_helper(block)

    def join(self, blocks: Sequence[str]) -> str:
        return answers.join(blocks)

    def calls_by_name(self, code: str, name: str) -> bool:
        root = syntax.parse(code.encode(errors="replace"))
        return name_below_call(root, name, calls=("call_expression",), identifiers=("identifier", "field_identifier"))

    def edits(self, focal: Focal) -> Iterable[Edit]:
        return operators.edits(focal)

    def runner(self, sandbox: Sandbox) -> Runner:
        return GoRunner(sandbox)


def language() -> Language:
    return Go()
