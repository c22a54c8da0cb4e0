"""The options as pytest's flags and ini keys, and the settings that they give."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import pytest

from pytest_xrepotest import benchmarks
from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.options import Option

if TYPE_CHECKING:
    from pytest_xrepotest.registry import Registry
    from pytest_xrepotest.settings import Settings

_INI_TYPES: dict[object, str] = {bool: "bool", int: "float", float: "float"}


def declare(parser: pytest.Parser) -> None:
    group = parser.getgroup("xrepotest", "judging model-written tests")
    # It has no ini twin, so that plain `pytest` can never start a paid run.
    group.addoption(
        "--xrepotest-model",
        metavar="MODEL",
        help="run the benchmark with a model at the endpoint, or with reference, own-tests, empty or replay:FILE",
    )
    _declare(parser, benchmarks.all_options(benchmarks.pytest_xrepotest_benchmarks()).values())


def declare_plugins(config: pytest.Config, parser: pytest.Parser) -> None:
    """Add the options of the benchmarks that other plugins and `conftest.py` files bring."""
    if offered := config.hook.pytest_xrepotest_benchmarks():
        specs = benchmarks.pytest_xrepotest_benchmarks()
        known = benchmarks.all_options(specs)
        for more in reversed(offered):
            specs |= more
        try:
            _declare(parser, (each for name, each in benchmarks.all_options(specs).items() if name not in known))
        except UsageError as error:
            raise pytest.UsageError(str(error)) from None


def _declare(parser: pytest.Parser, options: Iterable[Option]) -> None:
    for option in options:
        parser.getgroup("xrepotest").addoption(option.flag, **option.argparse_keywords())
        if option.negation:
            parser.getgroup("xrepotest").addoption(f"--xrepotest-no-{option.spelling}", **option.negating_keywords())
        # In pytest's own TOML table, a value must have its key's type.
        kind: Any = "linelist" if option.repeated else _INI_TYPES.get(option.type, "string")
        parser.addini(option.key, f"as {option.flag}", type=kind, default=None)


def declare_short_lang(parser: pytest.Parser) -> None:
    described = "the same as --xrepotest-lang"
    parser.getgroup("xrepotest").addoption(
        "--lang", action="append", dest="xrepotest_lang", metavar="LANG", help=described
    )


def registry_of(config: pytest.Config) -> "Registry":
    from pytest_xrepotest.registry import Registry

    return Registry([plugin for _, plugin in config.pluginmanager.list_name_plugin() if plugin is not None])


def read_settings(config: pytest.Config, model: str | None = None) -> "Settings":
    """`model` stands in where none is named."""
    registry, here = registry_of(config), config.invocation_params.dir
    values = {"model": config.getoption("xrepotest_model") or model}
    for option in registry.options.values():
        # A `conftest.py` that pytest loads only while it collects came too late to add its options.
        if not hasattr(config.option, option.key):
            continue
        given, base = config.getoption(option.key), here
        if given is None:
            given, base = _ini_value(config, option), config.inipath.parent if config.inipath else here
        if given not in (None, "", []):
            values[option.name] = option.parsed(given, base)
    if config.getoption("xrepotest_mutation") is False:
        # A tool that an ini file names would turn it on again.
        values.pop("mutation_tool", None)
    return registry.settings({**registry.spec(values.get("benchmark")).pytest_defaults, **values}, here)


def _ini_value(config: pytest.Config, option: Option) -> Any:
    try:
        return config.getini(option.key)
    except (TypeError, ValueError) as error:
        raise UsageError(f"{option.key} in {config.inipath}: {error}") from error
