"""The Python API, on real containers."""

import os

import pytest

import pytest_xrepotest
from pytest_xrepotest import HarnessError, Judge, Outcome, Task, UsageError, build_prompt, load_tasks
from pytest_xrepotest.sandbox.docker.engine import connect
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


@pytest.mark.parametrize(
    ("call", "named"),
    [
        (lambda _: Judge(timout=5), "timout"),
        (lambda _: Judge(cache=5), "cache"),
        (lambda _: Judge("docker"), "too many positional"),
        (lambda _: load_tasks(None), "tasks"),
        (lambda _: load_tasks(lang=5), "lang"),
        (lambda _: load_tasks(lang=["go", None]), "lang"),
        (lambda _: load_tasks(language="go"), "language"),
        (lambda _: load_tasks(repos=1), "repos"),
        (lambda _: load_tasks(benchmark=None), "benchmark"),
        (lambda task: build_prompt(task.model_dump()), "task"),
        (lambda task: build_prompt(task, ["sliced"]), "mode"),
        (lambda task: build_prompt(task, top_k="many"), "top_k"),
    ],
)
def test_a_wrong_argument_is_named(tasks, call, named):
    with pytest.raises(UsageError, match=named):
        call(tasks[0])


@pytest.mark.docker
@pytest.mark.parametrize(
    ("call", "named"),
    [
        (lambda judge, task: judge.judge(task, None), "reply"),
        (lambda judge, task: judge.judge(spec(0), task), "task"),
        (lambda judge, task: judge.judge(Task(**task.model_dump()), spec(0)), "get tasks from load_tasks"),
        (lambda judge, task: judge.judge_many(None), "replies"),
        (lambda judge, task: judge.judge_many([task]), r"replies\[0\] must be a pair"),
        (lambda judge, task: judge.judge_many([(task, ""), (task, b"")]), r"the reply in replies\[1\]"),
        (lambda judge, task: judge.judge_many([], workers=0), "workers"),
        (lambda judge, task: judge.judge_many([], workers="2"), "workers"),
    ],
)
def test_a_wrong_argument_to_a_judge_is_named(judges, tasks, call, named):
    with pytest.raises(UsageError, match=named):
        call(judges(), tasks[0])


@pytest.mark.docker
@pytest.mark.parametrize("benchmark", ["equivalence", "equivalence-code", "suite", "suite-code", "patch"])
def test_a_task_of_another_benchmark_is_refused(tasks, benchmark):
    with pytest.raises(UsageError, match=f"is no task of the benchmark {benchmark};"):
        build_prompt(tasks[0], benchmark=benchmark)
    with Judge(benchmark=benchmark) as judge, pytest.raises(UsageError, match="is no task of the benchmark"):
        judge.judge(tasks[0], spec(0))


@pytest.mark.docker
def test_a_task_file_inside_its_repository_is_hidden_from_tests(judges, project):
    moved = (project.folder / "tasks.jsonl").rename(project.folder / "repos/sums/tasks.jsonl")
    task = load_tasks(moved, repos=project.folder / "repos")[0]
    verdict = judges().judge(task, spec(0, before='expect(Dir["**/*.jsonl"]).to eq([])'))
    assert verdict.outcome is Outcome.PASSED, verdict.log


@pytest.mark.docker
def test_a_harness_error_can_cost_only_its_own_place_in_a_batch(judges, tasks):
    unrunnable = tasks[1].model_copy(update={"file_path": "sums/lib/gone.rb"})
    batch = [(tasks[0], spec(0)), (unrunnable, spec(1)), (tasks[2], spec(2, expected=9))]
    first, second, third = judges().judge_many(batch, workers=1, return_exceptions=True)
    assert (first.outcome, isinstance(second, HarnessError), third.outcome) == (Outcome.PASSED, True, Outcome.FAILED)
    with pytest.raises(HarnessError, match=r"gone\.rb"):
        judges().judge_many(batch[1:2])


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
    monkeypatch.setattr("pytest_xrepotest.judge._RETRY_WAITS", (0, 0))
    relay.refuses_containers = True
    with Judge(cache=tmp_path / "cache") as judge:
        with pytest.raises(HarnessError, match="creating a container"):
            judge.judge(tasks[0], spec(0))
        assert relay.containers_created == 3
        relay.refuses_containers = False
        assert judge.judge(tasks[0], spec(0)).outcome is Outcome.PASSED
