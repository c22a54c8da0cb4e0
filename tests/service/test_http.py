"""The routes and the client, over real connections."""

import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import requests

from pytest_xrepotest import HarnessError, Reward, UsageError
from pytest_xrepotest.service import app
from pytest_xrepotest.service.client import Client
from pytest_xrepotest.service.messages import MOST_ANSWERS, MOST_BYTES, ROUTE, Result
from tests.support.project import wait_until
from tests.support.service import SIGNED, TOKEN, Gate, in_thread, metric, reply

pytestmark = pytest.mark.usefixtures("token")
JSON = {**SIGNED, "Content-Type": "application/json"}


@pytest.fixture(scope="module")
def url():
    with in_thread(lambda given: Result(outcome="passed", reward=len(given.reply), reason=given.reply[:20])) as found:
        yield found


def post(url, *texts, **options):
    answers = [reply(each).model_dump() for each in texts]
    return requests.post(url + ROUTE, json={"answers": answers}, headers=SIGNED, timeout=60, **options)


def rewards(url, texts, patience=60):
    return [each.reward for each in Client(url, patience).results(list(map(reply, texts)))]


@pytest.mark.parametrize(
    "given", [None, "", "Bearer", "Bearer x", f"Basic {TOKEN}", TOKEN, f"Bearer {TOKEN}x", "Bearer é"]
)
def test_only_the_health_check_answers_without_the_token(url, given):
    routes = requests.get(f"{url}/openapi.json", headers=SIGNED, timeout=60).json()["paths"]
    paths = {*routes, "/openapi.json", "/docs", "/redoc", "/", "/health/", "/health/%2e%2e/metrics"} - {"/health"}
    assert {ROUTE, "/metrics"} < paths
    headers = {} if given is None else {"Authorization": given}
    for path in paths:
        for method in ("GET", "POST", "HEAD", "OPTIONS"):
            assert requests.request(method, url + path, headers=headers, data="{", timeout=60).status_code == 401
    assert requests.get(f"{url}/health", headers=headers, timeout=60).json() == {"detail": "ok"}


@pytest.mark.parametrize(
    ("body", "status", "named"),
    [
        ('{"answers": [{"language": "go", "task_id": 1, "reply": "", "image": "x"}]}', 422, "answers.0.image"),
        ('{"answers": [], "repos": "/"}', 422, "repos"),
        ('{"answers": [{"language": "go", "task_id": true, "reply": ""}]}', 422, "task_id"),
        ('{"answers": [{"language": "go", "task_id": NaN, "reply": ""}]}', 422, "task_id"),
        ('{"answers": [{"language": "go", "task_id": 1}]}', 422, "reply: Field required"),
        ('{"answers": [], "\\ud800": 1}', 422, "body"),
        ('{"answers": ', 422, "JSON"),
        pytest.param("[" * 100_000, 400, "body", id="deep"),
        ("\xff\xfe\xfd", 400, "body"),
    ],
)
def test_a_wrong_body_is_refused_with_its_cause(url, body, status, named):
    response = requests.post(url + ROUTE, body.encode("latin-1"), headers=JSON, timeout=60)
    assert (response.status_code, named in response.json()["detail"]) == (status, True), response.text


def test_half_a_character_is_no_fault(url):
    body = '{"answers": [{"language": "go", "task_id": "a", "reply": "x\\ud800"}]}'
    assert requests.post(url + ROUTE, body, headers=JSON, timeout=60).json()["results"][0]["reason"] == "x\ufffd"
    assert rewards(url, ["x\ud800", ""]) == [2, 0]


def test_what_is_too_large_is_refused_and_the_client_sends_it_in_parts(url):
    chunks = (b" " * 65536 for _ in range(MOST_BYTES // 65536 + 1))
    unsized = requests.post(url + ROUTE, chunks, headers=JSON, timeout=60)
    for response in (post(url, *range(MOST_ANSWERS + 1)), post(url, "x" * MOST_BYTES), unsized):
        assert (response.status_code, response.headers["Retry-After"]) == (413, "0")
    sizes = [MOST_BYTES // 2, MOST_BYTES // 2 + 1, MOST_BYTES, *range(2 * MOST_ANSWERS)]
    assert rewards(url, ("x" * size for size in sizes)) == [None if size == MOST_BYTES else size for size in sizes]


def test_a_full_queue_refuses_at_once_and_the_client_comes_back():
    gate = Gate(is_open=False)
    with in_thread(gate, capacity=4) as url, ThreadPoolExecutor() as pool:
        first = pool.submit(rewards, url, range(4))
        wait_until(lambda: metric(url, "xrepotest_queued_answers") == 4, "the queue is full")
        refused = post(url, 9)
        assert (refused.status_code, refused.headers["Retry-After"]) == (429, "1")
        # To wait for room takes no patience.
        second = pool.submit(rewards, url, range(10, 17), patience=0)
        wait_until(lambda: metric(url, "xrepotest_refusals_total", status="429") > 1, "the client was refused")
        gate.opened.set()
        assert (first.result(60), second.result(60)) == (list(range(4)), list(range(10, 17)))
        assert metric(url, "xrepotest_results_total", outcome="passed") == len(gate.seen) == 11


def test_a_slow_batch_shows_signs_of_life(monkeypatch):
    monkeypatch.setattr(app, "HEARTBEAT_SECONDS", 0.01)
    gate = Gate(is_open=False)
    with in_thread(gate) as url, post(url, 1, stream=True) as response:
        chunks = response.iter_content(None)
        assert next(chunks) == b" "
        gate.opened.set()
        assert json.loads(b"".join(chunks))["results"][0]["reward"] == 1


def test_a_client_that_leaves_does_not_take_anothers_answer_along():
    gate = Gate(is_open=False)
    with in_thread(gate, workers=1) as url:
        post(url, 1, 2, stream=True).close()
        with post(url, 2, stream=True) as staying:
            gate.opened.set()
            assert staying.json()["results"][0]["reward"] == 2


def test_a_failing_sandbox_shows_in_the_health_check_and_is_asked_again():
    failed = Result(outcome="harness_error", reward=None, reason="no engine", transient=True)
    script = [failed] * 4 + [Result(outcome="passed", reward=1, reason="", line_coverage=100)]
    with in_thread(lambda _: script.pop(0)) as url:
        assert (rewards(url, [1]), requests.get(f"{url}/health", timeout=60).status_code) == ([None], 503)
        assert (rewards(url, [1]), requests.get(f"{url}/health", timeout=60).status_code) == ([1], 200)


def test_the_client_outlasts_what_a_load_balancer_sends_for_a_lost_replica():
    whole = b' {"results": [{"outcome": "passed", "reward": 0.5, "reason": ""}]}'
    script = [(502, b"<html>"), (200, b"  "), (200, whole[:30]), (200, whole)]

    class Balancer(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            status, body = script.pop(0)
            self.send_response(status)
            self.end_headers()
            self.wfile.write(body)

    with HTTPServer(("127.0.0.1", 0), Balancer) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        assert (rewards(f"http://127.0.0.1:{server.server_port}", [1]), script) == ([0.5], [])
        server.shutdown()


def test_a_service_that_stays_away_is_an_error_and_no_batch_of_nones():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(HarnessError, match=r"no results for 0\.2 s.*refused"):
            rewards(f"http://127.0.0.1:{unused.getsockname()[1]}", [1], patience=0.2)


def test_the_token_comes_from_its_variable_alone(url, monkeypatch, tmp_path):
    (tmp_path / "netrc").write_text("default login me password secret\n")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    monkeypatch.setenv("XREPOTEST_SERVICE_TOKEN", f" {TOKEN}\r\n")
    assert rewards(f"{url}/", ["abc"]) == [3]
    for given, said in {"other": "does not accept the token", "": "set XREPOTEST_SERVICE_TOKEN", "é": "ASCII"}.items():
        monkeypatch.setenv("XREPOTEST_SERVICE_TOKEN", given)
        with pytest.raises(UsageError, match=said):
            rewards(url, [1])


@pytest.mark.parametrize("address", ["localhost:8000", "ftp://x", "http://", "http://x:port", "http://me:secret@x", ""])
def test_a_wrong_address_is_said_at_once(address):
    with pytest.raises(UsageError, match="such as http") as caught:
        Reward(service=address)
    assert "secret" not in str(caught.value)
