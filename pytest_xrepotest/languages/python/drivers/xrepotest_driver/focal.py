"""The focal function's text."""

from __future__ import annotations
import __future__

import ast
import warnings
from importlib.util import decode_source
from types import CodeType

FUTURE_FLAGS = __future__.annotations.compiler_flag


class Focal:
    """What stands around the function in its file."""

    def __init__(self, source: bytes, start: int, end: int) -> None:
        self._before, self._after = source[:start], source[end:]
        self.first_line = self._before.count(b"\n") + 1
        self._margin = self._before.rpartition(b"\n")[2].decode("ascii", "ignore")
        # Only the first two lines can name the encoding.
        self._opening = b"".join(self._before.splitlines(keepends=True)[:2]).rstrip(b" \t")

    def file_with(self, function: bytes) -> str:
        return decode_source(self._before + function + self._after)

    def alone(self, function: bytes, owners: tuple[str, ...] = ()) -> str:
        """The function on its own lines, inside these classes and without the rest of its file, which can be long."""
        if b"nonlocal " in function:
            return self.file_with(function)
        text = decode_source(self._opening + function)[len(decode_source(self._opening)) :]
        headers = [f"{self._margin[:depth]}class {name}:\n" for depth, name in enumerate(owners)]
        if self._margin and not headers:
            headers = ["if __name__:\n"]
        return "\n" * (self.first_line - 1 - len(headers)) + "".join(headers) + f"{self._margin}{text}\n"

    def node_in(self, tree: ast.AST) -> ast.FunctionDef | ast.AsyncFunctionDef:
        functions = (node for node in ast.walk(tree) if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)))
        return next(each for each in functions if first_line(each) == self.first_line)


def first_line(definition: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) -> int:
    return min([definition.lineno, *(decorator.lineno for decorator in definition.decorator_list)])


def compiled(source: ast.Module | str | bytes, path: str, flags: int = 0) -> CodeType:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        code: CodeType = compile(source, path, "exec", flags=flags, dont_inherit=True)
    return code
