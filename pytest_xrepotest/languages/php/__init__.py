"""PHP, with PHPUnit."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from string import Template

from tree_sitter import Node

from pytest_xrepotest.languages.php import answers, operators, syntax
from pytest_xrepotest.languages.php.runner import PhpRunner
from pytest_xrepotest.protocols import Edit, Focal, Function, Language, Runner, Sandbox
from pytest_xrepotest.records import Task
from pytest_xrepotest.store.folders import shipped

_HERE = Path(__file__).parent


class Php(Language):
    name = "php"
    title = "PHP"
    fence_tags = ("php", "php7", "php8", "phpunit")
    framework = "PHPUnit"
    recipe = shipped("images") / "php"
    drivers = _HERE / "drivers"
    # A repository with its own vendor folder needs neither Composer nor the system's PHPUnit.
    programs = ("php",)
    version_command = "php --version && php --modules && { phpunit --version 2>/dev/null || true; }"
    homes_command = "php -r 'echo PHP_PREFIX;'"

    def parse(self, source: bytes) -> Node:
        return syntax.parse(source)

    def functions(self, source: bytes) -> list[Function]:
        return list(syntax.functions(source))

    def function_at(self, source: bytes, start: int) -> Function | None:
        return syntax.function_at(source, start)

    def rules(self, task: Task) -> str:
        namespace = task.metadata.get("namespace")
        hint = f" The code under test is in the namespace `{namespace}`." if namespace else ""
        return Template((_HERE / "rules.md").read_text(encoding="utf-8")).substitute(namespace=hint).strip()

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
        return PhpRunner(sandbox)


def language() -> Language:
    return Php()
