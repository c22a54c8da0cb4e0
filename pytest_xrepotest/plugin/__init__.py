"""The pytest front. Until a model is named it only declares options, hooks and fixtures, and imports little."""

import argparse
from collections.abc import Generator
from contextlib import suppress

import pytest

from pytest_xrepotest import hookspecs
from pytest_xrepotest.plugin import options
from pytest_xrepotest.plugin.fixtures import (
    _xrepotest_item,
    _xrepotest_sandboxes,
    answer,
    external_repo,
    pytest_generate_tests,
    verdict,
    xrepotest_task,
)

__all__ = [
    "_xrepotest_item",
    "_xrepotest_sandboxes",
    "answer",
    "external_repo",
    "pytest_generate_tests",
    "verdict",
    "xrepotest_task",
]


def pytest_addhooks(pluginmanager: pytest.PytestPluginManager) -> None:
    pluginmanager.add_hookspecs(hookspecs)


def pytest_addoption(parser: pytest.Parser) -> None:
    options.declare(parser)


@pytest.hookimpl(wrapper=True)
def pytest_load_initial_conftests(early_config: pytest.Config, parser: pytest.Parser) -> Generator[None]:
    known = early_config.known_args_namespace
    if not getattr(known, "xrepotest_model", None):
        return (yield)
    # Otherwise `testpaths` decides which conftests load, and the root one would not see our items.
    known.file_or_dir = [*known.file_or_dir, str(early_config.invocation_params.dir)]
    yield
    # The project's conftests have had their turn, so a `--lang` of its own keeps its meaning.
    with suppress(ValueError, argparse.ArgumentError):
        options.declare_short_lang(parser)


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("xrepotest_model") and not config.getoption("help"):
        from pytest_xrepotest.plugin.activation import activate

        activate(config)
