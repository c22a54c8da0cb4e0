"""`xrepotest serve`, with real containers."""

import signal
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests

from pytest_xrepotest import Reward, UsageError, load_tasks
from tests.support.engine import containers_of
from tests.support.project import NEVER_CALLS, finish, spec, wait_until
from tests.support.service import TOKEN, metric, serving

pytestmark = pytest.mark.usefixtures("token")
TASKS = ("--tasks=tasks.jsonl", "--repos=repos")


def ask(url, *pairs):
    ids, texts = zip(*pairs, strict=True)
    return Reward(service=url, patience=0)(completions=texts, language=["ruby"] * len(ids), task_id=ids)


@pytest.mark.docker
def test_it_gives_the_judges_rewards_and_finishes_its_batch_at_sigterm(project, judges):
    project.write("repos/broken/lib/sums.rb", (project.folder / "repos/sums/lib/sums.rb").read_text() + "raise")
    tasks = project.folder / "tasks.jsonl"
    tasks.write_text(tasks.read_text().replace("sums/lib", "broken/lib", 1))
    loaded = load_tasks(tasks, repos=project.folder / "repos")
    pairs = [(1, spec(1)), (1, spec(1, expected=0)), (2, NEVER_CALLS), (2, spec(2)), (2, "I cannot.")]
    expected = [judges(mutation=True).judge(loaded[number], text).reward for number, text in pairs]
    assert expected[0] > 0.05
    with serving(*TASKS, cwd=project.folder) as (url, process), ThreadPoolExecutor() as pool:
        assert url.startswith("http://127.0.0.1:")
        assert ask(url, *pairs, (0, spec(0))) == [*expected, None]
        with pytest.raises(UsageError, match="no 'ruby' task with the id 7"):
            ask(url, (7, spec(1)))
        slow = pool.submit(ask, url, (1, spec(1, expected=0, before="sleep 3")), (2, spec(2, before="# again")))
        wait_until(lambda: metric(url, "xrepotest_busy_workers"), "the batch is being judged")
        assert containers_of(process.pid)
        process.send_signal(signal.SIGTERM)
        assert (slow.result(120), process.wait(120), containers_of(process.pid)) == ([0, expected[3]], 0, [])
        with pytest.raises(requests.ConnectionError):
            requests.get(f"{url}/health", timeout=60)


@pytest.mark.docker
def test_schemathesis_finds_no_fault(project):
    with serving(*TASKS, "--no-mutation", cwd=project.folder) as (url, _):
        options = ("--checks=all", "--max-examples=50", f"--header=Authorization: Bearer {TOKEN}")
        ended = finish(project.start_program("schemathesis", "run", f"{url}/openapi.json", *options))
        assert (ended.status, metric(url, "xrepotest_answers_total") > 0) == (0, True)


def test_it_does_not_start_without_a_token_or_a_port(project):
    project.environment.pop("XREPOTEST_SERVICE_TOKEN", None)
    assert "set XREPOTEST_SERVICE_TOKEN" in project.command("serve", 2)
    project.environment["XREPOTEST_SERVICE_TOKEN"] = TOKEN
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "already in use" in project.command(f"serve --port {taken.getsockname()[1]}", 2)
    assert "port 70000" in project.command("serve --port 70000", 2)
