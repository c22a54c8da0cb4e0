"""The points in pytest's start where the driver forks, and the plugins that a fork server registers for all runs."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import pytest

from . import direct
from .canary import Canary
from .job import Job
from .outcomes import Tally
from .session import Phases, file_of
from .watching import Credit


class Stops:
    """A pytest plugin."""

    def __init__(self, job: Job, configured: Callable[[Any], None], collecting: Callable[[Any], None]) -> None:
        self._answer, self._configured = job.answer, configured
        self._collecting: Callable[[Any], None] | None = collecting
        self.tally = Tally()
        self.phases, self.canary = Phases(Credit(job.answer)), Canary(job.answer)
        self._collector: Any = None
        #: Whether trials may call the tests directly.
        self.is_plain = False
        #: Trials need none of these.
        self.for_judging = [self.tally, self.phases, self.canary]
        self.plugins = [*self.for_judging, self]

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(self, early_config: Any) -> Iterator[None]:
        self._configured(early_config)
        yield

    @pytest.hookimpl(trylast=True)
    def pytest_collectstart(self, collector: Any) -> None:
        if self._collecting and file_of(collector) == self._answer:
            self._collector = collector
            collecting, self._collecting = self._collecting, None
            self.canary.trust(collector.config.pluginmanager.get_plugins())
            collecting(collector)

    def pytest_collection_finish(self, session: Any) -> None:
        with suppress(Exception):
            self.is_plain = bool(session.items) and direct.comes_to_the_same(self._collector, session.items)
