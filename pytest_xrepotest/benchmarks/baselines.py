"""What a task's own reference achieves in an environment, which is the same for all of its samples."""

import json
import threading
from collections.abc import Callable
from typing import Any

from pytest_xrepotest.protocols import Cache


class Baselines:
    """Finds each baseline once, however many samples wait for it, with or without a cache."""

    def __init__(self) -> None:
        self._locks: dict[str, threading.Lock] = {}
        self._known: dict[str, str] = {}

    def get(self, cache: Cache, key: str, find: Callable[[], object]) -> Any:
        """`find` returns a JSON value."""
        with self._locks.setdefault(key, threading.Lock()):
            if not (kept := self._known.get(key) or cache.get("baselines", key)):
                cache.put("baselines", key, kept := json.dumps(find()))
            self._known[key] = kept
        return json.loads(kept)
