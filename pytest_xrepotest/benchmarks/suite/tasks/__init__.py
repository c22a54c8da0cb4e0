"""Tasks that are command-line tools: the starters, a user's own, and TestSuiteBench's."""

from collections.abc import Sequence
from pathlib import Path

from pytest_xrepotest.benchmarks.suite.tasks import folders, published, starters
from pytest_xrepotest.benchmarks.suite.tasks.records import Listed
from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.store.digests import digest
from pytest_xrepotest.tasks import Entry, Sources, Suite, official, starter


def tool_suite(sources: Sources) -> Suite:
    settings = sources.settings
    path = Path.cwd() if settings.tasks == official.NAME else Path(settings.tasks).expanduser().absolute()
    if settings.tasks == starter.NAME:
        return _suite(starter.NAME, starters.listing(sources), settings.lang, starters.FOLDER)
    if checkout := published.checkout_at(path, or_above=settings.tasks == official.NAME):
        return _suite(official.NAME, published.Checkout(checkout, sources).listing(), settings.lang, checkout)
    if settings.tasks == official.NAME:
        raise UsageError(
            "TestSuiteBench's specifications are in its repository, eth-sri/testsuitebench on GitHub; "
            "run in a checkout of it, or name one with --xrepotest-tasks"
        )
    return _suite(path.name, folders.listing(path), settings.lang, path)


def _suite(name: str, listing: Sequence[Listed], wanted: Sequence[str], folder: Path) -> Suite:
    present = sorted({each.language for each in listing})
    if missing := sorted(set(wanted) - set(present)):
        raise UsageError(f"{name} has no {', '.join(missing)} tools, only {', '.join(present)}")
    chosen = [each for each in listing if not wanted or each.language in wanted]
    entries = [Entry(each.language, each.name, each.name, each.name, each.load) for each in chosen]

    def content(language: str) -> str:
        return digest({each.name: each.version() for each in chosen if each.language == language})

    return Suite(name, entries, content, [folder])
