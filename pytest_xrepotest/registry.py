"""Benchmarks, languages, prompt modes and models, gathered from the hooks."""

import pkgutil
from collections.abc import Iterable, Mapping
from functools import partial
from importlib.metadata import entry_points
from typing import Any

import pluggy

from pytest_xrepotest import benchmarks, hookspecs, languages, models, prompts
from pytest_xrepotest.benchmarks import Benchmark
from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.languages.other import Other
from pytest_xrepotest.models import agents
from pytest_xrepotest.models.agents.model import AgentModel, Briefing
from pytest_xrepotest.prompts.rendering import render, source_of
from pytest_xrepotest.protocols import Language, Model, PromptMode
from pytest_xrepotest.settings import Judging, Prompting, Settings

_PREFIX = "pytest_xrepotest_"


class _Manager(pluggy.PluginManager):
    def parse_hookimpl_opts(self, plugin: object, name: str) -> Any:
        """Like pytest, take a function with a hook's name as its implementation, marked or not."""
        return (super().parse_hookimpl_opts(plugin, name) or {}) if name.startswith(_PREFIX) else None


class Registry:
    def __init__(self, plugins: Iterable[object] | None = None) -> None:
        """Without `plugins`, the installed pytest plugins are used. Later ones override earlier ones."""
        manager = _Manager("pytest")
        manager.add_hookspecs(hookspecs)
        if plugins is None:
            plugins = [entry.load() for entry in entry_points(group="pytest11")]
        for plugin in (benchmarks, languages, prompts, models, agents, *plugins):
            if any(name.startswith(_PREFIX) for name in dir(plugin)):
                manager.register(plugin, name=f"{getattr(plugin, '__name__', type(plugin).__name__)}-{id(plugin)}")
        self._hook = manager.hook
        self._makers = _merged(self._hook.pytest_xrepotest_languages())
        self._languages: dict[str, Language] = {Other.name: Other()}

    def benchmark(self, settings: Judging) -> Benchmark:
        return self.benchmark_class(settings.benchmark)(settings)

    def benchmark_class(self, name: str) -> type[Benchmark]:
        found = _choose("benchmark", name, _merged(self._hook.pytest_xrepotest_benchmarks()))
        chosen: type[Benchmark] = pkgutil.resolve_name(found) if isinstance(found, str) else found
        return chosen

    @property
    def language_names(self) -> list[str]:
        return sorted(self._makers)

    def language(self, name: str) -> Language:
        if name not in self._languages:
            self._languages[name] = _choose("language", name, self._makers)()
        return self._languages[name]

    def check_languages(self, names: Iterable[str]) -> None:
        for name in names:
            if name not in self._languages:
                _choose("language", name, self._makers)

    def check_mutation_tool(self, name: str | None) -> None:
        if name is not None:
            tools = (tool for language in self._makers for tool in self.language(language).mutation_tools)
            _choose("mutation tool", name, dict.fromkeys(tools))

    def prompt_mode(self, prompting: Prompting) -> PromptMode:
        offered = _merged(self._hook.pytest_xrepotest_prompt_modes(prompting=prompting))
        mode: PromptMode = _choose("mode", prompting.mode, offered)
        return mode

    def model(self, settings: Settings) -> Model:
        model: Model | None = self._hook.pytest_xrepotest_model(settings=settings)
        if model is not None:
            return model
        known = _merged(self._hook.pytest_xrepotest_agents())
        added = agents.read_agents(settings.agents, known) if settings.agents else {}
        benchmark = self.benchmark(settings)
        if (template := benchmark.agent_template) is None:
            raise UsageError(f"an agent cannot take the {settings.benchmark} benchmark")
        briefing = Briefing(source_of(template), partial(render, template), benchmark.workspace, benchmark.toolchains)
        return AgentModel(settings, {**known, **added}, briefing)


def _merged(newest_first: list[Mapping[str, Any]]) -> dict[str, Any]:
    return {name: value for offered in reversed(newest_first) for name, value in offered.items()}


def _choose(kind: str, name: str, offered: Mapping[str, Any]) -> Any:
    if name not in offered:
        raise UsageError(f"unknown {kind} {name!r}; choose from {', '.join(sorted(offered))}")
    return offered[name]
