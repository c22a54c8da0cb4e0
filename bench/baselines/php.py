"""XRepoTest's commands for PHP: a syntax check, a run, and a second run for coverage, with Xdebug on throughout."""

import re
from xml.sax.saxutils import escape

from pytest_xrepotest import Task

_AUTOLOAD = "require_once __DIR__ . '/../vendor/autoload.php';"
# The original's image sets this for every process.
_XDEBUG = "export XDEBUG_MODE=coverage"
#: For the floor under a mutant's time.
FORKS = "XDEBUG_MODE=off php /baseline/fork.php"
_RUN = "php vendor/bin/phpunit -c phpunit.temp.test.xml"
_COVER = "php -d xdebug.mode=coverage vendor/bin/phpunit -c phpunit.temp.xml --coverage-clover coverage/clover.xml"


def vary(answer: str, number: int) -> str:
    return f"{answer}\nconst ANSWER_NUMBER = {number};\n"


def prepare(task: Task) -> str:
    """Packagist may be out of reach, so the system's PHPUnit stands in for the one that Composer would install."""
    return (
        "phpenmod xdebug && COMPOSER_ROOT_VERSION=1.0.0 composer dump-autoload --no-interaction"
        ' && mkdir -p tests vendor/bin && ln -sf "$(command -v phpunit)" vendor/bin/phpunit'
    )


def verdict(task: Task, code: str) -> tuple[dict[str, str], str]:
    test, files = _test_files(code)
    # The original's filter. PHPUnit 11 warns about it and measures nothing; <source> is the same filter there.
    focal = f"<source><include><file>{escape(task.path_in_repository)}</file></include></source>"
    files["phpunit.temp.xml"] = _configuration(test, focal)
    steps = f"php -l {test} && {_RUN} && {_COVER} && test -s coverage/clover.xml"
    return files, f"{_XDEBUG}; {steps}; status=$?; rm -rf coverage phpunit.temp.*; exit $status"


def mutant(task: Task, code: str) -> tuple[dict[str, str], str]:
    return _test_files(code)[1], f"{_XDEBUG}; {_RUN}"


def _test_files(code: str) -> tuple[str, dict[str, str]]:
    name = re.findall(r"\bclass\s+(\w+)", code)[0]
    test = f"tests/{name}.php"
    source = re.sub(r"<\?php(\s*declare\(.*?;)?(\s*namespace .*?;)?", rf"\g<0>\n{_AUTOLOAD}", code, count=1)
    return test, {test: source, "phpunit.temp.test.xml": _configuration(test)}


def _configuration(test: str, extra: str = "") -> str:
    suites = f'<testsuites><testsuite name="generated"><file>{test}</file></testsuite></testsuites>'
    return (
        f'<?xml version="1.0" encoding="UTF-8"?>\n<phpunit bootstrap="vendor/autoload.php">{suites}{extra}</phpunit>\n'
    )
