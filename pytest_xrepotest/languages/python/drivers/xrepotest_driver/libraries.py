"""Finds the libraries that every test of a module imports, and loads them in a fork server."""

from __future__ import annotations

import ast
import builtins
import importlib
import os
import random
import socket
import sys
import sysconfig
import threading
import time
import warnings
from collections.abc import Sequence
from pathlib import Path
from types import FrameType
from typing import Any

from . import audits
from .holdings import descriptors, holds_more_than

_EARLY_HOOKS = ("pytest_addoption", "pytest_configure", "pytest_sessionstart", "pytest_collection")


class Imports:
    """Lists a control test's imports, up to the first change that could make a library load in another way."""

    def __init__(self, repository: str) -> None:
        self._repository = f"{repository}/"
        self._names: list[str] = []
        self._state = _state()
        #: The first line of each conftest file that may set something up.
        self._set_up_at: dict[str, float] = {}
        audits.listen(["exec"], self._on_exec)

    def found(self) -> list[str]:
        """Nothing, unless one of them is from outside of the standard library."""
        names = [name for name in self._names if name in sys.modules]
        installed = tuple(sysconfig.get_path(each) for each in ("purelib", "platlib"))
        return names if any(_file_of(name).startswith(installed) for name in names) else []

    def _on_exec(self, _event: str, arguments: tuple[Any, ...]) -> None:
        path, frame = getattr(arguments[0], "co_filename", ""), sys._getframe(2)
        if path.startswith(self._repository):
            if path.endswith("/conftest.py"):
                self._set_up_at[path] = _first_set_up(path)
            return
        module = getattr(frame.f_back and frame.f_back.f_locals.get("module"), "__name__", None)
        if frame.f_code.co_name != "_call_with_frames_removed" or not isinstance(module, str):
            return
        importers = _modules_in_progress(frame)
        # What a library does while it loads, it also does in the server.
        if any(not each.startswith(self._repository) for each in importers):
            return
        is_set_up = any(importers.get(each, sys.maxsize) >= line for each, line in self._set_up_at.items())
        if is_set_up or _state() != self._state:
            audits.forget(self._on_exec)
        else:
            self._names.append(module)


def _modules_in_progress(frame: FrameType | None) -> dict[str, int]:
    """The file and the current line of each."""
    found = {}
    while frame:
        if frame.f_code.co_name == "<module>" and frame.f_globals.get("__name__") != "__main__":
            found[frame.f_code.co_filename] = frame.f_lineno
        frame = frame.f_back
    return found


def _first_set_up(conftest: str) -> float:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        statements = ast.parse(Path(conftest).read_bytes()).body
    for statement in statements:
        if isinstance(statement, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
            continue
        for node in ast.walk(statement):
            is_changed = isinstance(node, (ast.Attribute, ast.Subscript)) and not isinstance(node.ctx, ast.Load)
            if is_changed or isinstance(node, ast.Call):
                return node.lineno  # type: ignore[attr-defined, no-any-return]
    has_hook = any(getattr(each, "name", "") in _EARLY_HOOKS for each in statements)
    return sys.maxsize if has_hook else float("inf")


def _state() -> object:
    variables = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
    stand_ins = [name for name, module in list(sys.modules.items()) if not isinstance(module, type(sys))]
    patched = (socket.socket, time.sleep, threading.Thread, builtins.__import__, builtins.open)
    return variables, [name for name in stand_ins if "." not in name], patched


def _file_of(name: str) -> str:
    return str(getattr(sys.modules[name], "__file__", None) or "")


class Guard:
    """Ends a server that is about to run the repository's code. Each run then starts by itself."""

    def __init__(self, repository: str) -> None:
        self._repository = f"{repository}/"
        audits.listen(["exec", "import"], self._check)

    def lift(self) -> None:
        audits.forget(self._check)

    def _check(self, event: str, arguments: tuple[Any, ...]) -> None:
        # Only a compiled module's import names a file.
        path = arguments[1] if event == "import" else getattr(arguments[0], "co_filename", None)
        if isinstance(path, str) and path.startswith(self._repository):
            os._exit(1)


def load(names: Sequence[str]) -> list[random.Random]:
    """Call it under a `Guard`. Returns the generators that seeded themselves, which each run must seed again."""
    names = list(names)
    while names and (unfit := _first_unfit(names)) is not None:
        names = [name for name in names if name.partition(".")[0] != names[unfit].partition(".")[0]]
    generators, usual = [], random.Random.seed

    def seed(generator: random.Random, a: Any = None, version: int = 2) -> None:
        if a is None:
            generators.append(generator)
        usual(generator, a, version)

    setattr(random.Random, "seed", seed)  # noqa: B010 (to a type checker, a method is final)
    for name in names:
        _import(name)
    setattr(random.Random, "seed", usual)  # noqa: B010
    return generators


def _first_unfit(names: list[str]) -> int | None:
    """Tries them in a fork. One is unfit if it fails, imports the repository, or leaves what forks would share."""
    reader, writer = os.pipe()
    if not (child := os.fork()):
        try:
            known = descriptors()
            for name in names:
                if name not in sys.modules:
                    _import(name)
                    if holds_more_than(known):
                        break
                os.write(writer, b".")
        finally:
            os._exit(0)
    os.close(writer)
    os.waitpid(child, 0)
    fit = len(os.read(reader, len(names)))
    os.close(reader)
    return fit if fit < len(names) else None


def _import(name: str) -> None:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        importlib.import_module(name)
