"""The work that the answer's import would repeat in each trial, done once and without running any of its code."""

from __future__ import annotations

import ast
import importlib
import sys
import warnings
from contextlib import suppress
from pathlib import Path
from types import CodeType
from typing import Any


def rewrite_once(answer: str, config: Any) -> CodeType | None:
    """pytest rewrites a test's assertions as it imports the file."""
    rewriting: Any = importlib.import_module("_pytest.assertion.rewrite")
    with suppress(Exception), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        usual = rewriting._rewrite_test
        rewritten = usual(Path(answer), config)
        rewriting._rewrite_test = lambda path, config: rewritten if str(path) == answer else usual(path, config)
        code: CodeType = rewritten[1]
        return code
    return None


def import_libraries(answer: str, import_folders: list[str], *, only_standard: bool) -> None:
    """Imports what the answer begins by importing, up to the first module that must wait for the trial."""
    file = Path(answer)
    # pytest puts this folder first on the path only as it imports the answer.
    base = next(each for each in file.parents if not (each / "__init__.py").exists())
    for name, members in _leading_imports(file):
        top = name.partition(".")[0]
        is_beside = (base / top).is_dir() or (base / f"{top}.py").exists()
        if file.stem in (*members, *name.split(".")) or (is_beside and str(base) not in import_folders):
            return
        if only_standard and top not in getattr(sys, "stdlib_module_names", ()) and name not in sys.modules:
            return
        __import__(name, fromlist=members)


def _leading_imports(file: Path) -> list[tuple[str, list[str]]]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        tree = ast.parse(file.read_bytes())
    found: list[tuple[str, list[str]]] = []
    for node in tree.body[ast.get_docstring(tree) is not None :]:
        if isinstance(node, ast.Import):
            found += [(alias.name, []) for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            found.append((node.module, [alias.name for alias in node.names]))
        else:
            break
    return found
