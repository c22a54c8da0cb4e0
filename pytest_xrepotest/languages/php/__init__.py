"""PHP, with PHPUnit."""

from pathlib import Path
from string import Template

from pytest_xrepotest.languages.kit.language import GrammarLanguage
from pytest_xrepotest.languages.php import answers, installing, names, operators, outline, placement, rewrites, syntax
from pytest_xrepotest.languages.php.exporting import EXPORTER
from pytest_xrepotest.languages.php.failures import FAILURE_PATTERNS
from pytest_xrepotest.languages.php.file_runs import FILE_RUNNER
from pytest_xrepotest.languages.php.own_tests import OWN_TESTS
from pytest_xrepotest.languages.php.releases import PACKAGING
from pytest_xrepotest.languages.php.runner import PhpRunner
from pytest_xrepotest.languages.php.support import SUPPORT
from pytest_xrepotest.protocols import Language
from pytest_xrepotest.records import Task
from pytest_xrepotest.store.folders import shipped

_HERE = Path(__file__).parent


class Php(GrammarLanguage):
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

    defines_tests = staticmethod(answers.defines_tests)
    is_helper = staticmethod(answers.is_helper)
    join = staticmethod(answers.join)
    calls_by_name = staticmethod(answers.calls_by_name)
    placement = staticmethod(placement.placement)
    edits = staticmethod(operators.edits)
    rewrites = staticmethod(rewrites.rewrites)
    runner = staticmethod(PhpRunner)

    def rules(self, task: Task) -> str:
        owner = names.full_name(task.metadata, task.function_name)
        hint = f" The code under test is `{owner}`, in `{task.path_in_repository}`."
        return Template((_HERE / "rules.md").read_text(encoding="utf-8")).substitute(subject=hint).strip()


def language() -> Language:
    return Php()
