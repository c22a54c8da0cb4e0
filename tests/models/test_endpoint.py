"""The endpoint model against a loopback server that answers as the providers do."""

import time
from email.utils import formatdate
from types import SimpleNamespace

import pytest

from pytest_xrepotest import Prompt, UsageError
from pytest_xrepotest.errors import EndpointError, RunRefused
from pytest_xrepotest.models import endpoint as endpoint_module
from pytest_xrepotest.models.address import find_address
from pytest_xrepotest.models.endpoint import EndpointModel
from pytest_xrepotest.settings import Settings
from tests.support.endpoint import DROP, Reply, completion, failure

KEY = "sk-loopback-0123456789abcdef"
PROMPT = Prompt(system="Be brief.", user="Test it.")


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    slept = []
    monkeypatch.setattr(endpoint_module, "time", SimpleNamespace(sleep=slept.append))
    return slept


@pytest.fixture
def model(endpoint):
    return lambda **settings: EndpointModel(Settings(**{"model": "tiny", "api_base": endpoint.url, **settings}))


def ask(model):
    return model.answer(None, PROMPT, 0)


def test_sends_what_was_set_and_records_what_served(model, endpoint):
    endpoint.script("A test.")
    answer = ask(
        model(temperature=0.3, max_tokens=99, reasoning_effort="high", extra_body={"top_k": 5}, header={"X-Team": "qa"})
    )
    (request,) = endpoint.requests
    assert request.body == {
        "model": "tiny",
        "messages": [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Test it."}],
        "temperature": 0.3,
        "max_tokens": 99,
        "reasoning_effort": "high",
        "top_k": 5,
    }
    assert (request.path, request.headers["authorization"]) == ("/v1/chat/completions", f"Bearer {KEY}")
    assert request.headers["x-team"] == "qa"
    assert (answer.text, answer.served_model, answer.usage.total_tokens) == ("A test.", "served-0501", 100)


@pytest.mark.parametrize(("samples", "temperature"), [(1, 0), (5, 0.8)])
def test_defaults_leave_room_to_reason_and_never_use_n(model, endpoint, samples, temperature):
    ask(model(samples=samples))
    body = endpoint.requests[0].body
    assert (body["temperature"], body["max_tokens"], "n" in body) == (temperature, 32768, False)


@pytest.mark.parametrize("form", ["seconds", "date", "milliseconds"])
def test_retry_after_is_obeyed(model, endpoint, waits, form):
    headers = {
        "seconds": {"Retry-After": "300"},
        "date": {"Retry-After": formatdate(time.time() + 300, usegmt=True)},
        "milliseconds": {"retry-after-ms": "300000", "Retry-After": "1"},
    }
    endpoint.script(failure(429, "Rate limit reached", headers[form]), "ok")
    assert ask(model()).text == "ok"
    assert waits == [pytest.approx(300, abs=60)]


@pytest.mark.parametrize(
    "fault",
    [
        failure(500, "oops"),
        failure(529, "overloaded"),
        failure(429, "slow down", {"Retry-After": "soon"}),
        Reply(b"<html>Bad gateway</html>", 502),
        Reply(b'{"choices": [{"mess'),
        Reply(b'{"choices"', headers={"Content-Length": 500}),
        Reply({"choices": []}),
        Reply({"error": {"code": 502, "message": "the provider went away"}}),
        Reply({"choices": [{"finish_reason": "error", "message": {"content": "half"}, "error": {"code": 502}}]}),
        DROP,
    ],
)
def test_a_passing_fault_is_retried_with_growing_waits(model, endpoint, waits, fault):
    endpoint.script(fault, fault, fault, "ok")
    assert ask(model()).text == "ok"
    assert len(waits) == 3
    assert waits[0] <= 1 <= waits[1] <= 2 <= waits[2]


def test_a_lasting_fault_is_an_error_and_never_an_answer(model, endpoint):
    endpoint.script(failure(503, "down for repairs"))
    with pytest.raises(EndpointError, match="HTTP 503: down for repairs"):
        ask(model(retries=2))
    assert len(endpoint.requests) == 3


@pytest.mark.parametrize(
    "refusal",
    [
        failure(401, f"Incorrect API key provided: {KEY}", code="invalid_api_key"),
        failure(404, "The model `tiny` does not exist", code="model_not_found"),
        failure(400, "tiny is not a valid model ID"),
        failure(429, "You exceeded your current quota", code="insufficient_quota"),
        failure(429, "Daily limit", {"Retry-After": "40000"}),
    ],
)
def test_what_cannot_get_better_ends_the_run_at_once(model, endpoint, refusal):
    endpoint.script(refusal)
    with pytest.raises(RunRefused) as raised:
        ask(model())
    assert len(endpoint.requests) == 1
    assert KEY not in str(raised.value)


def test_an_address_where_nothing_listens_ends_the_run(model, endpoint):
    endpoint.close()
    with pytest.raises(RunRefused, match=r"cannot reach tiny at http://127\.0\.0\.1"):
        ask(model())


def test_a_reasoning_models_refusals_are_learned_once(model, endpoint):
    def respond(request):
        if "max_tokens" in request.body:
            return failure(400, "Unsupported parameter. Use 'max_completion_tokens' instead.", param="max_tokens")
        if "temperature" in request.body:
            return failure(400, "Unsupported value: only the default (1) is supported.", param="temperature")
        return "ok"

    endpoint.respond = respond
    asked = model()
    assert [ask(asked).dropped_fields for _ in range(2)] == [("temperature",)] * 2
    assert len(endpoint.requests) == 4
    assert endpoint.requests[-1].body["max_completion_tokens"] == 32768


@pytest.mark.parametrize(
    ("message", "sent"),
    [
        ("max_tokens is too large: 32768. This model supports at most 16384 completion tokens", 16384),
        ("Invalid max_tokens value, the valid range of max_tokens is [1, 8192]", 8192),
        (
            "'max_tokens' or 'max_completion_tokens' is too large: 32768. This model's maximum context length is 8192",
            None,
        ),
        (
            "maximum context length is 6048 tokens. You requested 33000 (232 in the messages, 32768 in the completion)",
            None,
        ),
    ],
)
def test_a_token_limit_beyond_the_model_is_lowered(model, endpoint, message, sent):
    endpoint.script(failure(400, message), "ok")
    answer = ask(model())
    assert (answer.text, answer.dropped_fields) == ("ok", ("max_tokens",))
    assert endpoint.requests[1].body.get("max_tokens") == sent


def test_a_model_without_a_system_role_gets_one_message(model, endpoint):
    endpoint.script(failure(400, "System role not supported"), "ok")
    assert ask(model()).dropped_fields == ("system_message",)
    assert endpoint.requests[1].body["messages"] == [{"role": "user", "content": "Be brief.\n\nTest it."}]


@pytest.mark.parametrize(
    ("reply", "limit"),
    [
        (completion(None, "length"), "truncated"),
        (completion(None, "length", reasoning_content="```go\nfunc TestDraft() {}\n```"), "truncated"),
        (completion(None, "content_filter"), "refused"),
        (completion(None, refusal="I cannot help with that."), "refused"),
        (failure(400, "The response was filtered.", code="content_filter", param="prompt"), "refused"),
        (failure(400, "Your messages resulted in 200000 tokens.", code="context_length_exceeded"), "context_exceeded"),
        (
            failure(400, "the request exceeds the available context size", type="exceed_context_size_error"),
            "context_exceeded",
        ),
        (Reply({"object": "error", "message": "maximum context length is 2048 tokens"}, 400), "context_exceeded"),
        (Reply(b"Request Entity Too Large", 413), "context_exceeded"),
    ],
)
def test_the_models_own_limits_give_an_empty_answer_from_one_request(model, endpoint, reply, limit):
    endpoint.script(reply)
    answer = ask(model())
    assert (answer.text, answer.limit, len(endpoint.requests)) == ("", limit, 1)


@pytest.mark.parametrize(
    "reply",
    [
        completion("final", reasoning_content="draft"),
        completion("final", reasoning="draft"),
        completion(
            [{"type": "thinking", "thinking": [{"type": "text", "text": "draft"}]}, {"type": "text", "text": "final"}]
        ),
    ],
)
def test_reasoning_in_a_field_of_its_own_is_left_out(model, endpoint, reply):
    endpoint.script(reply)
    assert ask(model()).text == "final"


def test_a_reply_may_take_an_hour_unless_told_otherwise(model, endpoint):
    endpoint.respond = lambda request: time.sleep(1) or "late"
    assert ask(model()).text == "late"
    assert float(endpoint.requests[0].headers["x-stainless-read-timeout"]) == 3600
    with pytest.raises(EndpointError, match="Timeout"):
        ask(model(request_timeout=0.1, retries=0))


def test_a_key_that_the_endpoint_echoes_is_not_kept(model, endpoint):
    endpoint.script(f"Your key is {KEY}, your token team-secret-token-1.")
    assert (
        ask(model(header={"X-Auth": "Bearer team-secret-token-1"})).text
        == "Your key is [redacted], your token [redacted]."
    )


@pytest.mark.parametrize("path", ["", "/openai/deployments/tiny", "/openai/deployments/tiny/chat/completions"])
def test_azure_gets_its_url_and_its_key_header(model, endpoint, path):
    ask(model(api_base=f"{endpoint.url.removesuffix('/v1')}{path}?api-version=2024-10-21"))
    (request,) = endpoint.requests
    assert request.path == "/openai/deployments/tiny/chat/completions?api-version=2024-10-21"
    assert (request.headers["api-key"], request.headers.get("authorization")) == (KEY, None)


@pytest.mark.parametrize(
    ("base", "shown"),
    [
        (None, "https://api.openai.com/v1"),
        ("https://team.openai.azure.com/", "https://team.openai.azure.com/openai/v1"),
        ("https://me:hunter2@llm.example/v1/?key=abc", "https://llm.example/v1"),
    ],
)
def test_the_address_that_is_shown_holds_no_secret(base, shown):
    assert find_address(Settings(model="tiny", api_base=base)).public_url == shown


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_key_file_goes_only_to_a_named_base(model, endpoint, tmp_path, encoding):
    (tmp_path / "key").write_text("sk-from-a-file\r\n", encoding=encoding)
    ask(model(api_key_file=tmp_path / "key"))
    assert endpoint.requests[0].headers["authorization"] == "Bearer sk-from-a-file"
    with pytest.raises(UsageError, match="only to an endpoint that you name"):
        model(api_key_file=tmp_path / "key", api_base=None)
