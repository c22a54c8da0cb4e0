"""The focal function's text."""

from __future__ import annotations

import ast
import warnings
from importlib.util import decode_source
from pathlib import Path

from .job import Job
from .watching import Target


class Focal:
    def __init__(self, job: Job) -> None:
        self.source = Path(job.focal).read_bytes()
        self._before, self._after = self.source[: job.start], self.source[job.end :]
        self.original = self.source[job.start : job.end]
        self.first_line = self._before.count(b"\n") + 1
        self.last_line = self.first_line + self.original.count(b"\n")
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            node = self.node_in(ast.parse(self.alone(self.original)))
        self.body_line = node.body[0].lineno
        self.target = Target(job.focal, node.name, self.first_line, node.lineno, self.last_line)

    def file_with(self, function: bytes) -> str:
        return decode_source(self._before + function + self._after)

    def alone(self, function: bytes) -> str:
        """The function on its own lines, without the rest of its file, which can take long to analyse."""
        lines = self.file_with(function).split("\n")[self.first_line - 1 : self.last_line]
        is_indented = lines[0][:1] in (" ", "\t")
        if any("nonlocal " in line for line in lines):
            return self.file_with(function)
        opening = "\n" * (self.first_line - 2) + "if __name__:\n" if is_indented else "\n" * (self.first_line - 1)
        return opening + "\n".join(lines) + "\n"

    def node_in(self, tree: ast.AST) -> ast.FunctionDef | ast.AsyncFunctionDef:
        functions = (node for node in ast.walk(tree) if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)))
        return next(each for each in functions if first_line(each) == self.first_line)


def first_line(definition: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) -> int:
    return min([definition.lineno, *(decorator.lineno for decorator in definition.decorator_list)])
