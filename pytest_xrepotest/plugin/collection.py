"""Collects the benchmark's items, with or without paths of the user's."""

import importlib
import os
import re
from collections.abc import Collection, Generator
from types import ModuleType

import pytest

from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.plugin.garbage import lasting_objects

# Relative to another folder than the root, pytest shows our ids with `../` before them.
_PASTED_ID = re.compile(r"(?:\.\./)*xrepotest/[^:]*::test_task(?:\[(.*)\])?")


def take_pasted_ids(config: pytest.Config, known: Collection[str]) -> set[str] | None:
    """Leave only the user's paths in the arguments. Return the items that ids named, or None for all."""
    given = config.args if config.args_source is pytest.Config.ArgsSource.ARGS else []
    matches = {each: None if _is_users(config, each) else _PASTED_ID.fullmatch(each) for each in given}
    config.args = [argument for argument, match in matches.items() if not match]
    names = {match[1] for match in matches.values() if match}
    if unknown := sorted(name for name in names if name is not None and name not in known):
        raise UsageError(f"not found: {', '.join(unknown)}; --collect-only lists the items of these options")
    return names if names and None not in names else None


def _is_users(config: pytest.Config, argument: str) -> bool:
    """Our ids name no file, but a user can have a `test_task` in a folder called `xrepotest`."""
    return os.path.isfile(config.invocation_params.dir / argument.partition("::")[0])  # noqa: PTH113 (never raises)


class BenchmarkModule(pytest.Module):
    def _getobj(self) -> ModuleType:
        return importlib.import_module("pytest_xrepotest.plugin.items")


class CollectionPlugin:
    def __init__(self, module_id: str, pasted: Collection[str] | None) -> None:
        self._module_id = module_id
        self._pasted = pasted

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, session: pytest.Session, items: list[pytest.Item]) -> Generator[None]:
        path = session.config.rootpath
        module = BenchmarkModule.from_parent(session, path=path, name="xrepotest", nodeid=self._module_id)
        wanted = None if self._pasted is None else {f"test_task[{name}]" for name in self._pasted}
        with lasting_objects(session.config):
            items[:0] = [item for item in session.genitems(module) if wanted is None or item.name in wanted]
            return (yield)
