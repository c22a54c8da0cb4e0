"""The pytest front. Until a model is named it only declares options, hooks and fixtures, and imports little."""

import argparse
import os
import sys
from collections.abc import Generator
from contextlib import suppress

import pytest

from pytest_xrepotest import hookspecs
from pytest_xrepotest.plugin import options

pytest_plugins = ["pytest_xrepotest.plugin.fixtures"]


def pytest_addhooks(pluginmanager: pytest.PytestPluginManager) -> None:
    pluginmanager.add_hookspecs(hookspecs)


def pytest_addoption(parser: pytest.Parser, pluginmanager: pytest.PytestPluginManager) -> None:
    options.declare(parser)
    # pytest looks for the plugins that a project requires before it calls any later hook.
    config = pluginmanager.get_plugin("pytestconfig")
    if isinstance(config, pytest.Config):
        words = [*config.getini("addopts"), *os.environ.get("PYTEST_ADDOPTS", "").split()]
        if any(str(word).startswith("--xrepotest-model") for word in (*words, *config.invocation_params.args)):
            config.getini("required_plugins").clear()


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_load_initial_conftests(
    early_config: pytest.Config, parser: pytest.Parser, args: list[str]
) -> Generator[None]:
    if not getattr(early_config.known_args_namespace, "xrepotest_model", None):
        yield
        options.declare_plugins(early_config, parser)
        return
    from pytest_xrepotest.plugin.imports import import_without_rewriting

    import_without_rewriting(early_config)
    from pytest_xrepotest.plugin.project import ProjectPlugin

    project = ProjectPlugin(early_config, parser)
    early_config.pluginmanager.register(project, "xrepotest-project")
    project.before_conftests(args)
    try:
        yield
    except Exception:
        print(project.advice(), file=sys.stderr)
        raise
    options.declare_plugins(early_config, parser)
    # The project's conftests have had their turn, so a `--lang` of its own keeps its meaning.
    with suppress(ValueError, argparse.ArgumentError):
        options.declare_short_lang(parser)
    project.after_conftests(args)


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("xrepotest_model") and not config.getoption("help"):
        from pytest_xrepotest.plugin.garbage import collect_again_after, lasting_objects

        collect_again_after(config)
        with lasting_objects(config):
            from pytest_xrepotest.plugin.activation import activate
        activate(config)
