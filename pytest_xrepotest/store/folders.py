"""Where the package's own data and the user's cache are."""

import os
from pathlib import Path

import platformdirs

_PACKAGE = Path(__file__).resolve().parent.parent


def shipped(name: str) -> Path:
    """A folder that is at the root of a checkout and inside the package in a wheel."""
    in_wheel = _PACKAGE / "_data" / name
    return in_wheel if in_wheel.is_dir() else _PACKAGE.parent / name


def user_cache() -> Path:
    return Path(os.environ.get("XREPOTEST_HOME") or platformdirs.user_cache_dir("xrepotest"))
