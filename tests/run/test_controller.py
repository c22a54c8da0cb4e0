"""The controller, message by message and in whole runs."""

import json
import time
from collections import Counter
from contextlib import contextmanager
from functools import partial

import pytest

from pytest_xrepotest import Outcome, Verdict
from pytest_xrepotest.errors import EndpointError, SandboxError
from pytest_xrepotest.records import Gain
from pytest_xrepotest.run.controller import Controller
from pytest_xrepotest.run.messages import GetBlob, NextJob, TakeVerdict
from pytest_xrepotest.run.worker import Connection, Worker
from pytest_xrepotest.store.archives import unpack_files
from tests.support import stand_in
from tests.support.cases import write_jsonl
from tests.support.project import spec, task_record

PASSED = TakeVerdict(verdict=Verdict(outcome=Outcome.PASSED))


@contextmanager
def started(runs, **options):
    plan = runs.plan(**options)
    controller = Controller(plan, list(plan.items), list(plan.items))
    controller.start()
    yield controller, plan
    controller.finish(grace=60)


def sender(controller, worker):
    return Connection(partial(controller.serve, worker)).send


def test_a_job_holds_all_that_judging_needs_and_no_answer_key(runs):
    write_jsonl(runs.project.folder / "tasks.jsonl", [{**task_record(0), "reference_answer": "the key"}])
    with started(runs) as (controller, plan):
        send, wanted = sender(controller, "one"), NextJob(item=next(iter(plan.items)), wants="verdict")
        assert send(wanted).answer is None
        send(PASSED)
        job = send(wanted)
        (given,) = job.tasks
        assert (job.answer.text, given.task.reference_answer, given.task.repository_folder) == (spec(0), None, None)
        assert "lib/sums.rb" in unpack_files(send(GetBlob(digest=given.repository)).content)
        send(PASSED)
        assert send(wanted).verdict == PASSED.verdict
    assert runs.project.outcomes() == {0: "passed"}


def test_a_task_takes_four_requests_once_its_file_has_had_a_control_test(runs):
    with started(runs) as (controller, plan):
        kinds = []

        def exchange(request):
            kinds.append(json.loads(request)["kind"])
            return controller.serve("one", request)

        worker, (first, second, _) = Worker(exchange, plan.settings.judging, plan.registry), plan.items
        worker.finish(first)
        kinds.clear()
        assert worker.finish(second).verdict.outcome is Outcome.PASSED
    assert kinds == ["next-job", "get-blob", "take-verdict", "next-job"]


@pytest.mark.parametrize("lost_in", ["the control test", "the answer"])
def test_a_lost_workers_job_goes_to_another_without_a_second_call(runs, lost_in):
    runs.project.write_tasks(1)
    with started(runs) as (controller, plan):
        (name,), lost = plan.items, sender(controller, "lost")
        if lost_in == "the answer":
            lost(NextJob(item=name, wants="verdict"))
            lost(PASSED)
        lost(NextJob(item=name, wants="verdict"))
        controller.forget("lost")
        Worker(partial(controller.serve, "other"), plan.settings.judging, plan.registry).finish(name)
    assert (runs.project.outcomes(), runs.calls) == ({0: "passed"}, [(0, 1)])


@pytest.mark.parametrize("workers", [1, 8])
def test_each_answer_is_asked_and_judged_once_and_a_rerun_does_neither(runs, workers):
    runs.project.write_tasks(40)
    assert runs.run(workers).overall["outcomes"] == {"passed": 40}
    assert (len(runs.calls), len(set(runs.judged)), len(runs.judged), runs.judged[0]) == (40, 41, 41, "")
    again = runs.run(workers)
    assert (again.overall["outcomes"], again.reuse.count) == ({"passed": 40}, 40)
    assert (len(runs.calls), len(runs.judged)) == (40, 41)


def test_a_broken_repository_costs_only_its_own_tasks(runs):
    project = runs.project
    project.write_tasks(12)
    source = (project.folder / "repos/sums/lib/sums.rb").read_text()
    project.write("repos/broken/lib/sums.rb", f"require 'not_installed'\n{source}")
    broken = [{**task_record(number), "file_path": "broken/lib/sums.rb"} for number in range(10)]
    write_jsonl(project.folder / "tasks.jsonl", [*broken, task_record(10), task_record(11)])
    totals = runs.run(2, concurrency=1)
    assert (totals.overall["outcomes"], totals.stop_reason) == ({"harness_error": 10, "passed": 2}, None)
    assert "cannot load such file" in totals.overall["unrunnable"]["broken"]


def test_a_lost_sandbox_in_a_control_test_condemns_no_repository(runs, monkeypatch):
    faults = iter(range(3))

    def before(code):
        if next(faults, None) is not None:
            raise SandboxError("the engine went away")

    monkeypatch.setattr(stand_in.ArithmeticRunner, "before", staticmethod(before))
    assert runs.run().overall["unrunnable"] == {}
    assert runs.project.outcomes() == {0: "harness_error", 1: "passed", 2: "passed"}


@pytest.mark.parametrize(("failing", "outcomes"), [(4, {"harness_error": 4, "passed": 26}), (30, {"harness_error": 5})])
def test_five_failed_calls_in_a_row_stop_the_run(runs, failing, outcomes):
    def reply(task_id, round):
        if task_id < failing:
            raise EndpointError(f"HTTP 500 in request {task_id}")
        return spec(task_id)

    runs.project.write_tasks(30)
    runs.reply = reply
    totals = runs.run(concurrency=1)
    assert (totals.overall["outcomes"], bool(totals.stop_reason)) == (outcomes, failing > 4)


def test_an_error_in_a_language_costs_one_item_and_keeps_its_traceback(runs, monkeypatch):
    monkeypatch.setattr(stand_in.ArithmeticRunner, "before", staticmethod(lambda code: "add_1" in code and 1 / 0))
    runs.run()
    assert Counter(runs.project.outcomes().values()) == {"passed": 2, "harness_error": 1}
    assert "ZeroDivisionError" in runs.project.rows()[1]["logs"][0]


def test_a_baseline_is_measured_once_however_many_workers_have_the_tasks_samples(runs, monkeypatch):
    measured = []

    def own_score(settings, task, language, context):
        measured.append(task.task_id)
        # Long enough for the other workers to start on the same task, if they may.
        time.sleep(0.1)
        return Gain()

    monkeypatch.setattr("pytest_xrepotest.benchmarks.unit.gain.own_score", own_score)
    assert runs.run(4, gain=True, mutation=False, samples=4).overall["judged"] == 12
    assert sorted(measured) == [0, 1, 2]
