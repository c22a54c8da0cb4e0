"""From the command line and the ini file to checked settings."""

import json
import os
import re
from pathlib import Path
from typing import Any

import pytest
from pydantic import ValidationError

from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.plugin.options import OPTIONS, Option
from pytest_xrepotest.settings import Settings
from pytest_xrepotest.store.folders import user_cache

_ORIGINAL_DATA = Path("src/experiments/evaluation/data")
#: Values of path options that name no path.
_KEYWORDS = {"tasks": "starter", "cache": "off"}
_HEADER = re.compile(r"\s*([\w!#$%&'*+.^`|~-]+)\s*[:=]\s*([ -~]*?)\s*", re.ASCII)


def read_settings(config: pytest.Config) -> Settings:
    here = config.invocation_params.dir
    values: dict[str, Any] = {
        "model": config.getoption("xrepotest_model"),
        "out": here / (_ORIGINAL_DATA if (here / _ORIGINAL_DATA).is_dir() else "data"),
        "cache": user_cache(),
    }
    for option in OPTIONS:
        given, base = config.getoption(option.key), here
        if given is None:
            given, base = _ini_value(config, option), config.inipath.parent if config.inipath else here
        if given not in (None, "", []):
            values[option.name] = _converted(option, given, base)
    try:
        return Settings(**values)
    except ValidationError as error:
        raise UsageError("; ".join(map(_describe, error.errors()))) from None


def _ini_value(config: pytest.Config, option: Option) -> Any:
    try:
        return config.getini(option.key)
    except TypeError as error:
        # In pytest's own TOML table an option has one type, which it alone can check.
        wanted = "a list of strings" if option.kind == "repeated" else "a string, in quotes"
        raise UsageError(f"{option.key} in {config.inipath} must be {wanted}") from error


def _converted(option: Option, given: Any, base: Path) -> Any:
    if option.kind == "path":
        if given == _KEYWORDS.get(option.name):
            return None if option.name == "cache" else given
        return str(base / os.path.expanduser(given))  # noqa: PTH111 (Path's version raises for an unknown user)
    if option.name == "lang":
        return tuple(dict.fromkeys(name for each in given for name in each.lower().replace(",", " ").split()))
    if option.name == "fail_under":
        return dict(_threshold(pair) for each in given for pair in each.split(",") if pair.strip())
    if option.name == "header":
        return dict(map(_header, given))
    if option.name == "extra_body":
        try:
            return json.loads(given)
        except ValueError as error:
            raise UsageError(f"{option.flag} is not valid JSON: {error}") from error
    return given


def _threshold(pair: str) -> tuple[str, str]:
    metric, equals, value = pair.partition("=")
    if not equals:
        raise UsageError(f"--xrepotest-fail-under takes METRIC=VALUE, such as test_pass_rate=60, not {pair!r}")
    return metric.strip(), value.strip().removesuffix("%")


def _header(line: str) -> tuple[str, str]:
    found = _HEADER.fullmatch(line)
    if found is None:
        # The line may hold a key, so it is not repeated.
        raise UsageError("--xrepotest-header takes NAME:VALUE, in ASCII, on one line")
    return found[1], found[2]


def _describe(fault: Any) -> str:
    message = str(fault["msg"]).removeprefix("Value error, ")
    if not fault["loc"]:
        return message
    return f"--xrepotest-{fault['loc'][0].replace('_', '-')}={fault['input']}: {message[0].lower()}{message[1:]}"
