"""The endpoint model against a loopback server that answers as the providers do."""

import time
from email.utils import formatdate

import pytest

from pytest_xrepotest import UsageError
from pytest_xrepotest.errors import EndpointError, RunRefused
from pytest_xrepotest.models.address import find_address
from pytest_xrepotest.settings import Settings
from tests.models.conftest import KEY, ask
from tests.support.endpoint import DROP, Reply, Stream, chunks, completion, failure

pytestmark = pytest.mark.usefixtures("waits")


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
        "stream": True,
        "stream_options": {"include_usage": True},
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
        failure(500, "Context size has been exceeded."),
        completion("half", "abort"),
        completion("half", "insufficient_system_resource"),
        completion("half", "never_seen_before"),
        Stream(chunks(completion("half").body)[:2], breaks=True),
        Stream(chunks(completion("half").body)[:3]),
        Stream([*chunks(completion("half").body)[:2], {"error": {"message": "the engine died"}}]),
        Stream(["{not json"]),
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
        Reply([{"error": {"code": 400, "message": "Not valid.", "details": [{"reason": "API_KEY_INVALID"}]}}], 400),
        Reply([{"error": {"message": "Quota", "details": [{"quotaId": "GenerateRequestsPerDayPerProject"}]}}], 429),
        failure(429, "Limit reached", {"Retry-After": "9"}, details={"error_code": "enforced_spend_limit_reached"}),
        failure(400, "You have reached your specified API usage limits."),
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


@pytest.mark.parametrize("status", [400, 404])
def test_an_unknown_model_ends_the_run(model, endpoint, status):
    endpoint.script(failure(status, "The model `tiny` does not exist", code="model_not_found"))
    with pytest.raises(RunRefused, match="`tiny` does not exist"):
        ask(model())


@pytest.mark.parametrize(
    "refusal",
    [
        failure(400, "Your messages resulted in 200000 tokens.", code="context_length_exceeded"),
        failure(400, "the request exceeds the available context size", type="exceed_context_size_error"),
        Reply({"object": "error", "message": "maximum context length is 2048 tokens"}, 400),
        Reply(b"Request Entity Too Large", 413),
    ],
)
def test_a_prompt_exceeds_the_context_only_after_a_modest_limit_was_refused(model, endpoint, refusal):
    endpoint.script(refusal)
    assert (ask(model()).limit, endpoint.requests[-1].limit) == ("context_exceeded", 512)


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
        (completion(None, "content_filter: RECITATION"), "refused"),
        (failure(403, "This model requires moderation. Your input was flagged."), "refused"),
    ],
)
@pytest.mark.parametrize("streams", [True, False])
def test_the_models_own_limits_give_an_empty_answer_from_one_request(model, endpoint, reply, limit, streams):
    endpoint.streams = streams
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
@pytest.mark.parametrize("streams", [True, False])
def test_reasoning_in_a_field_of_its_own_is_left_out(model, endpoint, reply, streams):
    endpoint.streams = streams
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


@pytest.mark.parametrize(
    "sent",
    [
        {"header": {"X-Tenant": "blue-harbour-team"}},
        {"extra_body": {"api_key": "blue-harbour-team"}},
        {"extra_body": {"upstreams": [{"auth": {"value": "Bearer blue-harbour-team"}}]}},
    ],
)
def test_any_custom_header_and_a_key_in_the_body_are_secrets(model, endpoint, sent):
    endpoint.script("You are blue-harbour-team.", failure(401, "Unknown: blue-harbour-team"))
    asked = model(**sent)
    assert (ask(asked).text, "harbour" in str(asked.identity)) == ("You are [redacted].", False)
    assert "blue-harbour-team" in str(endpoint.requests[0])
    with pytest.raises(RunRefused, match=r"Unknown: \[redacted\]"):
        ask(asked)


def test_ordinary_headers_and_fields_are_no_secrets(model, endpoint):
    said = "application/json <|end_of_text|> checkpoint-twelve"
    endpoint.script(said)
    headers = {"Accept": "application/json", "X-Model": "checkpoint-twelve"}
    asked = model(header=headers, extra_body={"eos_token": "<|end_of_text|>"})
    assert (ask(asked).text, asked.identity["sampling"]["eos_token"]) == (said, "<|end_of_text|>")


@pytest.mark.parametrize(
    ("name", "routes"),
    [("X-Model", True), ("X-Routing-Key", True), ("X-Shard", True), ("X-Api-Key", False), ("X-Request-Id", False)],
)
def test_a_header_that_may_choose_the_model_is_part_of_its_identity(model, name, routes):
    assert (model(header={name: "one"}).identity != model(header={name: "two"}).identity) == routes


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
