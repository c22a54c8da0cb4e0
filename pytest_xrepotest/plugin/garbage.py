"""Keeps Python's collector from walking thousands of tasks again and again while they are being listed."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        # What was made lasts for the run. This pair moves it to the oldest generation without a walk.
        gc.freeze()
        gc.unfreeze()
        if was_enabled:
            gc.enable()
