"""Offers the focal module as `fut_module`, with a copy of the original function beside the one under test."""

from __future__ import annotations
import __future__

import ast
import importlib
import random
import sys
import warnings
from types import ModuleType
from typing import TYPE_CHECKING, Any, NoReturn

from .focal import first_line
from .job import Job
from .watching import REFERENCE_FILE

if TYPE_CHECKING:
    from .recorder import CallRecorder

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


class Comparison:
    def __init__(self, job: Job, recorder: CallRecorder | None) -> None:
        self._job = job
        self._recorder = recorder

    def offer(self) -> None:
        """Call it just before the answer is imported."""
        try:
            module = importlib.import_module(self._job.module)
            self._add_reference(module)
        except BaseException as error:
            module = _Broken(error)
        sys.modules["fut_module"] = module
        random.seed(self._job.seed)

    def _add_reference(self, module: ModuleType) -> None:
        """It keeps the original's own name, so that messages, `repr` and private attributes are alike on both sides."""
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree = ast.parse(bytes.fromhex(self._job.original))
            line = self._job.original_line
            definitions = [node for node in ast.walk(tree) if isinstance(node, _DEFINITIONS)]
            holder = next(each for each in definitions if first_line(each) <= line <= (each.end_lineno or 0))
            function = next(each for each in definitions if first_line(each) == line)
            name = f"reference_{holder.name}"
            _point_at_copy(holder, name)
            if self._recorder:
                self._recorder.instrument(function)
            postponed = __future__.annotations.compiler_flag if _postpones_annotations(tree) else 0
            code = compile(ast.Module([holder], []), REFERENCE_FILE, "exec", flags=postponed, dont_inherit=True)
        defined: dict[str, Any] = {}
        # While the copy is being defined, as in its own decorator, its name still means the original.
        setattr(module, name, getattr(module, holder.name, None))
        exec(code, vars(module), defined)
        setattr(module, name, defined[holder.name])


class _Broken(ModuleType):
    """Raises the module's own error where the tests import from it, so that pytest reports it as theirs."""

    def __init__(self, error: BaseException) -> None:
        super().__init__("fut_module")
        self._error = error

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("__"):
            raise AttributeError(name)
        raise ImportError(f"the module cannot be loaded: {self._error!r}") from self._error


def _point_at_copy(holder: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef, name: str) -> None:
    """Recursion must stay within the copy. A local name that hides the function's is left alone."""
    pending: list[ast.AST] = [holder]
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Name) and node.id == holder.name:
            node.id = name
        if not (isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)) and _binds(node, holder.name)):
            pending += ast.iter_child_nodes(node)


def _binds(function: ast.AST, name: str) -> bool:
    for node in ast.walk(function):
        if isinstance(node, ast.Name):
            bound = node.id if isinstance(node.ctx, ast.Store) else None
        elif isinstance(node, ast.alias):
            bound = node.asname or node.name
        elif isinstance(node, _DEFINITIONS):
            bound = None if node is function else node.name
        else:
            bound = node.arg if isinstance(node, ast.arg) else None
        if bound == name:
            return True
    return False


def _postpones_annotations(tree: ast.Module) -> bool:
    futures = (node for node in tree.body if isinstance(node, ast.ImportFrom) and node.module == "__future__")
    return any(alias.name == "annotations" for node in futures for alias in node.names)
