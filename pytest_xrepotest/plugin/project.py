"""Keeps a project's own pytest set-up from stopping a benchmark run in its folder.

That set-up is written for the project's environment, and this package is often installed in another.
"""

import ast
import os
import re
import shlex
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

import pytest

_OPTION = re.compile(r"--?[A-Za-z]")
#: This also finds the keys of other tools in the file, which does no harm.
_INI_KEY = re.compile(r"^[ \t]*(?!xrepotest)([\w.-]+)[ \t]*[=:]", re.MULTILINE)
#: A filter that only hides warnings, and whose category needs no import.
_HARMLESS_FILTER = re.compile(r"ignore(:[^:]*(:(pytest\.)?\w*(:.*)?)?)?")


class ProjectPlugin:
    def __init__(self, config: pytest.Config, parser: pytest.Parser) -> None:
        self._config = config
        self._parser = parser
        self._addopts: list[str] = config.getini("addopts")
        self._left_out: list[str] = []

    def before_conftests(self, arguments: Sequence[str]) -> None:
        config, known = self._config, self._config.known_args_namespace
        here, typed = config.invocation_params.dir, self._parser.parse_known_args(arguments[len(self._addopts) :])
        named = (os.path.normpath(here / each.partition("::")[0]) for each in typed.file_or_dir)
        paths = list(map(Path, filter(os.path.exists, named)))
        # Otherwise `testpaths` decides which conftests load, and the root one would not see our items.
        known.file_or_dir = [*typed.file_or_dir, str(here)]
        for conftest in [] if known.noconftest else _conftests_around(here, here / known.confcutdir):
            folder = conftest.parent
            serves_named_tests = any(path.is_relative_to(folder) or folder.is_relative_to(path) for path in paths)
            if not serves_named_tests and _is_for_the_projects_tests(conftest, config.rootpath):
                # pytest does not import a conftest whose path already names a plugin.
                config.pluginmanager.register(ModuleType("conftest"), str(conftest))
                self._left_out.append(os.path.relpath(conftest, here))
        if not paths:
            config.getini("usefixtures").clear()
            filters = config.getini("filterwarnings")
            filters[:] = filter(_HARMLESS_FILTER.fullmatch, filters)
            known.pythonwarnings = [
                each
                for each in known.pythonwarnings or ()
                if _HARMLESS_FILTER.fullmatch(each) or each in (typed.pythonwarnings or ())
            ]

    def after_conftests(self, arguments: list[str]) -> None:
        """Only now is every option and ini key known."""
        if arguments[: len(self._addopts)] == self._addopts:
            usable = (self._usable(words) for words in _by_option(self._addopts))
            arguments[: len(self._addopts)] = [word for words in usable for word in words]
        text = self._config.inipath.read_text(encoding="utf-8") if self._config.inipath else ""
        for key in _INI_KEY.findall(text):
            try:
                with suppress(TypeError):
                    self._config.getini(key)
            except ValueError:
                self._parser.addini(key, "not used in this run")

    def advice(self) -> str:
        """For a conftest that was not left out, and failed."""
        arguments = shlex.join(map(str, self._config.invocation_params.args))
        return (
            "xrepotest: the project's conftest files do not load in this environment. To go without them, run:\n"
            f"    {shlex.quote(sys.executable)} -m pytest --noconftest {arguments}\n"
            "If they hold hooks for xrepotest, move those to a module of their own, and add `-p MODULE`."
        )

    def pytest_report_header(self) -> list[str]:
        return [f"xrepotest: not used from this project: {', '.join(self._left_out)}"] if self._left_out else []

    def _usable(self, words: list[str]) -> list[str]:
        """Without an unknown option and its values, and without paths, which are those of the project's tests."""
        parsed, unknown = self._parser.parse_known_and_unknown_args(words)
        count = 0 if unknown else len(words) - len(parsed.file_or_dir)
        if words[count:]:
            self._left_out.append(shlex.join(words[count:]))
        return words[:count]


def _by_option(words: Sequence[str]) -> list[list[str]]:
    """Each option with the words that follow it."""
    groups: list[list[str]] = []
    for word in words:
        if _OPTION.match(word) or not groups:
            groups.append([])
        groups[-1].append(word)
    return groups


def _conftests_around(here: Path, top: Path) -> list[Path]:
    """Those that pytest loads at its start."""
    above = (folder for folder in (here, *here.parents) if folder not in top.parents)
    files = (folder / "conftest.py" for folder in (*above, *sorted(here.glob("test*"))))
    return list(filter(os.path.isfile, files))


def _is_for_the_projects_tests(conftest: Path, root: Path) -> bool:
    """It is read and not tried, since its fixtures and hooks may import the project only when they run."""
    source = conftest.read_bytes()
    if re.search(rb"(?i)xrepotest|\bverdict\b", source):
        return False
    try:
        modules = set(_imported_modules(ast.parse(source)))
    except (SyntaxError, ValueError):
        return True
    # Hooks can come from another file, through `import *` or `pytest_plugins`.
    places = (folder / name.replace(".", "/").lstrip("/") for name in modules for folder in (conftest.parent, root))
    files = (file for place in places for file in (Path(f"{place}.py"), place / "__init__.py") if file.is_file())
    if any(b"pytest_xrepotest" in file.read_bytes() for file in files):
        return False
    return b"autouse" in source or not all(_is_installed(name.partition(".")[0], root) for name in modules)


def _imported_modules(tree: ast.Module) -> Iterator[str]:
    for node in ast.walk(tree):
        match node:
            case ast.Import(names=aliases):
                yield from (alias.name for alias in aliases)
            case ast.ImportFrom(module=module, level=level):
                yield f".{module or ''}" if level else str(module)
            case (
                ast.Assign(targets=[ast.Name("pytest_plugins")], value=value)
                | ast.AnnAssign(target=ast.Name("pytest_plugins"), value=ast.expr() as value)
            ):
                names = (str(each.value) for each in ast.walk(value) if isinstance(each, ast.Constant))
                yield from (name for name in names if name != "pytester")


def _is_installed(name: str, root: Path) -> bool:
    """The project's own code does not count. pytest's `pythonpath` finds it, but not its dependencies."""
    if name in sys.stdlib_module_names:
        return True
    # Even where a package of the same name is installed, it is another version than the project's.
    inside = (each for each in map(Path, sys.path) if each.is_relative_to(root) and not each.is_relative_to(sys.prefix))
    if any((folder / file).exists() for folder in (root, *inside) for file in (name, f"{name}.py")):
        return False
    return bool(name and find_spec(name))
