"""Puts a version of the focal function in the place of the loaded one."""

from __future__ import annotations

import ast
import gc
import warnings
import weakref
from pathlib import Path
from types import CodeType, FunctionType

from .events import nested_in
from .focal import FUTURE_FLAGS, Focal, compiled
from .job import Job
from .watching import Target


class Switch:
    def __init__(self, job: Job, target: Target) -> None:
        self._job, self._target = job, target
        self._loaded: list[FunctionType] = []
        self._as_written: weakref.ref[CodeType] | None = None

    def note_compiled(self, source: bytes, module: CodeType) -> None:
        """An import has compiled this as the focal file."""
        if self._as_written is None and source == Path(self._job.focal).read_bytes():
            self._as_written = weakref.ref(self._own_code(module))

    def take_original_out(self) -> bool:
        """Whether the loaded functions can take a mutant's code as they are, and nothing else holds the original's."""
        source = Path(self._job.focal).read_bytes()
        self._focal = Focal(source, self._job.start, self._job.end)
        functions = (each for each in gc.get_objects() if type(each) is FunctionType)
        self._loaded = [each for each in functions if self._target.is_code(each.__code__)]
        if not self._loaded or any("<locals>" in each.__qualname__ for each in self._loaded):
            return False
        old = self._loaded[0].__code__
        self._owners = tuple(self._loaded[0].__qualname__.split(".")[:-1])
        self._path, self._flags, self._free_names = old.co_filename, old.co_flags & FUTURE_FLAGS, old.co_freevars
        try:
            ours = self._compile(source[self._job.start : self._job.end])
            empty = self._compile(f"def {old.co_name}(): pass".encode())
        except (SyntaxError, StopIteration):
            return False
        # A decorator or an import hook may have compiled it with changes, which a mutant must get too.
        is_as_written = self._as_written is not None and self._as_written() is old
        is_one_code = len({id(each.__code__) for each in self._loaded}) == 1
        if not (is_as_written and is_one_code and ours.co_freevars == self._free_names):
            return False
        remains = weakref.ref(old)
        del old
        self._put(empty)
        return remains() is None

    def turn_on(self, function: bytes) -> None:
        self._put(self._compile(function))

    def _put(self, code: CodeType) -> None:
        with warnings.catch_warnings():
            # Python warns when a generator's code makes way for a plain function's.
            warnings.simplefilter("ignore")
            for each in self._loaded:
                each.__code__ = code

    def _compile(self, function: bytes) -> CodeType:
        """Inside its classes, so that private names and `super()` work."""
        text = self._focal.alone(function, self._owners)
        code = self._own_code(compiled(text, self._path, self._flags))
        if code.co_freevars == self._free_names:
            return code
        # New code must close over the same names as the old, even where the mutant no longer uses them.
        tree = ast.parse(text)
        self._focal.node_in(tree).body += [ast.Expr(ast.Name(name, ast.Load())) for name in self._free_names]
        return self._own_code(compiled(ast.fix_missing_locations(tree), self._path, self._flags))

    def _own_code(self, module: CodeType) -> CodeType:
        return next(filter(self._target.is_code, nested_in(module)))
