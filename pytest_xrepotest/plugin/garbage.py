"""Keeps Python's collector from walking thousands of objects that last, unless the run holds tests of the user's."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

import pytest

_ONLY_OUR_ITEMS = pytest.StashKey[bool]()


def collect_again_after(config: pytest.Config) -> None:
    """Call this first: clean-ups run in reverse, and pytest's own collects garbage."""
    # Only paths on the command line bring a user's tests into a run, and with them any further conftest.
    has_paths = config.args_source is pytest.Config.ArgsSource.ARGS
    has_conftest = any(name.endswith("conftest.py") for name, _ in config.pluginmanager.list_name_plugin())
    config.stash[_ONLY_OUR_ITEMS] = not (has_paths or has_conftest)
    if config.stash[_ONLY_OUR_ITEMS]:
        config.add_cleanup(gc.unfreeze)


@contextmanager
def lasting_objects(config: pytest.Config) -> Iterator[None]:
    if not (config.stash[_ONLY_OUR_ITEMS] and gc.isenabled()):
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
