"""Opens the suite that a user named."""

from collections.abc import Callable, Collection
from pathlib import Path

from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.run.registry import Registry
from pytest_xrepotest.sandbox.images import Progress
from pytest_xrepotest.sandbox.providers import Provider
from pytest_xrepotest.suites import Suite, starter
from pytest_xrepotest.suites.files import file_suite
from pytest_xrepotest.suites.libraries import Libraries


def open_suite(
    tasks: str,
    repos: Path | None,
    languages: Collection[str],
    registry: Registry,
    provider: Callable[[], Provider],
    progress: Progress,
) -> Suite:
    registry.check_languages(languages)
    if tasks == starter.NAME:
        return starter.starter_suite(languages, registry.language, Libraries(provider, progress))
    path = Path(tasks).expanduser()
    if not path.exists():
        raise UsageError(f"the task file {path} does not exist; name a file, a folder of them, or `{starter.NAME}`")
    return file_suite(path, repos, languages, registry.language)
