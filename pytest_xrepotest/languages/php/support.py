"""What a prompt says of a repository's test helpers and libraries."""

import json
import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from pytest_xrepotest.errors import HarnessError
from pytest_xrepotest.languages.kit.manifests import (
    cached_per_repository,
    folders_with,
    inside,
    nearest_with,
    table,
    table_of,
    upwards,
)
from pytest_xrepotest.languages.kit.roles import is_vendored
from pytest_xrepotest.languages.php.cases import left_of, without_cases
from pytest_xrepotest.languages.php.names import short
from pytest_xrepotest.languages.php.suite import Class, Suite
from pytest_xrepotest.protocols import Files, Inventory, Sandbox, Support

_PHPUNIT = "phpunit/phpunit"
#: Packages that check or rewrite code, and that no test calls.
_TOOLS = re.compile(
    r"stan\b|psalm|rector|cs-fixer|code_?sniffer|coding-standard|lint|phpbench|phpmd|infection|phpcompatibility"
    r"|security-advisories|coveralls|composer-(normalize|bin|require|installer)"
)
_HOOKS = re.compile(r"set_?up|tear_?down|__", re.IGNORECASE)


class _Helper(NamedTuple):
    line: str
    file: str
    package: str
    #: Whether tests build on it, and how many files use it.
    rank: tuple[bool, int]


def _helpers(files: Files, path: str) -> list[str]:
    """Those of the package that holds the path, or of a project around it."""
    return [each.line for each in _ranked(files) if each.file != path and each.package in upwards(path)]


@cached_per_repository
def _ranked(files: Files) -> list[_Helper]:
    return sorted(_helpers_in(files), key=lambda each: each.rank, reverse=True)


def _helpers_in(files: Files) -> Iterator[_Helper]:
    suite = Suite(files)
    left = left_of(suite)
    uses = Counter(name for contents in suite.contents.values() for name in contents.used - contents.declared)
    for file, contents in suite.contents.items():
        if left.get(file, b"") is None:
            continue
        package = nearest_with(files, file, "composer.json") or "."
        place = "already loaded" if file in suite.loaded_first else f"in `{file}`"
        for function in contents.functions:
            yield _Helper(f"function `{function}`, {place}", file, package, (file in suite.loaded_first, 0))
        for each in contents.classes:
            line = f"{each.kind} `{each.name}`, {place}{_offered(suite, each, left.get(file))}"
            yield _Helper(line, file, package, (suite.is_test_class(each), uses[each.name.lower()]))


def _offered(suite: Suite, helper: Class, left: bytes | None) -> str:
    methods = [
        f"{each.name}{each.parameters}"
        for each in helper.methods
        if not each.is_private and not _HOOKS.match(each.name) and (left is None or left[slice(*each.span)].strip())
    ]
    parent = f", built on {short(helper.bases[0])}" if helper.bases and suite.is_test_class(helper) else ""
    return f"{parent}: {', '.join(methods)}" if methods else parent


def _inventory(sandbox: Sandbox, files: Files) -> Inventory:
    version = sandbox.build("""php -r 'echo "\\n", PHP_MAJOR_VERSION, ".", PHP_MINOR_VERSION;'""")
    if not version.ok:
        raise HarnessError(f"PHP does not run: {version.output}")
    projects = [each for each in folders_with(files, "composer.json") if not is_vendored(f"{each}/")]
    versions: dict[str, list[str]] = {_PHPUNIT: []}
    for folder in projects:
        wanted = {_PHPUNIT, *map(str.lower, table(table_of(files, folder, "composer.json"), "require-dev"))}
        for package in _installed(sandbox, folder):
            name = str(package.get("name"))
            if name in wanted and not _TOOLS.search(name) and package.get("type") != "composer-plugin":
                versions.setdefault(name, []).append(_minor(str(package.get("version"))))
    if not versions[_PHPUNIT]:
        versions[_PHPUNIT] = re.findall(r"PHPUnit (\d+\.\d+)", sandbox.build("phpunit --version").output)
    libraries = (
        f"{'PHPUnit' if name == _PHPUNIT else name} {' or '.join(dict.fromkeys(found))}".strip()
        for name, found in versions.items()
    )
    return Inventory(version.output.rpartition("\n")[2], tuple(libraries))


def _installed(sandbox: Sandbox, folder: str) -> list[dict[str, Any]]:
    content = sandbox.read(posixpath.join(sandbox.paths.repo, inside(folder, "vendor/composer/installed.json")))
    try:
        listed = json.loads(content or b"[]")
    except ValueError:
        return []
    # Composer 1 wrote a plain list.
    return [table(each) for each in (listed.get("packages", []) if isinstance(listed, dict) else listed)]


def _minor(version: str) -> str:
    return ".".join(version.removeprefix("v").split(".")[:2])


SUPPORT = Support(without_cases, _helpers, _inventory)
