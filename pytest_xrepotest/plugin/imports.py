"""Keeps pytest from rewriting the assertions of our modules, as it does for all of a plugin's package.

It would pass over their installed bytecode. Where it cannot store its own, each process would compile them anew.
"""

import sys
from collections.abc import Sequence
from functools import partial
from importlib.machinery import ModuleSpec, PathFinder

import pytest


class _Finder:
    def find_spec(self, name: str, path: Sequence[str] | None, _target: object = None) -> ModuleSpec | None:
        return PathFinder.find_spec(name, path) if name.startswith("pytest_xrepotest.") else None


def import_without_rewriting(config: pytest.Config) -> None:
    sys.meta_path.insert(0, finder := _Finder())
    config.add_cleanup(partial(sys.meta_path.remove, finder))
