"""From options as people write them to checked settings."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from pytest_xrepotest.benchmarks import benchmark_named
from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.options import Option
from pytest_xrepotest.settings import Settings, reads_prompts
from pytest_xrepotest.store.folders import default_output, user_cache
from pytest_xrepotest.store.nesting import parse_json

#: Values of path options that name no path.
_KEYWORDS = {
    "tasks": ("starter", "official"),
    "cache": ("off",),
    "skipped_tests": ("off",),
    "skipped_mutants": ("off",),
}
_HEADER = re.compile(r"\s*([\w!#$%&'*+.^`|~-]+)\s*[:=]\s*([ -~]*?)\s*", re.ASCII)


def make_settings(values: Mapping[str, Any], here: Path) -> Settings:
    usual = {"out": default_output(here), "cache": user_cache(), **defaults_of(values.get("benchmark", "unit"))}
    if not reads_prompts(values["model"]):
        usual.pop("repair", None)
    try:
        return Settings(**{**usual, **values})
    except ValidationError as error:
        raise UsageError("; ".join(map(_describe, error.errors()))) from None


def defaults_of(benchmark: object) -> Mapping[str, object]:
    return benchmark_named(str(benchmark)).defaults


def converted(option: Option, given: Any, base: Path) -> Any:
    """A relative path starts from `base`."""
    if option.kind == "path":
        if given in _KEYWORDS.get(option.name, ()) or (option.metavar == "PLACE" and given.startswith("hf://")):
            return None if option.name == "cache" else given
        return str(base / os.path.expanduser(given))  # noqa: PTH111 (Path's version raises for an unknown user)
    if option.name == "lang":
        return tuple(dict.fromkeys(name for each in given for name in each.lower().replace(",", " ").split()))
    if option.name == "fail_under":
        return dict(_threshold(pair) for each in given for pair in each.split(",") if pair.strip())
    if option.name == "header":
        return dict(map(_header, given))
    if option.name == "shard":
        return _parts(option, r"(\d+)\s*/\s*(\d+)", given)
    if option.name == "image":
        return dict(_parts(option, r"([^=\s]+)=(\S+)", each) for each in given)
    if option.name == "language_server":
        pairs = (_parts(option, r"([^=\s]+)=(.+)", each) for each in given)
        return tuple(sorted({language.lower(): command for language, command in pairs}.items()))
    if option.name == "install_secret":
        return tuple(each if re.fullmatch(r"\w+|~.*", each) else str(base / each) for each in map(str.strip, given))
    if option.name == "env":
        variables: dict[str, dict[str, str]] = {}
        for scope, name, value in (_parts(option, r"([^:=\s]+):(\w+)=(.*)", each) for each in given):
            variables.setdefault(scope.lower(), {})[name] = value
        return variables
    if option.name == "extra_body":
        try:
            return parse_json(given)
        except ValueError as error:
            raise UsageError(f"{option.flag} is not valid JSON: {error}") from error
    return given


def _parts(option: Option, pattern: str, given: str) -> Any:
    found = re.fullmatch(pattern, given.strip())
    if found is None:
        raise UsageError(f"{option.flag} takes {option.metavar}")
    return found.groups()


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
