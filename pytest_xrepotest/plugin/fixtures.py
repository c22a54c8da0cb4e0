"""The public fixtures. A test that uses one runs once for each task and sample."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from pytest_xrepotest.plugin.judging import JudgingPlugin
    from pytest_xrepotest.records import Answer, Task, Verdict

ITEM_FIXTURE = "_xrepotest_item"
JUDGING: pytest.StashKey[JudgingPlugin] = pytest.StashKey()


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if ITEM_FIXTURE in metafunc.fixturenames and JUDGING in metafunc.config.stash:
        metafunc.parametrize(ITEM_FIXTURE, metafunc.config.stash[JUDGING].item_names, indirect=True)


@pytest.fixture
def _xrepotest_item(request: pytest.FixtureRequest) -> str:
    if JUDGING not in request.config.stash:
        pytest.skip("needs --xrepotest-model")
    if not hasattr(request, "param"):
        pytest.fail("name this fixture as an argument, so that the test can run once for each task", pytrace=False)
    return str(request.param)


@pytest.fixture
def xrepotest_task(request: pytest.FixtureRequest, _xrepotest_item: str) -> Task:
    """The benchmark task."""
    return request.config.stash[JUDGING].task(_xrepotest_item)


@pytest.fixture
def answer(request: pytest.FixtureRequest, _xrepotest_item: str) -> Answer:
    """The model's reply to the task."""
    return request.config.stash[JUDGING].answer(_xrepotest_item)


@pytest.fixture
def verdict(request: pytest.FixtureRequest, _xrepotest_item: str) -> Verdict:
    """How the reply fared. It is judged and counted once, however many tests ask."""
    return request.config.stash[JUDGING].verdict(_xrepotest_item, request.node)
