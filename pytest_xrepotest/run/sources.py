"""Opens the suite that a user named."""

from collections.abc import Callable
from pathlib import Path

from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.run.registry import Registry
from pytest_xrepotest.sandbox.images import Progress
from pytest_xrepotest.sandbox.providers import Provider
from pytest_xrepotest.settings import Settings
from pytest_xrepotest.store.hub import Dataset
from pytest_xrepotest.suites import Suite, official, starter
from pytest_xrepotest.suites.files import file_suite
from pytest_xrepotest.suites.libraries import Libraries


def official_files(progress: Progress) -> official.OfficialFiles:
    return official.OfficialFiles(lambda: Dataset(progress))


def open_suite(settings: Settings, registry: Registry, provider: Callable[[], Provider], progress: Progress) -> Suite:
    scopes = (*settings.image, *settings.env)
    registry.check_languages([*settings.lang, *(scope.partition("/")[0] for scope in scopes)])
    if settings.tasks == starter.NAME:
        return starter.starter_suite(settings.lang, registry.language, Libraries(provider, progress))
    if settings.tasks == official.NAME:
        return official.official_suite(official_files(progress), settings.repos, settings.lang, registry.language)
    path = Path(settings.tasks).expanduser()
    files = sorted(path.glob("*.jsonl")) if path.is_dir() else [path]
    if not path.exists() or not files:
        fault = "holds no .jsonl file" if path.exists() else "does not exist"
        raise UsageError(f"{path} {fault}; name a task file, a folder of them, `{starter.NAME}` or `{official.NAME}`")
    in_image = settings.repos is None and bool(settings.image)
    return file_suite(files, settings.repos, settings.lang, registry.language, in_image=in_image)
