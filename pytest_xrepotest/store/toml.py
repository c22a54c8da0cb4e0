"""TOML, which the standard library reads only from Python 3.11 on."""

import sys
from pathlib import Path
from typing import Any

from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.store.depth_limit import within_depth
from pytest_xrepotest.store.text import read_text

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib


def parse_toml(text: str) -> dict[str, Any]:
    """Raise `ValueError`."""
    return dict(within_depth(lambda: tomllib.loads(text)))


def read_toml(path: Path, what: str) -> dict[str, Any]:
    try:
        return parse_toml(read_text(path, what))
    except ValueError as error:
        raise UsageError(f"{path}: not valid TOML: {error}") from error
