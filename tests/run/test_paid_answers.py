"""An answer is never lost, paid for twice, or credited to another model."""

import hashlib
import json
import os
import re
import shutil

import pytest

from pytest_xrepotest.cli import main
from pytest_xrepotest.store.cache import FolderCache
from tests.support.cases import read_jsonl, write_jsonl
from tests.support.endpoint import Stream, chunks, completion, failure
from tests.support.project import spec
from tests.support.shops import copy_shop, crawl

SECRET = "sk-in-the-body-0123456789"


@pytest.fixture
def respond(tmp_path, endpoint, capsys, monkeypatch):
    """The stage that asks and does not judge. Each reply is new. Returns the calls made, and what was said."""
    monkeypatch.chdir(tmp_path)
    write_jsonl(tmp_path / "prompts.jsonl", [{"task_id": at, "prompt": f"Test {at}."} for at in range(2)])
    endpoint.respond = lambda request: f"{request.prompt} Reply {len(endpoint.requests)}."

    def run(*options):
        folder, before = tmp_path / "data/responses/ruby/standard", len(endpoint.requests)
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copy(tmp_path / "prompts.jsonl", folder)
        usual = ("--model=tiny", f"--api-base={endpoint.url}", "--input_dir=data/responses", "--cache=cache")
        main(["responses", *usual, "--concurrency=1", "--retry-delay=0", *options])
        return len(endpoint.requests) - before, "".join(capsys.readouterr())

    return run


def replies(folder):
    return sorted(row["response"] for file in folder.rglob("prompts_responses.jsonl") for row in read_jsonl(file))


@pytest.mark.parametrize("lost", ["cache", "data"])
def test_either_copy_is_enough_and_the_terminal_says_so(respond, tmp_path, lost):
    assert respond()[0] == 2
    shutil.rmtree(tmp_path / lost)
    calls, said = respond()
    assert (calls, bool(re.search(r"reused 2 stored answers from \d{4}-\d\d-\d\d \d\d:\d\d", said))) == (0, True)


@pytest.mark.parametrize("option", ["--label=", "--header=X-Checkpoint:", "--header=X-Routing-Key:"])
def test_a_label_or_a_routing_header_has_its_own_answers(respond, option):
    assert [respond(*each)[0] for each in ([], [f"{option}a"], [f"{option}b"], [f"{option}a"], [])] == [2, 2, 2, 0, 0]


@pytest.mark.parametrize("option", ["--header=X-Api-Key:{}", '--extra-body={{"api_key": "{}"}}'])
def test_a_new_key_costs_nothing_and_is_stored_nowhere(respond, tmp_path, option):
    assert [respond(option.format(f"{SECRET}{at}"))[0] for at in range(2)] == [2, 0]
    assert not any(SECRET.encode() in file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())


def test_asking_afresh_sets_the_old_answers_aside(respond, tmp_path):
    respond()
    old = replies(tmp_path / "data")
    assert respond("--fresh")[0] == 2
    assert replies(tmp_path / "data/previous") == old != replies(tmp_path / "data/responses")
    new = replies(tmp_path / "data/responses")
    shutil.rmtree(tmp_path / "data")
    assert (respond()[0], replies(tmp_path / "data")) == (0, new)
    assert len(list((tmp_path / "cache/v1/replaced-answers").glob("*/*"))) == 2


def test_a_prompt_that_did_not_fit_is_asked_again(respond, endpoint, tmp_path):
    endpoint.script(failure(400, "over the context length"))
    respond()
    endpoint.script("Now it fits.")
    assert (respond()[0], replies(tmp_path / "data")) == (2, ["Now it fits."] * 2)


def test_a_budget_counts_the_tokens_of_calls_that_failed(respond, endpoint):
    endpoint.script(Stream(chunks(completion("x" * 600).body)[:3], breaks=True))
    calls, said = respond("--budget-tokens=100", "--retries=0")
    assert (calls, "the budget is spent" in said) == (1, True)


def first_identity(endpoint, **more):
    return {"model": "tiny", "endpoint": endpoint.url, "sampling": {"temperature": 0.0, "max_tokens": 32768, **more}}


@pytest.mark.parametrize("body", [{}, {"api_key": SECRET}])
def test_the_cache_of_version_one_is_used_but_not_by_a_new_label(respond, endpoint, tmp_path, body):
    usage = {"prompt_tokens": 70, "completion_tokens": 30, "reported_cost": None}
    for at in range(2):
        parts = [first_identity(endpoint, **body), "", f"Test {at}.", 0, "ruby", at]
        key = hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()
        FolderCache(tmp_path / "cache").put("answers", key, json.dumps({"text": "Old.", "usage": usage}))
        os.utime(tmp_path / "cache/v1/answers" / key[:2] / key, (1.75e9, 1.75e9))
    calls, said = respond(f"--extra-body={json.dumps(body)}")
    assert (calls, replies(tmp_path / "data"), "answers from 2025-06-1" in said) == (0, ["Old."] * 2, True)
    assert respond(f"--extra-body={json.dumps(body)}", "--label=next")[0] == 2


def test_the_files_of_version_one_are_taken_over_once_and_lose_their_secret(respond, endpoint, tmp_path):
    source = {"model": first_identity(endpoint, api_key=SECRET), "label": "a", "template": None}
    common = {"response": "Old.", "status": "success", "format_version": 1, "answers": [{"form": "reply"}]}
    rows = [{"task_id": at, "prompt": f"Test {at}.", **common, "source": source} for at in range(2)]
    file = tmp_path / "data/responses/ruby/standard/tiny_a/prompts_responses.jsonl"
    file.parent.mkdir(parents=True)
    write_jsonl(file, rows)
    options = ("--label=a", f"--extra-body={json.dumps({'api_key': SECRET})}")
    assert (respond(*options, "--header=X-Route:one")[0], SECRET in file.read_text()) == (0, False)
    assert respond(*options, "--header=X-Route:two")[0] == 2
    assert replies(tmp_path / "data/previous") == ["Old."] * 2


@pytest.mark.docker
def test_a_new_version_of_a_test_library_does_not_cost_the_answers(project, served, endpoint):
    crawl(project.folder / "shop.jsonl", copy_shop("python", project.folder), "--require-docstring")
    project.run(served, "--xrepotest-tasks=shop.jsonl", "--xrepotest-cache=one", bare=True)
    (file,) = project.folder.rglob("prompts_responses.jsonl")
    older, count = re.subn(r"Installed for tests: pytest [\d.]+", "Installed for tests: pytest 1.0", file.read_text())
    file.write_text(older)
    project.run(served, "--xrepotest-tasks=shop.jsonl", "--xrepotest-cache=two", bare=True)
    assert (count, len(endpoint.requests), file.read_text()) == (1, 1, older)


@pytest.mark.docker
def test_a_run_reuses_every_round_without_its_cache_and_sets_aside_what_it_replaces(project, served, endpoint):
    project.write_tasks(1)
    endpoint.respond = lambda request: spec(
        0, expected=1 if "attempt 2" in request.prompt else len(endpoint.requests) + 5
    )
    assert (project.run(served, "--xrepotest-repair=1").status, len(endpoint.requests)) == (0, 2)
    first, summary = replies(project.folder / "data"), project.summary()
    shutil.rmtree(project.folder / "cache")
    ended = project.run(served, "--xrepotest-repair=1")
    assert (len(endpoint.requests), "reused 2 stored answers" in ended.output, project.summary()) == (2, True, summary)
    project.run(served, "--xrepotest-repair=1", "--xrepotest-cache=off")
    assert (len(endpoint.requests), replies(project.folder / "data/previous")) == (4, first)
