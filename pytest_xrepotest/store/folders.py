"""Where the package's own data and the user's cache are."""

import os
from pathlib import Path

import platformdirs

_PACKAGE = Path(__file__).resolve().parent.parent
_ORIGINAL_DATA = "src/experiments/evaluation/data"


def shipped(name: str) -> Path:
    """A folder that is at the root of a checkout and inside the package in a wheel."""
    in_wheel = _PACKAGE / "_data" / name
    return in_wheel if in_wheel.is_dir() else _PACKAGE.parent / name


def user_cache() -> Path:
    return Path(os.environ.get("XREPOTEST_HOME") or platformdirs.user_cache_dir("xrepotest"))


def original_checkout(start: Path) -> Path | None:
    """The checkout of XRepoTest that holds a folder, if one does. Its data stays where its scripts look."""
    return next((folder for folder in (start, *start.parents) if (folder / _ORIGINAL_DATA).parent.is_dir()), None)


def default_output(start: Path) -> Path:
    checkout = original_checkout(start)
    return checkout / _ORIGINAL_DATA if checkout else start / "data"


def subsets_folder(out: Path) -> Path:
    """Where XRepoTest keeps its subsets, if `out` is its data folder."""
    return out.parent / "agentic/task_subsets" if out.as_posix().endswith(_ORIGINAL_DATA) else out / "task_subsets"
