"""The public fixtures. A test that uses a task, an answer or a verdict runs once for each task and sample."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from pytest_xrepotest.plugin.external import ExternalRepos, Sandboxes
    from pytest_xrepotest.plugin.working import WorkingPlugin
    from pytest_xrepotest.records import Answer, Task, Verdict

ITEM_FIXTURE = "_xrepotest_item"
WORKING: pytest.StashKey[WorkingPlugin] = pytest.StashKey()


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if ITEM_FIXTURE in metafunc.fixturenames and WORKING in metafunc.config.stash:
        names = metafunc.config.stash[WORKING].item_names
        # Without `ids`, pytest replaces long names, and a project's hook may replace any.
        metafunc.parametrize(ITEM_FIXTURE, names, ids=names, indirect=True)


@pytest.fixture
def _xrepotest_item(request: pytest.FixtureRequest) -> str:
    if WORKING not in request.config.stash:
        pytest.skip("needs --xrepotest-model")
    if not hasattr(request, "param"):
        pytest.fail("name this fixture as an argument, so that the test can run once for each task", pytrace=False)
    return str(request.param)


@pytest.fixture
def xrepotest_task(request: pytest.FixtureRequest, _xrepotest_item: str) -> Task:
    """The benchmark task."""
    return request.config.stash[WORKING].task(_xrepotest_item)


@pytest.fixture
def answer(request: pytest.FixtureRequest, _xrepotest_item: str) -> Answer:
    """The model's reply to the task."""
    return request.config.stash[WORKING].answer(_xrepotest_item)


@pytest.fixture
def verdict(request: pytest.FixtureRequest, _xrepotest_item: str) -> Verdict:
    """How the reply fared. It is judged and counted once, however many tests ask."""
    return request.config.stash[WORKING].verdict(_xrepotest_item, request.node)


@pytest.fixture(scope="session")
def _xrepotest_sandboxes(pytestconfig: pytest.Config) -> Iterator[Sandboxes]:
    from pytest_xrepotest.plugin.external import Sandboxes

    with closing(Sandboxes(pytestconfig)) as sandboxes:
        yield sandboxes


@pytest.fixture
def external_repo(request: pytest.FixtureRequest, _xrepotest_sandboxes: Sandboxes) -> Iterator[ExternalRepos]:
    """Call it with a git URL and a commit for a copy to patch, whose own tests run in the sandbox."""
    from pytest_xrepotest.plugin.external import ExternalRepos

    with closing(ExternalRepos(request.node, _xrepotest_sandboxes)) as repos:
        yield repos
