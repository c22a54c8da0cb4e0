"""What the parts of a run share: languages, repositories, the cache and a provider of sandboxes."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

from pytest_xrepotest.environments.pool import Environments
from pytest_xrepotest.environments.tracing import Traces
from pytest_xrepotest.protocols import Cache, Language, Repositories
from pytest_xrepotest.sandbox import providers
from pytest_xrepotest.sandbox.progress import Progress
from pytest_xrepotest.settings import Judging
from pytest_xrepotest.store.code_digests import judging_digest


@dataclass
class Resources:
    """The engine is reached only on first use, so that listing tasks or writing prompts needs none."""

    settings: Judging
    language_for: Callable[[str], Language]
    repositories: Repositories
    cache: Cache
    progress: Progress
    #: The provider, if there is one already.
    chosen: providers.Provider | None = None
    #: Whether a failed install is tried again. In a run it is not, so that all its tasks fare alike.
    lasting: bool = False
    #: Whether all tests to be run ship with this package, so that they may run with no isolation.
    trusted: bool = False
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def provider(self) -> providers.Provider:
        with self._lock:
            if self.chosen is None:
                self.chosen = providers.choose(self.settings, self.progress, lasting=self.lasting, trusted=self.trusted)
            return self.chosen

    def environments(self) -> Environments:
        """A new pool, which its user closes."""
        return Environments(self.provider(), self.repositories, self.cache)

    @cached_property
    def traces(self) -> Traces:
        return self.traces_in(self.environments())

    def traces_in(self, pool: Environments) -> Traces:
        return Traces(pool, self.cache, judging_digest(), self.settings.build_timeout, self.progress)
