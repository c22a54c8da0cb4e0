"""Servers with limits of their own, in the providers' words and in words that nobody has used yet."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from pytest_xrepotest.errors import EndpointError, RunRefused
from pytest_xrepotest.records import Usage
from pytest_xrepotest.settings import Settings
from tests.models.conftest import ask
from tests.support.endpoint import Reply, Stream, chunks, completion, failure

#: The status, the wording, and whether the prompt counts against the server's 8,000 tokens.
SERVERS = {
    "openai": (400, "max_tokens is too large: {limit}. This model supports at most 8000 completion tokens", False),
    "openai-rate": (429, "Request too large on tokens per min (TPM): Limit 8000, Requested {total}.", True),
    "groq": (413, "Request too large on tokens per minute (TPM): Limit 8000, Requested {total}", True),
    "sglang": (400, "Over the maximum context length of 8000: {read} from the input and {limit} for the reply", True),
    "vllm": (400, "'max_tokens' or 'max_completion_tokens' is too large: {limit}. The context length is 8000", True),
    "unseen": (422, "Das geht so nicht.", True),
    "unseen-numbers": (400, "Kontingent: 8,000. Verlangt: {total}.", True),
    "unseen-rate": (429, "Kontingent: 8000. Verlangt: {total}.", True),
    "unseen-rate-without-numbers": (429, "Bitte warten.", True),
}


def size(request):
    return len(str(request.body["messages"])) // 4


def limited(name):
    status, wording, is_shared = SERVERS[name]

    def respond(request):
        read, limit = size(request), request.limit
        fits = limit + read * is_shared <= 8000
        return "ok" if fits else failure(status, wording.format(limit=limit, read=read, total=limit + read))

    return respond


@pytest.mark.parametrize("name", SERVERS)
def test_a_token_limit_is_found_once_a_run_and_recorded(model, endpoint, name):
    endpoint.respond, asked = limited(name), model()
    first = ask(asked, "word " * 200)
    assert (first.text, first.dropped_fields, first.token_limit) == ("ok", ("max_tokens",), endpoint.requests[-1].limit)
    # Where the server states its limit, nearly all of it is used.
    assert first.token_limit >= (7500 if "8" in SERVERS[name][1] else 4096)
    endpoint.requests.clear()
    assert [ask(asked, "word " * words).text for words in (100, 400, 250)] == ["ok"] * 3
    assert len(endpoint.requests) == 3


def test_calls_that_are_refused_together_share_one_search(model, endpoint):
    endpoint.respond, asked = limited("unseen"), model()
    with ThreadPoolExecutor(8) as pool:
        assert {each.text for each in pool.map(lambda _: ask(asked), range(8))} == {"ok"}
    assert [each.limit for each in endpoint.requests if each.limit not in (32768, 4096)] == [16384, 8192]


def test_one_long_prompt_does_not_lower_the_limit_of_the_others(model, endpoint):
    endpoint.respond, asked = limited("unseen"), model()
    assert [ask(asked, "word " * words).token_limit for words in (5000, 100, 5100, 120)] == [1024, 4096, 1024, 4096]


@pytest.mark.parametrize("name", ["sglang", "vllm", "unseen", "unseen-numbers"])
def test_a_prompt_that_does_not_fit_with_a_modest_limit_exceeds_the_context(model, endpoint, name):
    endpoint.respond, asked = limited(name), model()
    assert [ask(asked, "word " * words).limit for words in (9000, 100)] == ["context_exceeded", None]


@pytest.mark.parametrize("name", ["openai-rate", "groq", "unseen-rate", "unseen-rate-without-numbers"])
def test_a_prompt_over_the_accounts_rate_is_not_the_models_failure(model, endpoint, name):
    endpoint.respond = limited(name)
    with pytest.raises(EndpointError):
        ask(model(), "word " * 9000)


@pytest.mark.parametrize("refusals", [1, 3, 4, 5, 9])
@pytest.mark.parametrize("wording", ["Slow down.", "Limit 60000, Used 58000, Requested 32775."])
def test_an_ordinary_rate_limit_does_not_lower_the_limit(model, endpoint, refusals, wording):
    endpoint.script(*[failure(429, wording)] * refusals, "ok")
    assert ask(model()).token_limit is None


@pytest.mark.parametrize("status", [400, 403, 404, 422, 429])
def test_a_refusal_of_every_call_ends_the_run_whatever_its_words(model, endpoint, status):
    endpoint.script(failure(status, "Konto gesperrt."))
    asked = model()
    with pytest.raises(RunRefused, match=f"HTTP {status}: Konto gesperrt"):
        ask(asked)
    sent = len(endpoint.requests)
    with pytest.raises(RunRefused, match="Konto gesperrt"):
        ask(asked)
    assert len(endpoint.requests) == sent


@pytest.mark.parametrize("status", [400, 403])
def test_one_refused_prompt_costs_only_itself(model, endpoint, status):
    endpoint.respond = lambda request: failure(status, "Verboten.") if "poison" in request.prompt else "ok"
    asked = model()
    if status == 403:
        assert ask(asked, "poison").limit == "refused"
    else:
        with pytest.raises(EndpointError, match="Verboten"):
            ask(asked, "poison")
    assert (ask(asked).text, endpoint.requests[-1].limit) == ("ok", 32768)


@pytest.mark.parametrize("wording", ["`{}` is not supported", "Das geht so nicht."])
@pytest.mark.parametrize("field", ["stream", "stream_options", "temperature"])
def test_a_field_that_is_refused_is_left_out_from_then_on(model, endpoint, field, wording):
    endpoint.respond = lambda request: failure(400, wording.format(field)) if field in request.body else "ok"
    asked = model()
    first = ask(asked)
    assert (first.text, first.token_limit, bool(first.usage.total_tokens)) == ("ok", None, True)
    endpoint.requests.clear()
    assert (ask(asked).text, len(endpoint.requests)) == ("ok", 1)


def test_a_server_that_never_finishes_a_stream_is_asked_without_one(model, endpoint):
    cut = Stream(chunks(completion("half").body)[:3])
    endpoint.respond, asked = lambda request: cut if "stream" in request.body else "ok", model()
    assert [ask(asked).text for _ in range(3)] == ["ok"] * 3
    endpoint.requests.clear()
    assert (ask(asked).text, len(endpoint.requests)) == ("ok", 1)


def test_the_tokens_of_a_broken_stream_count_even_if_the_call_fails(model, endpoint):
    broken = Stream(chunks(completion("x" * 600, reasoning_content="y" * 300).body)[:3], breaks=True)
    endpoint.script(broken, "ok", broken)
    asked = model(retries=1)
    assert ask(asked).usage == Usage(prompt_tokens=70 + 6, completion_tokens=30 + 300, estimated_tokens=306)
    with pytest.raises(EndpointError) as raised:
        ask(asked)
    assert raised.value.usage.total_tokens == 2 * 306


def response(status="completed", **more):
    output = [
        {"type": "reasoning", "summary": [{"type": "summary_text", "text": "draft"}]},
        {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "final"}]},
    ]
    usage = {"input_tokens": 70, "output_tokens": 30, "total_tokens": 100}
    usage |= {"input_tokens_details": {"cached_tokens": 64}, "output_tokens_details": {"reasoning_tokens": 20}}
    return {"object": "response", "model": "served-pro", "status": status, "output": output, "usage": usage, **more}


@pytest.mark.parametrize("streams", [True, False])
@pytest.mark.parametrize(
    "refusal",
    [
        failure(404, "This model is only supported in v1/responses and not in v1/chat/completions.", param="model"),
        failure(404, "This is not a chat model."),
        failure(400, "The chatCompletion operation does not work with the specified model."),
    ],
)
def test_a_model_that_answers_only_on_the_responses_api(model, endpoint, refusal, streams):
    def respond(request):
        if not request.path.endswith("/responses"):
            return refusal
        if "temperature" in request.body:
            return failure(400, "Unsupported parameter: 'temperature' is not supported with this model.")
        whole = response()
        events = [{"type": "response.output_text.delta", "delta": "final"}]
        return Stream([*events, {"type": "response.completed", "response": whole}]) if streams else Reply(whole)

    endpoint.respond = respond
    answer = ask(model(reasoning_effort="high"))
    assert (answer.text, answer.served_model, answer.token_limit) == ("final", "served-pro", None)
    assert (answer.usage.cached_tokens > 0, answer.usage.reasoning_tokens > 0) == (True, True)
    sent = endpoint.requests[-1].body
    assert (sent["max_output_tokens"], sent["reasoning"], sent["store"]) == (32768, {"effort": "high"}, False)


def test_a_response_can_be_cut_short_or_fail(model, endpoint):
    failed = response("failed", error={"code": "server_error", "message": "oops"})
    cut = response("incomplete", incomplete_details={"reason": "max_output_tokens"})
    endings = (Stream([{"type": f"response.{each['status']}", "response": each}]) for each in (failed, cut))
    endpoint.script(failure(404, "No such route."), *endings)
    answer = ask(model())
    assert (answer.limit, answer.usage.total_tokens) == ("truncated", 200)
    endpoint.respond = lambda request: Reply(response()) if "input" in request.body else failure(404, "No such route.")
    assert [ask(model(max_tokens=limit)).limit for limit in (30, 31)] == ["truncated", None]


@pytest.mark.parametrize("streams", [True, False])
@pytest.mark.parametrize(
    "counts",
    [
        {"prompt_tokens_details": {"cached_tokens": 60}, "completion_tokens_details": {"reasoning_tokens": 20}},
        {"prompt_cache_hit_tokens": 60, "completion_tokens": 10},
    ],
)
def test_cached_and_reasoning_tokens_are_counted_and_priced(model, endpoint, counts, streams):
    reply, endpoint.streams = completion("ok"), streams
    reply.body["usage"] |= counts
    endpoint.script(reply)
    usage = ask(model()).usage
    assert usage == Usage(prompt_tokens=70, cached_tokens=60, completion_tokens=30, reasoning_tokens=20)
    priced = Settings(model="tiny", input_price=1e6, cached_input_price=1e5, output_price=2e6)
    assert priced.cost(usage) == 10 + 6 + 60
