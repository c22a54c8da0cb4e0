"""What is asked of a model, and how its answer is judged.

Each benchmark is a package here, whose `__init__.py` announces it through the hook `pytest_xrepotest_benchmarks`.
Every pytest run imports those files for their options, so they import nothing heavy.
"""

import importlib
import pkgutil
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.options import Option, Options
from pytest_xrepotest.options.core import CORE

if TYPE_CHECKING:
    from pytest_xrepotest.benchmarks.base import Benchmark


@dataclass(frozen=True)
class BenchmarkSpec:
    """What is known of a benchmark before it is imported."""

    #: The class, or its name as `"module:Class"`.
    benchmark: "type[Benchmark] | str"
    #: The options that it adds.
    options: type[Options] = Options
    #: The values that options have in it, unless the user gives others.
    defaults: Mapping[str, object] = field(default_factory=dict)
    #: More of them, which hold under pytest and not for the commands or the Python API.
    pytest_defaults: Mapping[str, object] = field(default_factory=dict)

    def load(self) -> "type[Benchmark]":
        return pkgutil.resolve_name(self.benchmark) if isinstance(self.benchmark, str) else self.benchmark


def pytest_xrepotest_benchmarks() -> dict[str, BenchmarkSpec]:
    packages = (
        importlib.import_module(f"{__name__}.{each.name}") for each in pkgutil.iter_modules(__path__) if each.ispkg
    )
    return {name: spec for package in packages for name, spec in package.pytest_xrepotest_benchmarks().items()}


def all_options(specs: Mapping[str, BenchmarkSpec]) -> dict[str, Option]:
    """The common options and the benchmarks' own, by name. Their texts name the benchmarks and their defaults."""
    if wrong := [name for name, spec in specs.items() if not isinstance(spec, BenchmarkSpec)]:
        raise UsageError(f"pytest_xrepotest_benchmarks must give a BenchmarkSpec for {wrong[0]!r}")
    found: dict[str, Option] = {}
    for declaring in dict.fromkeys([*CORE, *(spec.options for spec in specs.values())]):
        for option in declaring.declared:
            if option.name in (*found, "model"):
                raise UsageError(f"{declaring.__name__} declares {option.flag}, which already exists")
            described = option.help.replace("{benchmarks}", f"one of {', '.join(specs)}")
            found[option.name] = replace(option, help=described, default_text=_defaults_in_words(option, specs))
    return found


def _defaults_in_words(option: Option, specs: Mapping[str, BenchmarkSpec]) -> str:
    usual = option.default_text or _in_words(option.default)
    others: dict[str, list[str]] = {}
    for name, spec in specs.items():
        if option.name in spec.defaults and (own := _in_words(spec.defaults[option.name])) != usual:
            others.setdefault(own, []).append(name)
        elif option.name in spec.pytest_defaults:
            others.setdefault(f"under pytest, {_in_words(spec.pytest_defaults[option.name])}", []).append(name)
    return "; ".join(filter(None, [usual, *(f"{own} in {' and '.join(names)}" for own, names in others.items())]))


def _in_words(value: Any) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, int | float | str | Path):
        return str(value).removesuffix(".0")
    return ", ".join(value or ())
