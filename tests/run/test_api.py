"""The Python API, on real containers."""

import os

import pytest

import pytest_xrepotest
from pytest_xrepotest import HarnessError, Judge, Outcome, UsageError, build_prompt, load_tasks
from pytest_xrepotest.sandbox.engine import connect
from tests.support.engine import containers_of
from tests.support.project import spec


@pytest.fixture
def tasks(project):
    return load_tasks(project.folder / "tasks.jsonl", repos=project.folder / "repos")


def test_every_public_name_exists():
    assert all(getattr(pytest_xrepotest, name).__name__ == name for name in pytest_xrepotest.__all__)


def test_only_file_context_shows_the_rest_of_the_file(tasks):
    standard, with_file = build_prompt(tasks[1]), build_prompt(tasks[1], "file_context")
    assert tasks[1].focal_code in standard.user
    assert "RSpec" in standard.system
    assert "add_2" not in standard.user
    assert "add_2" in with_file.user
    assert with_file.user.endswith(standard.user)


def test_a_wrong_option_is_named():
    with pytest.raises(UsageError, match="timout"):
        Judge(timout=5)


@pytest.mark.docker
def test_a_batch_keeps_its_order_and_its_containers(tasks):
    before = set(containers_of(os.getpid()))
    batch = [(tasks[number % 3], spec(number % 3, expected=None if number % 2 else 99)) for number in range(8)]
    with Judge() as judge:
        assert [verdict.tests_passed for verdict in judge.judge_many(batch, workers=2)] == [False, True] * 4
        warm = set(containers_of(os.getpid())) - before
        assert judge.judge(*batch[1]).outcome is Outcome.PASSED
        assert set(containers_of(os.getpid())) - before == warm
    assert 1 <= len(warm) <= 2
    assert not warm & set(containers_of(os.getpid()))
    with pytest.raises(HarnessError, match="closed"):
        judge.judge(*batch[1])


@pytest.mark.docker
def test_a_container_that_died_is_replaced(tasks):
    before = set(containers_of(os.getpid()))
    with Judge() as judge:
        judge.judge(tasks[0], spec(0))
        (container,) = set(containers_of(os.getpid())) - before
        connect().kill(container)
        assert judge.judge(tasks[1], spec(1)).outcome is Outcome.PASSED


@pytest.mark.docker
def test_a_harness_error_is_raised_and_never_cached(tasks, relay, monkeypatch, tmp_path):
    monkeypatch.setenv("DOCKER_HOST", relay.url)
    monkeypatch.setattr("pytest_xrepotest.run.examiner._RETRY_WAITS", (0, 0))
    relay.refuses_containers = True
    with Judge(cache=tmp_path / "cache") as judge:
        with pytest.raises(HarnessError, match="creating a container"):
            judge.judge(tasks[0], spec(0))
        assert relay.containers_created == 3
        relay.refuses_containers = False
        assert judge.judge(tasks[0], spec(0)).outcome is Outcome.PASSED
