"""Python, with pytest and coverage.py."""

import shlex
from pathlib import Path, PurePosixPath
from string import Template

from pytest_xrepotest.languages.kit.language import GrammarLanguage
from pytest_xrepotest.languages.python import answers, installing, operators, outline, rewrites, syntax
from pytest_xrepotest.languages.python.exporting import EXPORTER
from pytest_xrepotest.languages.python.failures import FAILURE_PATTERNS
from pytest_xrepotest.languages.python.file_runs import FILE_RUNNER
from pytest_xrepotest.languages.python.layout import folder_for_test, layout_of
from pytest_xrepotest.languages.python.own_tests import OWN_TESTS
from pytest_xrepotest.languages.python.releases import PACKAGING
from pytest_xrepotest.languages.python.runner import PytestRunner
from pytest_xrepotest.languages.python.support import SUPPORT
from pytest_xrepotest.protocols import Files, Focal, Language, LanguageServer, Placement
from pytest_xrepotest.records import Task
from pytest_xrepotest.store.folders import shipped

_HERE = Path(__file__).parent


class Python(GrammarLanguage):
    name = "python"
    title = "Python"
    fence_tags = ("python", "py", "python3", "pytest")
    framework = "pytest"
    recipe = shipped("images") / "python"
    drivers = _HERE / "drivers"
    programs = ("python3",)
    # A sandbox has neither the user's own site-packages nor their PYTHONPATH.
    version_command = "python3 --version && python3 -I -m pytest --version && python3 -I -m coverage --version"
    homes_command = "python3 -c 'import sys; print(sys.prefix); print(sys.base_prefix)'"
    # Bytecode is matched by size and second, so it would hide a quick edit of the same length.
    shell_setup = "export PYTHONDONTWRITEBYTECODE=1"
    grammar = syntax.GRAMMAR
    code_start = answers.CODE_START
    outline = outline.OUTLINE
    installer = installing.INSTALLER
    packaging = PACKAGING
    own_tests = OWN_TESTS
    file_runner = FILE_RUNNER
    exporter = EXPORTER
    support = SUPPORT
    failure_signs = FAILURE_PATTERNS
    server = LanguageServer("pylsp")

    edited_function = staticmethod(syntax.edited_function)
    defines_tests = staticmethod(answers.defines_tests)
    is_declaration = staticmethod(answers.is_declaration)
    join = staticmethod(answers.join)
    edits = staticmethod(operators.edits)
    rewrites = staticmethod(rewrites.rewrites)
    runner = staticmethod(PytestRunner)

    def rules(self, task: Task) -> str:
        folder = task.repository_folder
        module = layout_of(task.path_in_repository, lambda path: bool(folder and (folder / path).is_file())).module
        return Template((_HERE / "rules.md").read_text(encoding="utf-8")).substitute(module=module)

    def placement(self, files: Files, focal: Focal, code: str, label: str) -> Placement:
        layout, folder = layout_of(focal.path, files.__contains__), folder_for_test(focal.path, files)
        among_tests = PurePosixPath(folder).relative_to(layout.root)
        test = str((among_tests if among_tests.parts else PurePosixPath("tests")) / f"test_{label}.py")
        search = ":".join(str(PurePosixPath(each).relative_to(layout.root)) for each in layout.import_folders)
        command = f"PYTHONPATH={shlex.quote(search)} python3 -m pytest {shlex.quote(test)}"
        return Placement({str(PurePosixPath(layout.root, test)): f"{code.rstrip()}\n".encode()}, layout.root, command)


def language() -> Language:
    return Python()
