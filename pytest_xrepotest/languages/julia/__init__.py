"""Julia, with the standard library's Test."""

from pathlib import Path

from pytest_xrepotest.languages.julia import answers, operators, syntax
from pytest_xrepotest.languages.julia.runner import JuliaRunner
from pytest_xrepotest.protocols import Edit as Edit
from pytest_xrepotest.protocols import Focal as Focal
from pytest_xrepotest.protocols import Function, Language, Runner, Sandbox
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
    dependency_folders = ("/root/.julia",)
    version_command = "julia --version"
    homes_command = "julia --startup-file=no --compile=min -e 'println(dirname(Sys.BINDIR))'"

    parse = staticmethod(syntax.parse)
    opens_code = staticmethod(answers.opens_code)
    defines_tests = staticmethod(answers.defines_tests)
    is_helper = staticmethod(answers.is_helper)
    calls_by_name = staticmethod(answers.calls_by_name)
    edits = staticmethod(operators.edits)

    def functions(self, source: bytes) -> list[Function]:
        return list(syntax.functions_in(syntax.parse(source)))

    def function_at(self, source: bytes, start: int) -> Function | None:
        return syntax.function_at(syntax.parse(source), start)

    def rules(self, task: Task) -> str:
        folders = task.file_path.split("/")[:-1]
        project = folders[max(folders.index("src") - 1, 0)] if "src" in folders else task.repository
        return (_HOME / "rules.md").read_text(encoding="utf-8").format(project=project).strip()

    def runner(self, sandbox: Sandbox) -> Runner:
        return JuliaRunner(sandbox)


def language() -> Language:
    return Julia()
