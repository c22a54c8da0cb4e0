"""Calls plain test functions directly, since collecting and reporting them takes pytest most of a trial's time.

The clean run, which is always pytest's, shows whether that comes to the same.
"""

from __future__ import annotations

import importlib.util
import itertools
import logging
import sys
import warnings
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any, NamedTuple

import pytest

from .outcomes import fate_after
from .session import file_of

_PARAMETERS: Any = type(pytest.param())
#: Generators, coroutines, and functions with `*` or `**` parameters.
_NOT_PLAIN = 0x04 | 0x08 | 0x20 | 0x80 | 0x200
_SPECIAL = ("setup", "teardown", "setUp", "tearDown", "pytest_", "pytestmark", "__test__", "__init__", "__new__")
_OF_A_TEST = (
    *("pytest_runtest_protocol", "pytest_runtest_setup", "pytest_runtest_call", "pytest_runtest_teardown"),
    *("pytest_runtest_makereport", "pytest_runtest_logreport", "pytest_pyfunc_call", "pytest_runtestloop"),
    *("pytest_runtest_logstart", "pytest_runtest_logfinish", "pytest_generate_tests", "pytest_collection_modifyitems"),
    *("pytest_fixture_setup", "pytest_fixture_post_finalizer"),
)


class _NotPlain(Exception):
    pass


class _Test(NamedTuple):
    owner: type | None
    function: FunctionType
    arguments: dict[str, object]
    #: In the order in which pytest calls them.
    fixtures: dict[str, FunctionType]

    def run(self) -> None:
        values = dict(self.arguments)
        for name, fixture in self.fixtures.items():
            values[name] = fixture(**{each: values[each] for each in _needs(fixture)})
        bound = [self.owner()] if self.owner else []
        function: Any = self.function
        function(*bound, **{each: values[each] for each in _needs(function)[len(bound) :]})


def comes_to_the_same(collector: Any, items: list[Any]) -> bool:
    """Whether these are all of pytest's tests, in its order, and only their own plain fixtures act on them."""
    config = collector.config
    homes = (each.function.__module__ for name in _OF_A_TEST for each in getattr(config.hook, name).get_hookimpls())
    if not all(str(home).startswith(("_pytest.", f"{__package__}.")) for home in homes):
        return False
    # Such a filter also fails a test for what pytest finds after it, such as an exception in a thread.
    if any(each[0] == "error" for each in warnings.filters) or config.getini("log_level") or config.option.log_level:
        return False
    tests = _tests(collector, collector.obj)
    return tests is not None and len(tests) == len(items) and all(map(_is_item, tests, items))


def _is_item(test: _Test, item: Any) -> bool:
    given = item.callspec.params if hasattr(item, "callspec") else {}
    if set(given) != set(test.arguments) or set(item.fixturenames) != {*given, *test.fixtures}:
        return False
    definitions = item._fixtureinfo.name2fixturedefs
    has_its_fixtures = all(definitions[name][-1].func is each for name, each in test.fixtures.items())
    is_alike = has_its_fixtures and all(given[name] is value for name, value in test.arguments.items())
    return is_alike and type(item) is pytest.Function and (item.cls, item.function) == test[:2]


class Direct:
    """Made once, before the trials are forked."""

    def __init__(self, collector: Any, code: CodeType | None) -> None:
        """`code` is the answer's, with its assertions rewritten."""
        self._collector, config = collector, collector.config
        plugins = config.pluginmanager
        if capture := plugins.get_plugin("capturemanager"):
            capture.resume_global_capture()
        # As while a test runs. This handler raises an error if a message cannot be formatted.
        if logs := plugins.get_plugin("logging-plugin"):
            logging.getLogger().addHandler(logs.caplog_handler)
        file = Path(file_of(collector))
        is_usual = config.option.importmode == "prepend" and config.option.assertmode == "rewrite"
        with suppress(ValueError):
            is_usual &= not config.getini("consider_namespace_packages")
        self._code = code if is_usual and not file.with_name("__init__.py").exists() else None
        self._folder = str(file.parent)
        spec = importlib.util.spec_from_file_location(
            file.stem, file, loader=plugins.rewrite_hook if is_usual else None
        )
        assert spec
        self._module = importlib.util.module_from_spec(spec)

    def run(self, on_test: Callable[[], None]) -> str | None:
        """Imports the answer, and returns the mutant's fate. None leaves the tests to pytest."""
        try:
            module = self._import()
        except BaseException as error:
            skip = getattr(sys.modules.get("unittest"), "SkipTest", ())
            return "survived" if getattr(error, "allow_module_level", isinstance(error, skip)) else "crash"
        tests = _tests(self._collector, module)
        for test in tests or ():
            on_test()
            try:
                with warnings.catch_warnings():
                    test.run()
            except BaseException as error:
                if fate := fate_after(error):
                    return fate
        return None if tests is None else "survived"

    def _import(self) -> Any:
        """As pytest imports a file outside of any package."""
        if self._code is None:
            return self._collector.obj
        if sys.path[0] != self._folder:
            sys.path.insert(0, self._folder)
        sys.modules[self._module.__name__] = self._module
        exec(self._code, vars(self._module))
        return self._module


def _tests(collector: Any, module: Any) -> list[_Test] | None:
    try:
        return list(_tests_in(collector, None, vars(module)))
    except Exception:
        return None


def _tests_in(collector: Any, owner: type | None, in_module: dict[str, Any]) -> Iterator[_Test]:
    unittest = sys.modules.get("unittest")
    for name, member in list((vars(owner) if owner else in_module).items()):
        if name.startswith(_SPECIAL):
            raise _NotPlain
        if isinstance(member, type):
            is_case = unittest is not None and issubclass(member, unittest.TestCase)
            if collector.classnamefilter(name) and not owner and member.__bases__ == (object,):
                yield from _tests_in(collector, member, in_module)
            elif is_case or collector.classnamefilter(name):
                raise _NotPlain
        elif callable(member) and not name.startswith("__") and collector.funcnamefilter(name):
            for arguments in _arguments(member):
                fixtures = _fixtures(_needs(member)[bool(owner) :], arguments, in_module)
                yield _Test(owner, member, arguments, dict(fixtures))


def _needs(function: FunctionType) -> tuple[str, ...]:
    """The parameters that pytest fills."""
    code = function.__code__
    if code.co_flags & _NOT_PLAIN or code.co_kwonlyargcount or code.co_posonlyargcount:
        raise _NotPlain
    return code.co_varnames[: code.co_argcount - len(function.__defaults__ or ())]


def _fixtures(
    names: Iterable[str], given: Container[str], in_module: dict[str, Any]
) -> Iterator[tuple[str, FunctionType]]:
    """Those behind the names, each after what it needs. A plain one returns a new value for each test that asks."""
    for name in names:
        if name not in given:
            defined = in_module[name]
            # pytest renamed this in version 8.4.
            marker = getattr(defined, "_fixture_function_marker", None) or defined._pytestfixturefunction
            if marker.scope != "function" or marker.params is not None or marker.autouse:
                raise _NotPlain
            yield from _fixtures(_needs(defined.__wrapped__), given, in_module)
            yield name, _undecorated(defined.__wrapped__)


def _undecorated(function: Any, *allowed: str) -> FunctionType:
    if type(function) is not FunctionType or set(vars(function)) - {*allowed}:
        raise _NotPlain
    return function


def _arguments(function: Any) -> Iterator[dict[str, object]]:
    tables = [_table(mark) for mark in vars(_undecorated(function, "pytestmark")).get("pytestmark", ())]
    for rows in itertools.product(*tables):
        yield {name: value for row in rows for name, value in row}


def _table(mark: Any) -> list[list[tuple[str, object]]]:
    names, rows = mark.args
    ids = mark.kwargs.get("ids", rows)
    is_plain = mark.name == "parametrize" and set(mark.kwargs) <= {"ids"} and isinstance(rows, (list, tuple, range))
    if not is_plain or len(ids) != len(rows):
        raise _NotPlain
    is_single = isinstance(names, str) and "," not in names
    names = [name.strip() for name in names.split(",") if name.strip()] if isinstance(names, str) else names
    table = []
    for row in rows:
        values = row.values if isinstance(row, _PARAMETERS) else [row] if is_single else row
        if len(values) != len(names) or (isinstance(row, _PARAMETERS) and row.marks):
            raise _NotPlain
        table.append(list(zip(names, values)))  # noqa: B905 (not in Python 3.8)
    return table
