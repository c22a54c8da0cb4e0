"""The options as pytest's flags and ini keys, and the settings that they give."""

from typing import TYPE_CHECKING, Any, Literal

import pytest

from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.options import LANG, OPTIONS, Option

if TYPE_CHECKING:
    from pytest_xrepotest.settings import Settings

_NUMBERS = ("AMOUNT", "LINES", "MIB", "N", "PERCENT", "PRICE", "S", "T", "TOKENS")


def declare(parser: pytest.Parser) -> None:
    group = parser.getgroup("xrepotest", "judging model-written tests")
    # It has no ini twin, so that plain `pytest` can never start a paid run.
    group.addoption(
        "--xrepotest-model",
        metavar="MODEL",
        help="run the benchmark with a model at the endpoint, or with reference, own-tests, empty or replay:FILE",
    )
    for option in OPTIONS:
        if option.kind == "switch":
            group.addoption(option.flag, action="store_true", default=None, help=option.help)
        else:
            action = "append" if option.kind == "repeated" else "store"
            group.addoption(option.flag, action=action, metavar=option.metavar, help=option.help)
        parser.addini(option.key, f"as {option.flag}", type=_ini_type(option), default=None)


def _ini_type(option: Option) -> Literal["bool", "linelist", "float", "string"]:
    """In pytest's own TOML table, a value must have its key's type."""
    if option.kind == "switch":
        return "bool"
    if option.kind == "repeated":
        return "linelist"
    return "float" if option.metavar in _NUMBERS else "string"


def declare_short_lang(parser: pytest.Parser) -> None:
    parser.getgroup("xrepotest").addoption("--lang", action="append", dest=LANG.key, metavar="LANG", help=LANG.help)


def read_settings(config: pytest.Config, model: str | None = None) -> "Settings":
    """`model` stands in where none is named."""
    from pytest_xrepotest.options.parsing import converted, make_settings

    here = config.invocation_params.dir
    values = {"model": config.getoption("xrepotest_model") or model}
    for option in OPTIONS:
        given, base = config.getoption(option.key), here
        if given is None:
            given, base = _ini_value(config, option), config.inipath.parent if config.inipath else here
        if given not in (None, "", []):
            values[option.name] = converted(option, given, base)
    return make_settings(values, here)


def _ini_value(config: pytest.Config, option: Option) -> Any:
    try:
        return config.getini(option.key)
    except (TypeError, ValueError) as error:
        raise UsageError(f"{option.key} in {config.inipath}: {error}") from error
