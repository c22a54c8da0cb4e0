"""Runs that are killed, refused or out of budget stop cleanly, and go on later. The sandbox is the stand-in."""

import os
import signal
import threading

import pytest

from tests.support.cases import read_jsonl
from tests.support.endpoint import completion, failure
from tests.support.project import NEVER_CALLS, finish, round_of, spec, task_number, wait_until

pytestmark = pytest.mark.usefixtures("in_memory")
with_and_without_xdist = pytest.mark.parametrize("workers", ["-n0", "-n2"])


def test_a_killed_run_resumes_without_paying_twice(project, served, endpoint):
    project.write_tasks(6)
    released = threading.Event()
    endpoint.respond = lambda request: (task_number(request) < 3 or released.wait()) and spec(task_number(request))
    process = project.start(served, "--xrepotest-concurrency=1")
    wait_until(lambda: len(endpoint.requests) == 4, "three answers have arrived")
    os.killpg(process.pid, signal.SIGKILL)
    finish(process)
    released.set()
    with next(project.folder.rglob("detailed*.journal")).open("ab") as journal:
        journal.write(b'{"row": {"task_id": 5, "fun')
    project.run(served, "--xrepotest-concurrency=1")
    assert list(map(task_number, endpoint.requests)) == [0, 1, 2, 3, 3, 4, 5]
    project.run(served, "--xrepotest-cache=off", "--xrepotest-out=unbroken")
    assert project.summary() == project.summary("unbroken")
    assert list(project.folder.rglob("*.journal")) == []


def test_two_runs_share_a_cache_and_a_folder(project, good_model):
    project.write_tasks(6)
    halves = [project.start(good_model, "-k", half) for half in ("not add_0", "not add_5")]
    assert [finish(process).status for process in halves] == [0, 0]
    assert project.summary()["outcomes"] == {"passed": 6}


@pytest.mark.parametrize(("crashes", "outcome"), [(1, "passed"), (9, "harness_error")])
def test_a_crashed_worker_is_retried_and_never_blamed_on_the_model(project, good_model, crashes, outcome):
    project.write(
        "conftest.py",
        "import os, pathlib\n"
        "def pytest_runtest_setup(item):\n"
        f"    if 'add_1' in item.name and len(list(pathlib.Path().glob('crash-*'))) < {crashes}:\n"
        "        pathlib.Path(f'crash-{os.getpid()}').touch()\n"
        "        os._exit(1)\n",
    )
    ended = project.run(good_model, "-n2", "--junitxml=junit.xml", "--xrepotest-fail-under=test_pass_rate=100")
    assert project.outcomes() == {0: "passed", 1: outcome, 2: "passed"}
    assert (project.summary()["test_pass_rate"], ended.status) == (100, int(outcome != "passed"))
    cases = project.junit()
    assert (len(cases), "error" in cases["test_task[ruby-1-sums-add_1]"]) == (3, outcome != "passed")


def test_a_failed_call_is_an_error_that_no_threshold_forgives(project, good_model, endpoint):
    working = endpoint.respond
    endpoint.respond = lambda request: failure(500, "oops") if task_number(request) == 1 else working(request)
    arguments = (
        good_model,
        "--xrepotest-retries=0",
        "--xrepotest-fail-under=test_pass_rate=50",
        "--junitxml=junit.xml",
    )
    ended = project.run(*arguments)
    assert ended.status == pytest.ExitCode.TESTS_FAILED
    assert "judged 2 of 3, 1 harness error (left out of the rates)" in ended.output
    assert "HTTP 500: oops" in project.junit()["test_task[ruby-1-sums-add_1]"]["error"]
    assert project.summary()["test_pass_rate"] == 100
    endpoint.respond = working
    assert (project.run(*arguments).status, len(endpoint.requests)) == (0, 4)


@with_and_without_xdist
def test_a_wrong_key_stops_the_run_with_one_message(project, served, endpoint, workers):
    project.write_tasks(100)
    endpoint.script(failure(401, "Incorrect API key"))
    ended = project.run(served, workers, "--xrepotest-concurrency=4", "--xrepotest-fail-under=test_pass_rate=0")
    assert (ended.status, ended.output.count("Incorrect API key")) == (pytest.ExitCode.INTERRUPTED, 1)
    assert len(endpoint.requests) <= 4


@pytest.mark.parametrize(
    "budget",
    [
        ["--xrepotest-budget-tokens=250", "-n2"],
        ["--xrepotest-budget-cost=0.25", "--xrepotest-input-price=1000", "--xrepotest-output-price=1000"],
    ],
)
def test_a_budget_stops_the_run_with_every_paid_answer_judged(project, served, endpoint, budget):
    project.write_tasks(5)
    ended = project.run(served, *budget)
    assert (ended.status, "the budget is spent" in ended.output) == (pytest.ExitCode.INTERRUPTED, True)
    assert len(endpoint.requests) == project.summary()["judged"] == 3
    project.run(served, *budget)
    assert len(endpoint.requests) == len(read_jsonl(next(project.folder.rglob("prompts_responses.jsonl")))) == 5


def test_failed_calls_in_a_replayed_file_do_not_stop_the_run(project):
    project.write_tasks(8)
    project.run(project.replay(*["Error: 429"] * 7, spec(7)))
    assert project.summary()["outcomes"] == {"harness_error": 7, "passed": 1}


@pytest.mark.parametrize("obstacle", ["endpoint", "budget"])
def test_an_item_whose_repair_is_cut_short_is_not_scored_and_goes_on_later(project, served, endpoint, obstacle):
    project.write_tasks(1)
    endpoint.respond = lambda request: NEVER_CALLS if round_of(request) == 1 else failure(500, "oops")
    arguments = (served, "--xrepotest-repair=1", "--xrepotest-retries=0", "--xrepotest-fail-under=compiled_rate=0")
    ended = project.run(*arguments, *(["--xrepotest-budget-tokens=50"] if obstacle == "budget" else []))
    assert (ended.status != 0, "judged 0 of 1" in ended.output) == (True, True)
    endpoint.requests.clear()
    endpoint.respond = lambda request: spec(0)
    assert (project.run(*arguments).status, len(endpoint.requests), project.outcomes()) == (0, 1, {0: "passed"})


def test_each_sample_is_repaired_by_itself_and_a_reply_cut_short_is_asked_again(project, served, endpoint):
    endpoint.respond = lambda request: (
        spec(task_number(request)) if round_of(request) == 2 else completion(None, "length")
    )
    assert project.run(served, "--xrepotest-repair=1", "--xrepotest-samples=2", "-n2").status == 0
    assert [(each["answers"], each["pass@2"]) for each in project.summary()["rounds"]] == [(6, 0), (6, 100)]


def test_a_spent_budget_leaves_no_item_waiting_for_the_others(project, served, endpoint):
    project.write_tasks(4)
    options = ("--xrepotest-repair=2", "--xrepotest-min-valid=25", "--xrepotest-budget-tokens=150")
    ended = project.run(served, *options, "--xrepotest-concurrency=1")
    assert ("4 skipped" in ended.output, "the budget is spent" in ended.output) == (True, True)
