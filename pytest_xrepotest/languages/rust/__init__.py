"""Rust: Cargo's view of a package, rustc, libtest and LLVM's source-based coverage."""

from pathlib import Path

from pytest_xrepotest.languages.kit.language import GrammarLanguage
from pytest_xrepotest.languages.rust import (
    answers,
    installing,
    modules,
    operators,
    outline,
    placement,
    rewrites,
    syntax,
    tools,
)
from pytest_xrepotest.languages.rust.exporting import EXPORTER
from pytest_xrepotest.languages.rust.failures import FAILURE_PATTERNS
from pytest_xrepotest.languages.rust.file_runs import FILE_RUNNER
from pytest_xrepotest.languages.rust.own_tests import OWN_TESTS
from pytest_xrepotest.languages.rust.releases import PACKAGING
from pytest_xrepotest.languages.rust.runner import RustRunner
from pytest_xrepotest.languages.rust.support import SUPPORT
from pytest_xrepotest.protocols import Language, LanguageServer, Supplement
from pytest_xrepotest.records import Task
from pytest_xrepotest.store.folders import shipped

_HERE = Path(__file__).parent
# Finding names needs no build, and no analysis ahead of a request.
_SERVER_OPTIONS = {
    "checkOnSave": False,
    "cachePriming": {"enable": False},
    "cargo": {"buildScripts": {"enable": False}},
    "procMacro": {"enable": False},
    "diagnostics": {"enable": False},
}


class Rust(GrammarLanguage):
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
    supplement = Supplement("LLVM's coverage tools", _HERE / "setup/add-coverage-tools.sh", "RUSTUP_DIST_SERVER")
    mutation_tools = ("cargo-mutants",)
    grammar = syntax.GRAMMAR
    code_start = answers.CODE_START
    # A macro's arguments are bare tokens in the tree, so the macro counts as the call.
    call_types = ("call_expression", "macro_invocation")
    name_types = ("identifier", "field_identifier", "type_identifier")
    outline = outline.OUTLINE
    installer = installing.INSTALLER
    packaging = PACKAGING
    support = SUPPORT
    own_tests = OWN_TESTS
    file_runner = FILE_RUNNER
    exporter = EXPORTER
    tool_builder = tools.BUILDER
    failure_signs = FAILURE_PATTERNS
    server = LanguageServer("CARGO_NET_OFFLINE=true rust-analyzer", _SERVER_OPTIONS, announces_readiness=True)
    shell_setup = 'export CARGO_NET_OFFLINE=true CARGO_TARGET_DIR="$HOME/target"'

    without_tests = staticmethod(syntax.without_tests)
    defines_tests = staticmethod(answers.defines_tests)
    is_declaration = staticmethod(answers.is_declaration)
    join = staticmethod(answers.join)
    placement = staticmethod(placement.placement)
    edits = staticmethod(operators.edits)
    rewrites = staticmethod(rewrites.rewrites)
    runner = staticmethod(RustRunner)

    def rules(self, task: Task) -> str:
        rules, module = (_HERE / "rules.md").read_text(encoding="utf-8"), modules.path_of_function(task)
        return f"- The function is in the module `{module}`.\n{rules}" if module else rules


def language() -> Language:
    return Rust()
