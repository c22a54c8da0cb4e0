"""Makes numba run Python's own code, whose lines can be seen. Its results may differ, so such a run decides nothing."""

from __future__ import annotations

import importlib
import os
from typing import Any


def turn_off() -> None:
    os.environ["NUMBA_DISABLE_JIT"] = "1"
    numba, numpy = importlib.import_module("numba"), importlib.import_module("numpy")

    def vectorize(first: Any = None, **_options: object) -> Any:
        """The variable has no effect on it. Its argument is the function, or a list of signatures."""
        return numpy.vectorize(first) if hasattr(first, "__code__") else numpy.vectorize

    vars(numba)["vectorize"] = vectorize
