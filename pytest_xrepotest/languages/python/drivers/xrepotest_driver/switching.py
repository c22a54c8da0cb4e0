"""Puts a mutant in the focal function's place, in memory only."""

from __future__ import annotations
import __future__

import ast
import builtins
import gc
import warnings
from collections.abc import Callable, Iterator
from importlib.machinery import SourceFileLoader
from types import CodeType, FunctionType
from typing import Any

from .focal import Focal

_STEP = "__xrepotest_step__"
_FUTURE_FLAGS = __future__.annotations.compiler_flag


class Switch:
    def __init__(self, focal: Focal) -> None:
        self._focal = focal
        self._loaded: list[FunctionType] = []

    def find_loaded(self) -> bool:
        """Whether the functions that exist by now can take a mutant's code as they are."""
        functions = (each for each in gc.get_objects() if type(each) is FunctionType)
        self._loaded = [each for each in functions if self._focal.target.is_code(each.__code__)]
        if not self._loaded:
            return True
        # A decorator or an import hook may have compiled it with changes, which a mutant must get too.
        module = _compiled(self._focal.source, self._loaded[0].__code__.co_filename, 0)
        written = next(filter(self._focal.target.is_code, _nested(module)))
        return all("<locals>" not in each.__qualname__ and each.__code__ == written for each in self._loaded)

    def compile(self, function: bytes) -> CodeType | None:
        """The code for the functions that are loaded, if any are."""
        if not self._loaded:
            return None
        old, owners = self._loaded[0].__code__, self._loaded[0].__qualname__.split(".")[:-1]
        node: ast.stmt = self._counting_steps(ast.parse(self._focal.alone(function)), old.co_freevars)
        # The function is compiled inside its classes, so that private names and `super()` work.
        for name in reversed(owners):
            owner: Any = ast.parse(f"class {name}: pass").body[0]
            owner.body = [node]
            owner.lineno = owner.end_lineno = self._focal.last_line + 1
            node = owner
        module = _compiled(ast.Module([node], []), old.co_filename, old.co_flags & _FUTURE_FLAGS)
        return next(filter(self._focal.target.is_code, _nested(module)))

    def turn_on(self, function: bytes, code: CodeType | None, step: Callable[[], None]) -> None:
        setattr(builtins, _STEP, step)
        for each in self._loaded if code else ():
            each.__code__ = code or each.__code__
        usual = SourceFileLoader.get_code

        def get_code(loader: SourceFileLoader, name: str) -> CodeType | None:
            if not self._focal.target.is_file(loader.path):
                return usual(loader, name)
            tree = ast.parse(self._focal.file_with(function))
            self._counting_steps(tree, ())
            return _compiled(tree, loader.path, 0)

        setattr(SourceFileLoader, "get_code", get_code)  # noqa: B010 (to a type checker, a method is final)

    def _counting_steps(self, tree: ast.AST, free_names: tuple[str, ...]) -> ast.stmt:
        function = self._focal.node_in(tree)
        loops = [node for node in ast.walk(function) if isinstance(node, (ast.For, ast.AsyncFor, ast.While))]
        for node in loops:
            node.body.insert(0, _statement(f"{_STEP}()", node))
        # New code must close over the same names as the old, even where the mutant no longer uses them.
        added = [f"{_STEP}()", *(f"if False: {name}" for name in free_names)]
        start = int(ast.get_docstring(function) is not None)
        function.body[start:start] = [_statement(each, function) for each in added]
        return function


def is_switched(code: CodeType) -> bool:
    return _STEP in code.co_names


def _statement(text: str, beside: ast.AST) -> ast.stmt:
    statement = ast.parse(text).body[0]
    for node in ast.walk(statement):
        ast.copy_location(node, beside)
    return statement


def _compiled(tree: ast.Module | bytes, path: str, flags: int) -> CodeType:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        code: CodeType = compile(tree, path, "exec", flags=flags, dont_inherit=True)
    return code


def _nested(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from _nested(constant)
