"""Opens the suite that a user named."""

from collections.abc import Callable

from pytest_xrepotest.benchmarks import benchmark_for
from pytest_xrepotest.registry import Registry
from pytest_xrepotest.sandbox.progress import Progress
from pytest_xrepotest.sandbox.providers import Provider
from pytest_xrepotest.settings import Settings
from pytest_xrepotest.tasks import Sources, Suite


def open_suite(settings: Settings, registry: Registry, provider: Callable[[], Provider], progress: Progress) -> Suite:
    scopes = (*settings.image, *settings.env)
    registry.check_languages([*settings.lang, *(scope.partition("/")[0] for scope in scopes)])
    return benchmark_for(settings).tasks(Sources(settings, registry.language, provider, progress))
