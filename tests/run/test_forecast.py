"""What a run says of its cost before it pays, and of its rates while it runs."""

import re

import pytest

from pytest_xrepotest.models.replay import ReplayModel
from pytest_xrepotest.records import Usage
from pytest_xrepotest.registry import Registry
from pytest_xrepotest.run.tally import Tally
from pytest_xrepotest.settings import Settings
from tests.support.project import spec, task_number
from tests.support.stored import verdict_of

TASKS = "--tasks tasks.jsonl --repos repos --lang ruby --cache cache"
PRICES = "--input-price 1000 --output-price 2000"


def test_an_estimate_makes_no_call_and_leaves_out_what_is_paid_for(project, served, endpoint):
    said = project.command(f"estimate --model m {TASKS} {PRICES} --samples 2 --max-tokens 500 --repair 1")
    read, cost = re.search(
        r"6 model calls, about ([\d,]+) tokens in and 3,000 out \(if a reply has 500\), cost (\S+);", said
    ).groups()
    assert float(cost) == pytest.approx(int(read.replace(",", "")) / 1000 + 6)
    assert (endpoint.requests, (project.folder / "data").exists(), "repair can add 1 more" in said) == ([], False, True)
    project.command(f"prompts {TASKS} --limit 1")
    assert "expected: 1 model call, about" in project.command("responses --model m --cache cache")
    said = project.command(f"estimate --model m {TASKS}")
    assert re.search(r"2 model calls, .* \(going by 1 stored\); the cost needs --input-price", said)
    assert "no model call that costs anything" in project.command(f"estimate --model empty {TASKS}")


@pytest.mark.docker
def test_a_run_says_what_it_expects_before_its_first_call(project, served, endpoint):
    endpoint.respond = lambda request: spec(task_number(request))
    assert "expected: 1 model call, about" in project.run(served, "-k", "add_0").output
    assert "expected: 2 model calls, about" in project.run(served).output
    assert "expected:" not in project.run(served).output


def test_the_time_left_goes_by_the_pace_after_the_cached_verdicts():
    now, settings = [0], Settings(model="m", input_price=1, output_price=1)
    tally = Tally(1000, Registry([]).benchmark(settings), settings, lambda: now[0])

    def after(seconds, letters, spent=None):
        now[0] += seconds
        for letter in letters:
            tally.add(verdict_of(letter))
        return tally.line(spent or Usage())

    assert after(59, "p" * 499) == ""
    assert after(1, "e") == "500 of 1,000 so far: passed_rate 100.0, line_coverage 66.7, 1 not judged, about 1 min left"
    assert after(30, "c" * 5) == ""
    said = after(30, "c" * 5, Usage(prompt_tokens=2000))
    assert said.endswith(
        "passed_rate 98.0, line_coverage 65.4, 1 not judged, 2,000 tokens, cost 0.0020, about 49 min left"
    )


@pytest.mark.parametrize(
    ("path", "named"),
    [
        ("data/responses/go/rag_bm25/gpt-4o/prompts_responses.jsonl", {"model": "gpt-4o", "mode": "rag_bm25"}),
        ("data/results/{lang}/standard/qwen/processed.jsonl", {"model": "qwen", "mode": "standard"}),
        ("runs/qwen/{lang}/processed.jsonl", {"model": "qwen"}),
        ("runs/qwen/processed.jsonl", {"model": "qwen"}),
        ("answers/llama-3.1_{lang}.jsonl", {"model": "llama-3.1"}),
        ("answers/llama/{lang}.jsonl", {"model": "llama"}),
    ],
)
def test_a_replay_is_named_after_the_model_in_its_path(path, named):
    assert ReplayModel(path).replayed("go") == named
