"""When a layer that had to go without something is installed again.

A log does not say reliably whether the cause will pass. So the next run tries again, and later runs ever more rarely.
"""

import time

from pydantic import BaseModel

from pytest_xrepotest.sandbox import owners
from pytest_xrepotest.store.cache import FolderCache
from pytest_xrepotest.store.digests import digest
from pytest_xrepotest.store.folders import user_cache

_HOUR = 3600
#: In seconds, after the first, second and later attempts. The last one repeats.
_WAITS = (0, _HOUR / 6, _HOUR, 6 * _HOUR, 24 * _HOUR, 7 * 24 * _HOUR)


class Attempts(BaseModel):
    """Those that ended with the same incomplete image."""

    count: int = 0
    retry_at: float = 0
    #: The process that made the latest one.
    owner: str = ""

    @classmethod
    def of(cls, image_id: str) -> "Attempts":
        return cls.model_validate_json(FolderCache(user_cache()).get("installs", digest(image_id)) or "{}")

    def is_due(self) -> bool:
        """A run's workers do not repeat what its controller has just tried."""
        is_of_this_run = self.count == 1 and self.owner != owners.current() and owners.is_running(self.owner)
        return time.time() >= self.retry_at and not is_of_this_run

    def record_another(self, image_id: str) -> None:
        retry_at = time.time() + _WAITS[min(self.count, len(_WAITS) - 1)]
        latest = Attempts(count=self.count + 1, retry_at=retry_at, owner=owners.current())
        FolderCache(user_cache()).put("installs", digest(image_id), latest.model_dump_json())
