"""Julia, with the standard library's Test."""

from pathlib import Path

from pytest_xrepotest.languages.julia import answers, installing, modules, operators, outline, rewrites, syntax
from pytest_xrepotest.languages.julia.exporting import EXPORTER
from pytest_xrepotest.languages.julia.failures import FAILURE_PATTERNS
from pytest_xrepotest.languages.julia.file_runs import FILE_RUNNER
from pytest_xrepotest.languages.julia.own_tests import OWN_TESTS
from pytest_xrepotest.languages.julia.releases import PACKAGING
from pytest_xrepotest.languages.julia.runner import JuliaRunner
from pytest_xrepotest.languages.julia.support import SUPPORT
from pytest_xrepotest.languages.kit.language import GrammarLanguage
from pytest_xrepotest.languages.kit.manifests import inside, nearest_with, table_of
from pytest_xrepotest.protocols import Files, Focal, Language, Placement
from pytest_xrepotest.records import Task
from pytest_xrepotest.store.folders import shipped

_HERE = Path(__file__).parent


class Julia(GrammarLanguage):
    name = "julia"
    title = "Julia"
    fence_tags = ("julia", "jl")
    framework = "the standard library's Test"
    recipe = shipped("images") / "julia"
    drivers = _HERE / "drivers"
    programs = ("julia",)
    dependency_folders = ("/root/.julia",)
    version_command = "julia --version"
    homes_command = "julia --startup-file=no --compile=min -e 'println(dirname(Sys.BINDIR))'"
    grammar = syntax.GRAMMAR
    code_start = answers.CODE_START
    outline = outline.OUTLINE
    installer = installing.INSTALLER
    packaging = PACKAGING
    support = SUPPORT
    own_tests = OWN_TESTS
    file_runner = FILE_RUNNER
    exporter = EXPORTER
    failure_signs = FAILURE_PATTERNS
    shell_setup = 'export JULIA_DEPOT_PATH="$HOME/.julia:${JULIA_DEPOT_PATH:-}"'

    opens_code = staticmethod(answers.opens_code)
    defines_tests = staticmethod(answers.defines_tests)
    is_declaration = staticmethod(answers.is_declaration)
    calls_by_name = staticmethod(answers.calls_by_name)
    edits = staticmethod(operators.edits)
    rewrites = staticmethod(rewrites.rewrites)
    runner = staticmethod(JuliaRunner)

    def rules(self, task: Task) -> str:
        return (_HERE / "rules.md").read_text(encoding="utf-8").format(whereabouts=modules.whereabouts(task)).strip()

    def placement(self, files: Files, focal: Focal, code: str, label: str) -> Placement:
        root, test = nearest_with(files, focal.path, *installing.PROJECT_FILES) or ".", f"test/{label}_test.jl"
        names = (table_of(files, root, file).get("name") for file in installing.PROJECT_FILES)
        loaded = ", ".join(["Test", *map(str, filter(None, names))])
        source = f"using {loaded}\n\n{code.rstrip()}\n"
        return Placement({inside(root, test): source.encode()}, root, f"julia --project {test}")


def language() -> Language:
    return Julia()
