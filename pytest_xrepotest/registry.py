"""Benchmarks, languages, prompt modes and models, gathered from the hooks."""

from collections.abc import Iterable, Mapping
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any, TypeVar

import pluggy
from pydantic import ValidationError

from pytest_xrepotest import benchmarks, hookspecs, languages, models, prompts
from pytest_xrepotest.benchmarks.base import Benchmark
from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.languages.other import Other
from pytest_xrepotest.models import agents
from pytest_xrepotest.models.agents.model import AgentModel
from pytest_xrepotest.models.base import ModelBase, PluginModel
from pytest_xrepotest.options.core import DEFAULT_BENCHMARK
from pytest_xrepotest.protocols import Language, Model, PromptMode
from pytest_xrepotest.settings import Judging, Prompting, Settings, model_of, reads_prompts
from pytest_xrepotest.store.folders import default_output, user_cache

_PREFIX = "pytest_xrepotest_"
_Offered = TypeVar("_Offered")
_Judging = TypeVar("_Judging", bound=Judging)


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
        self.benchmarks: dict[str, benchmarks.BenchmarkSpec] = _merged(self._hook.pytest_xrepotest_benchmarks())
        self.options = benchmarks.all_options(self.benchmarks)
        self._makers = _merged(self._hook.pytest_xrepotest_languages())
        self._languages: dict[str, Language] = {Other.name: Other()}

    def benchmark(self, settings: Judging) -> Benchmark:
        return _choose("benchmark", settings.benchmark, self.benchmarks).load()(settings)

    def settings(self, values: Mapping[str, Any], here: Path) -> Settings:
        """Check the values of a run's options, and fill in the defaults. `here` is the working folder."""
        usual = {"out": default_output(here), "cache": user_cache(), **self.spec(values.get("benchmark")).defaults}
        if not reads_prompts(values["model"]):
            usual.pop("repair", None)
        try:
            settings = self.checked(Settings, {**usual, **values})
        except ValidationError as error:
            raise UsageError("; ".join(map(_in_flags, error.errors()))) from None
        for spec in self.benchmarks.values():
            settings.options(spec.options).check(settings)
        return settings

    def spec(self, benchmark: object) -> benchmarks.BenchmarkSpec:
        return _choose("benchmark", str(benchmark or DEFAULT_BENCHMARK), self.benchmarks)

    def checked(self, kind: type[_Judging], values: Mapping[str, Any]) -> _Judging:
        """Make settings that also hold the benchmarks' own options. Raise pydantic's `ValidationError`."""
        own: dict[str, Any] = {}
        for declaring in dict.fromkeys(spec.options for spec in self.benchmarks.values()):
            given = {option.name: values[option.name] for option in declaring.declared if option.name in values}
            own |= model_of(declaring)(**given).model_dump(mode="json")
        weighed = (each for each in map(self.options.__getitem__, own) if each.decisive and each.is_for_judging)
        decisive = {option.name for option in weighed if option.name in values and own[option.name] != option.default}
        implied = {each.implies: True for name, each in self.options.items() if each.implies and own.get(name)}
        return kind(**{**implied, **values, **own, "own_options": {name: name in decisive for name in own}})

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

    def model(self, settings: Settings) -> ModelBase:
        kind, _, stored = settings.model.partition(":")
        benchmark, path = self.benchmark(settings), Path(stored).expanduser() if kind == "replay" and stored else None
        if path and (replayed := benchmark.replay(path)):
            return replayed if isinstance(replayed, ModelBase) else PluginModel(replayed, [path])
        model: Model | None = self._hook.pytest_xrepotest_model(settings=settings)
        if model is not None:
            return model if isinstance(model, ModelBase) else PluginModel(model)
        known = _merged(self._hook.pytest_xrepotest_agents())
        added = agents.read_agents(settings.agents, known) if settings.agents else {}
        return AgentModel(settings, {**known, **added}, benchmark)


def _merged(newest_first: list[Mapping[str, Any]]) -> dict[str, Any]:
    return {name: value for offered in reversed(newest_first) for name, value in offered.items()}


def _choose(kind: str, name: str, offered: Mapping[str, _Offered]) -> _Offered:
    if name not in offered:
        raise UsageError(f"unknown {kind} {name!r}; choose from {', '.join(sorted(offered))}")
    return offered[name]


def _in_flags(fault: Any) -> str:
    message = str(fault["msg"]).removeprefix("Value error, ")
    if not fault["loc"]:
        return message
    return f"--xrepotest-{fault['loc'][0].replace('_', '-')}={fault['input']}: {message[0].lower()}{message[1:]}"
