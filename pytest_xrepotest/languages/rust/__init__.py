"""Rust: Cargo's view of a package, rustc, libtest and LLVM's source-based coverage."""

from pathlib import Path

from pytest_xrepotest.languages.rust import answers, operators, syntax
from pytest_xrepotest.languages.rust.runner import RustRunner
from pytest_xrepotest.protocols import Edit as Edit
from pytest_xrepotest.protocols import Focal as Focal
from pytest_xrepotest.protocols import Function as Function
from pytest_xrepotest.protocols import Language, Runner, Sandbox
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
    dependency_folders = ("/usr/local/cargo/registry", "/usr/local/cargo/git")
    mutation_tools = ("cargo-mutants",)

    parse = staticmethod(syntax.parse)
    functions = staticmethod(syntax.functions)
    function_at = staticmethod(syntax.function_at)
    without_tests = staticmethod(syntax.without_tests)
    opens_code = staticmethod(answers.opens_code)
    defines_tests = staticmethod(answers.defines_tests)
    is_helper = staticmethod(answers.is_helper)
    join = staticmethod(answers.join)
    calls_by_name = staticmethod(answers.calls_by_name)
    edits = staticmethod(operators.edits)

    def rules(self, task: Task) -> str:
        return (_HERE / "rules.md").read_text(encoding="utf-8")

    def runner(self, sandbox: Sandbox) -> Runner:
        return RustRunner(sandbox)


def language() -> Language:
    return Rust()
