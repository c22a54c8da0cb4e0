"""Runs that are killed, starved or failed by their surroundings lose nothing and blame no model."""

import os
import resource
import signal

import pytest

from tests.support.engine import children_of, containers_of, runs_a_process
from tests.support.project import finish, spec, task_number, wait_until

pytestmark = pytest.mark.docker
with_and_without_xdist = pytest.mark.parametrize("workers", ["-n0", "-n2"])


def sleeper_in(process):
    """Wait until one of a run's tests is asleep. Return its container, and the run's processes."""

    def look():
        family = [process.pid, *children_of(process.pid)]
        asleep = [container for container in containers_of(*family) if runs_a_process(container, "sleep ")]
        return asleep and (asleep[0], family)

    return wait_until(look, "a test sleeps")


def start_with_a_sleeper(project, *arguments, seconds=600):
    model = project.replay(spec(0), spec(1, before=f'system("sleep {seconds}")'), spec(2))
    return project.start(model, "--xrepotest-timeout=900", *arguments)


@pytest.mark.parametrize(
    ("workers", "send", "sent"),
    [("-n0", os.killpg, signal.SIGINT), ("-n2", os.killpg, signal.SIGINT), ("-n2", os.kill, signal.SIGTERM)],
)
def test_an_interrupt_writes_what_is_done_and_leaves_no_container(project, workers, send, sent):
    process = start_with_a_sleeper(project, workers)
    _, family = sleeper_in(process)
    wait_until(
        lambda: any(b'"row"' in log.read_bytes() for log in project.folder.rglob("detailed*.journal")), "one is done"
    )
    send(process.pid, sent)
    assert finish(process).status == pytest.ExitCode.INTERRUPTED
    assert set(project.outcomes().values()) == {"passed"}
    assert containers_of(*family) == []


@with_and_without_xdist
def test_after_sigkill_containers_end_by_themselves(project, workers):
    process = start_with_a_sleeper(project, workers)
    _, family = sleeper_in(process)
    process.kill()
    wait_until(lambda: not containers_of(*family), "the containers are gone")
    assert finish(process).status == -signal.SIGKILL


def test_a_cached_rerun_starts_no_container_and_a_change_is_never_stale(project, good_model, endpoint, relay):
    project.environment["DOCKER_HOST"] = relay.url
    project.run(good_model)
    first = project.summary()
    ended = project.run(good_model, "-n2")
    # Both are the first run's: one for the prompts' list of libraries, and one for the verdicts.
    assert (relay.containers_created, len(endpoint.requests), project.summary()) == (2, 3, first)
    assert "this run's own calls used 0" in ended.output

    endpoint.respond = lambda request: spec(task_number(request), expected=99)
    project.run(good_model, "--xrepotest-mode=file_context", "--xrepotest-out=other")
    assert set(project.outcomes("other").values()) == {"failed"}

    source = project.folder / "repos/sums/lib/sums.rb"
    source.write_text(source.read_text() + "def Sums.add_1(_) = 0\n")
    project.run(good_model)
    assert (len(endpoint.requests), project.outcomes()) == (6, {0: "passed", 1: "failed", 2: "passed"})


def test_a_full_disk_stops_the_run_and_corrupts_nothing(project, good_model, endpoint):
    project.write_tasks(8)
    project.run(good_model, "-k", "add_7")
    before = project.rows()
    endpoint.respond = lambda request: f"{spec(task_number(request))}\n{'Some more words. ' * 1000}"
    process = project.start(good_model, "--xrepotest-concurrency=1")
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (60_000, 60_000))
    ended = finish(process)
    assert (ended.status, "stopped early: cannot write" in ended.output) == (pytest.ExitCode.INTERRUPTED, True)
    assert project.rows()[-1] == before[0]
    project.run(good_model, "-n2")
    assert (project.summary()["outcomes"], len(endpoint.requests)) == ({"passed": 8}, 8)


def test_an_engine_that_restarts_under_a_test_costs_no_verdict(project, relay):
    project.environment["DOCKER_HOST"] = relay.url
    process = start_with_a_sleeper(project, seconds=3)
    sleeper_in(process)
    relay.cut()
    # One for the prompts, the one that was lost, and its replacement.
    assert (finish(process).status, relay.containers_created) == (0, 3)


def test_a_broken_environment_stops_the_run_early(project, good_model, endpoint):
    project.write_tasks(60)
    source = project.folder / "repos/sums/lib/sums.rb"
    source.write_text(f'require "not_installed"\n{source.read_text()}')
    ended = project.run(good_model, "--xrepotest-concurrency=2", "--tb=no", "-rN")
    assert ended.status == pytest.ExitCode.INTERRUPTED
    assert "stopped early: 5 tasks in a row failed the same way" in ended.output
    assert project.summary()["outcomes"] == {"harness_error": 5}
    assert len(endpoint.requests) < 15


def test_answers_and_results_inside_a_repository_are_hidden_from_tests(project):
    project.write_tasks(1)
    look = spec(0, before='expect(Dir["**/*.jsonl"] + Dir["**/v1"]).to eq([])')
    project.replay(look)
    for name in ("answers.jsonl", "tasks.jsonl"):
        (project.folder / name).rename(project.folder / "repos/sums" / name)
    inside = (
        "--xrepotest-tasks=repos/sums/tasks.jsonl",
        "--xrepotest-out=repos/sums/data",
        "--xrepotest-cache=repos/sums/cache",
    )
    for timeout in (30, 31):
        ended = project.run(
            "--xrepotest-model=replay:repos/sums/answers.jsonl", *inside, f"--xrepotest-timeout={timeout}"
        )
        assert ended.status == 0
