"""Go, tested with the standard `testing` package."""

from pathlib import Path, PurePosixPath
from string import Template

from pytest_xrepotest.languages.go import answers, installing, operators, outline, placement, rewrites, syntax, tools
from pytest_xrepotest.languages.go.command import DRIVERS, SHELL_SETUP
from pytest_xrepotest.languages.go.constraints import likely
from pytest_xrepotest.languages.go.exporting import EXPORTER
from pytest_xrepotest.languages.go.failures import FAILURE_PATTERNS
from pytest_xrepotest.languages.go.file_runs import FILE_RUNNER
from pytest_xrepotest.languages.go.modules import import_path_on_disk
from pytest_xrepotest.languages.go.own_tests import OWN_TESTS
from pytest_xrepotest.languages.go.releases import PACKAGING
from pytest_xrepotest.languages.go.runner import GoRunner
from pytest_xrepotest.languages.go.support import SUPPORT
from pytest_xrepotest.languages.kit.language import GrammarLanguage
from pytest_xrepotest.protocols import Language, LanguageServer
from pytest_xrepotest.records import Task
from pytest_xrepotest.store.folders import shipped


class Go(GrammarLanguage):
    name = "go"
    title = "Go"
    fence_tags = ("go", "golang")
    framework = "the `testing` package"
    recipe = shipped("images") / "go"
    drivers = DRIVERS
    programs = ("go",)
    version_command = "go version"
    homes_command = "go env GOROOT"
    grammar = syntax.GRAMMAR
    code_start = answers.CODE_START
    name_types = ("identifier", "field_identifier")
    outline = outline.OUTLINE
    installer = installing.INSTALLER
    packaging = PACKAGING
    support = SUPPORT
    own_tests = OWN_TESTS
    file_runner = FILE_RUNNER
    exporter = EXPORTER
    tool_builder = tools.BUILDER
    failure_signs = FAILURE_PATTERNS
    server = LanguageServer("GOPROXY=off GOTOOLCHAIN=local gopls serve")
    shell_setup = SHELL_SETUP

    defines_tests = staticmethod(answers.defines_tests)
    is_declaration = staticmethod(answers.is_declaration)
    join = staticmethod(answers.join)
    placement = staticmethod(placement.placement)
    edits = staticmethod(operators.edits)
    rewrites = staticmethod(rewrites.rewrites)
    runner = staticmethod(GoRunner)

    def rules(self, task: Task) -> str:
        declared = syntax.package_name(syntax.parse(task.file_content.encode(errors="replace")))
        path = PurePosixPath(task.file_path)
        facts = ""
        if task.repository_folder and (
            import_path := import_path_on_disk(task.repository_folder, task.path_in_repository)
        ):
            facts += f"\n- The package's import path is `{import_path}`."
        if tags := likely(task.file_content.encode(errors="replace")).tags:
            facts += f"\n- The build tags that `{path.name}` needs are set, from among: {', '.join(tags)}."
        return Template(Path(__file__).with_name("rules.md").read_text(encoding="utf-8")).substitute(
            file=path.name,
            facts=facts,
            package=declared or task.metadata.get("package") or path.parent.name,
            test_name=f"Test{task.function_name[:1].upper()}{task.function_name[1:]}",
        )


def language() -> Language:
    return Go()
