"""Runs pytest under the repository's own set-up, less the settings that concern a whole suite."""

from __future__ import annotations

import inspect
import os
import signal
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any

import pytest

from .django_setup import DjangoSetup
from .job import Job
from .watching import Credit

#: The keys are the names under which pytest and its plugins store their options.
_FOR_ONE_PROCESS: dict[str, object] = {
    "cov_source": [],
    "numprocesses": None,
    "dist": "no",
    "tx": [],
    "distload": False,
    "looponfail": False,
    "maxfail": 0,
    "lf": False,
    "stepwise": False,
    "testmon": False,
    "usepdb": False,
    "doctestmodules": False,
    "xmlpath": None,
    "htmlpath": None,
    "durations": None,
    "strict_config": False,
    "randomly_reorganize": False,
    "random_order_enabled": False,
    "verbose": -1,
    "reportchars": "fE",
}
_UNSELECTED: dict[str, object] = {
    "keyword": "",
    "markexpr": "",
    "deselect": None,
    "ignore": None,
    "ignore_glob": None,
    "pyargs": False,
}
# A plugin that could not be installed must not stop the rest.
_LENIENT = ("-o", "required_plugins=", "-o", "strict_config=false", "-W", "ignore::pytest.PytestConfigWarning")


class Settings:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._options = {**_FOR_ONE_PROCESS, "randomly_seed": job.seed}
        if job.answer:
            self._options.update(_UNSELECTED, file_or_dir=[job.answer])

    def seed(self, seed: int) -> None:
        self._options["randomly_seed"] = seed

    @pytest.hookimpl(hookwrapper=True)
    def pytest_load_initial_conftests(self, early_config: Any, parser: Any, args: list[str]) -> Iterator[None]:
        self._override(early_config.known_args_namespace)
        yield
        for option in parser.parse_known_and_unknown_args(args)[1]:
            if option.startswith("-") and option in args:
                at = args.index(option)
                has_value = "=" not in option and not args[at + 1].startswith("-")
                del args[at : at + 1 + has_value]

    @pytest.hookimpl(hookwrapper=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> Iterator[None]:
        self._override(config.option)
        if self._job.answer:
            config.args[:] = [self._job.answer]
        if self._job.answer and not self._job.is_own_test:
            # The prompt asks for these names.
            for setting, prefix in (("python_functions", "test"), ("python_classes", "Test")):
                config.addinivalue_line(setting, prefix)
        yield

    def _override(self, options: object) -> None:
        vars(options).update({name: value for name, value in self._options.items() if hasattr(options, name)})


class OwnTests:
    """An answer can import or inherit tests from elsewhere, such as an installed library. They never run."""

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        items[:] = [item for item in items if self._is_own(item)]

    def _is_own(self, item: pytest.Item) -> bool:
        function = function_of(item)
        code = getattr(function, "__code__", None)
        # A decorator without `functools.wraps` leaves only its own wrapper to see.
        is_borrowed = code and code.co_filename != file_of(item) and code.co_name.startswith("test")
        return function is not None and not is_borrowed


class Phases:
    """Tells a `Credit` when a test is at work, and sees how a test's own code ends."""

    def __init__(self, credit: Credit) -> None:
        self.credit = credit
        self._asked_for: set[str] = set()
        self._has_raised = False
        #: A test that raised an exception was reported as passed.
        self.is_contradicted = False

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Iterator[None]:
        self._asked_for = _fixtures_asked_for(item)
        yield

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Iterator[None]:
        before = self.credit.is_testing
        self.credit.is_testing = before or fixturedef.argname in self._asked_for
        yield
        self.credit.is_testing = before

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, Any, None]:
        self.credit.is_testing = True
        outcome = yield
        self.credit.is_testing = False
        # pytest keeps the errors of a `unittest` case aside.
        self._has_raised = outcome.excinfo is not None or bool(getattr(item, "_excinfo", None))

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "call":
            self.is_contradicted |= self._has_raised and report.passed and not hasattr(report, "wasxfail")
            self._has_raised = False


def function_of(item: pytest.Item) -> Any:
    function = getattr(item, "function", None)
    if not callable(function):
        return None
    return inspect.unwrap(getattr(getattr(function, "hypothesis", None), "inner_test", function))


def file_of(item: pytest.Item) -> str:
    """pytest has had `path` since version 7."""
    return str(getattr(item, "path", None) or item.fspath)


def _fixtures_asked_for(item: Any) -> set[str]:
    """The fixtures that the test or its file asks for, and those that they need. The repository adds the others."""
    known = getattr(item, "_fixtureinfo", None)
    if known is None:
        return set()
    pending = [*known.argnames, *(name for mark in item.iter_markers("usefixtures") for name in mark.args)]
    for name, definitions in known.name2fixturedefs.items():
        if any(getattr(each.func, "__module__", None) == item.module.__name__ for each in definitions):
            pending.append(name)
    found = set()
    while pending:
        if (name := pending.pop()) not in found:
            found.add(name)
            pending += [needed for each in known.name2fixturedefs.get(name, ()) for needed in each.argnames]
    return found


def run_pytest(job: Job, *plugins: object, options: tuple[str, ...] = (), settings: Settings | None = None) -> int:
    """On the job's answer, or without one on all the tests that the repository's settings select."""
    # The local sandbox has the host's plugins, but not the checkout that an editable install of ours points to.
    arguments = [*options, *_LENIENT, "-p", "no:xrepotest", "--tb=short", "--color=no", "--disable-warnings"]
    if job.support != "all":
        arguments += [f"-Wdefault::{kind}Warning" for kind in ("Deprecation", "PendingDeprecation", "Future")]
    if job.support in ("settings", "none"):
        arguments.append("--noconftest")
    if job.support == "none":
        arguments += [
            "-c",
            os.devnull,
            f"--rootdir={Path.cwd()}",
            f"--confcutdir={Path.cwd()}",
            "--import-mode=importlib",
        ]
        os.environ.update(PYTEST_ADDOPTS="", PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")
    else:
        plugins = (DjangoSetup(job), *plugins)
    # A shell starts its background jobs with this signal ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    arguments += filter(None, [job.answer])
    return int(pytest.main(arguments, [settings or Settings(job), OwnTests(), *plugins]))
