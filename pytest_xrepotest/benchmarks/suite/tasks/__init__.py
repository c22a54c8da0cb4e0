"""Tasks that are command-line tools: the starters, a user's own, and TestSuiteBench's."""

from dataclasses import replace
from pathlib import Path

from pytest_xrepotest.benchmarks.suite.tasks import folders, published, starters
from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.store.digests import digest
from pytest_xrepotest.tasks import LoadingContext, TaskSet, official, starter


def tool_tasks(context: LoadingContext) -> TaskSet:
    settings = context.settings
    path = Path.cwd() if settings.tasks == official.NAME else Path(settings.tasks).expanduser().absolute()
    if settings.tasks == starter.NAME:
        found = TaskSet.of(starters.listing(context), settings.lang, [starters.FOLDER], starter.NAME)
    elif checkout := published.checkout_at(path, or_above=settings.tasks == official.NAME):
        found = TaskSet.of(published.Checkout(checkout, context).listing(), settings.lang, [checkout], official.NAME)
    elif settings.tasks == official.NAME:
        raise UsageError(
            "TestSuiteBench's specifications are in its repository, eth-sri/testsuitebench on GitHub; "
            "run in a checkout of it, or name one with --xrepotest-tasks"
        )
    else:
        found = TaskSet.of(folders.listing(path), settings.lang, [path], ids_by_language=False)

    def content(language: str) -> str:
        """A tool's version does not cover its name."""
        return digest({each.task_id: each.version() for each in found.entries if each.language == language})

    return replace(found, digest=content)
