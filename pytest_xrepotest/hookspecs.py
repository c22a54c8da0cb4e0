"""The hooks that a `conftest.py` or a plugin can implement. The built-in parts use the same ones."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

import pluggy

if TYPE_CHECKING:
    from pytest_xrepotest.benchmarks import BenchmarkSpec
    from pytest_xrepotest.protocols import Agent, Language, Model, PromptMode
    from pytest_xrepotest.settings import Prompting, Settings

hookspec = pluggy.HookspecMarker("pytest")


@hookspec
def pytest_xrepotest_benchmarks() -> Mapping[str, BenchmarkSpec] | None:
    """Return benchmarks by the name that `--xrepotest-benchmark` takes.

    Every pytest run calls this hook to learn the options, so it should import little.
    """


@hookspec
def pytest_xrepotest_prompt_modes(prompting: Prompting) -> Mapping[str, PromptMode] | None:
    """Return prompt modes by the name that `--xrepotest-mode` takes. The argument may be left out."""


@hookspec
def pytest_xrepotest_languages() -> Mapping[str, Callable[[], Language]] | None:
    """Return, by the name that `--lang` takes, a function that makes each language."""


@hookspec
def pytest_xrepotest_agents() -> Mapping[str, Agent] | None:
    """Return coding agents by the name that follows `--xrepotest-model=agent:`."""


@hookspec(firstresult=True)
def pytest_xrepotest_model(settings: Settings) -> Model | None:
    """Return the model that `settings.model` names, or None to leave it to others."""
