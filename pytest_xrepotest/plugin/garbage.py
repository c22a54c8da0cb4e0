"""Keeps Python's collector from walking thousands of tasks and items, which last for the whole run."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

import pytest


def collect_again_after(config: pytest.Config) -> None:
    """Call this first: clean-ups run in reverse, and pytest's own collects garbage."""
    config.add_cleanup(gc.unfreeze)


@contextmanager
def lasting_objects() -> Iterator[None]:
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        if was_enabled:
            gc.enable()
