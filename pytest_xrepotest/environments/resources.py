"""What a run lends to the search for context."""

from collections.abc import Callable
from dataclasses import dataclass

from pytest_xrepotest.protocols import Cache, Repositories
from pytest_xrepotest.sandbox.progress import Progress
from pytest_xrepotest.sandbox.providers import Provider


@dataclass(frozen=True)
class Resources:
    #: Called only for a language server, or for a repository that is in an image.
    provider: Callable[[], Provider]
    repositories: Repositories
    cache: Cache
    #: Changes with the harness's code.
    version: str
    progress: Progress
