"""XRepoTest's commands with their flags unchanged, on its own files and on ours."""

import json
import re
import shutil

import pytest

from pytest_xrepotest.cli import main
from pytest_xrepotest.cli.original import generating
from tests.support import official
from tests.support.cases import read_jsonl, write_jsonl
from tests.support.endpoint import completion, failure

DATA = "src/experiments/evaluation/data"
KEY = "sk-loopback-0123456789abcdef"


@pytest.fixture
def api(project, endpoint):
    (project.folder / DATA).parent.mkdir(parents=True)
    return f"--api_base {endpoint.url} --api_key {KEY}"


def original_rows(project, path, rows):
    file = project.folder / DATA / path
    file.parent.mkdir(parents=True, exist_ok=True)
    return write_jsonl(file, rows)


def step_by_step(language, api, mode="standard"):
    responses, results = (f"{DATA}/{top}/{language}/{mode}" for top in ("responses", "results"))
    return [
        f"prompts --lang {language} --split {language} --mode {mode} --output_dir {responses}",
        f"responses --model org/tiny --input_dir {responses} {api}",
        f"preprocess --input_directory {responses}/org_tiny/prompts_responses.jsonl"
        f" --output_directory {results}/org_tiny/processed.jsonl",
        f"eval --lang {language} --mode {mode} --model org_tiny",
    ]


@pytest.mark.docker
@pytest.mark.slow
@pytest.mark.exhaustive
def test_the_originals_quickstart(project, xrepotest, stand_in, endpoint, api):
    stand_in("go")
    endpoint.script(official.answer_of("go"))
    xrepotest("fetch")
    said = xrepotest(f"run --lang go --mode standard --model gpt-4o {api}")
    summary = json.loads((project.folder / DATA / "results/go/standard/gpt-4o/summary.json").read_text())
    rates = dict.fromkeys(["compiled_rate", "line_coverage", "test_pass_rate", "invocation_rate"], 100.0)
    assert dict(list(summary.items())[:5]) == {"total_samples": 1, **rates}
    assert ("judged 1 of 1" in said, "judging:" in said) == (True, False)
    assert endpoint.requests[0].headers["authorization"] == f"Bearer {KEY}"
    assert KEY not in said


@pytest.mark.docker
@pytest.mark.slow
@pytest.mark.exhaustive
def test_run_the_stages_and_pytest_give_one_summary(project, xrepotest, stand_in, endpoint, api):
    stand_in("ruby")
    good = official.answer_of("ruby")
    replies = {
        "total": f"<think>Hm.</think>{good}",
        "postage": good.replace("250", "9"),
        "discount": completion(None, "length"),
    }
    endpoint.respond = lambda request: replies[re.search(r"tests for `(\w+)`", request.prompt)[1]]

    def take_summary():
        summary = project.summary(DATA)
        for folder in (DATA, "home/v1/answers"):
            shutil.rmtree(project.folder / folder)
        return summary

    xrepotest(
        f"run --lang Ruby --mode file_context --model org/tiny {api} --enable_mutation --max_workers 2 --delay 0.01"
    )
    whole = project.summary(DATA)
    assert "held another experiment" not in xrepotest("evaluate --lang ruby --enable_mutation")
    assert take_summary() == whole
    assert whole["outcomes"] == {"failed": 1, "harness_error": 1, "no_code": 1, "passed": 1}
    assert whole["mutation_testing"]["mutation_tests_run"] == 1

    *stages, evaluate = step_by_step("ruby", api, "file_context")
    for line in (*stages, f"{evaluate} --enable_mutation"):
        xrepotest(line)
    assert take_summary() == whole

    options = ("model=org/tiny", "tasks=official", "mode=file_context", "mutation", f"api-base={endpoint.url}")
    project.run(*(f"--xrepotest-{option}" for option in options), "--lang=ruby", "-n2", bare=True)
    assert take_summary() == whole


@pytest.mark.docker
@pytest.mark.exhaustive
def test_a_data_folder_that_the_original_wrote_is_judged_as_it_is(project, xrepotest, stand_in, api):
    stand_in("ruby")
    reply = official.answer_of("ruby")
    code = reply.removeprefix("```ruby\n").removesuffix("```")
    tests = original_rows(
        project,
        "results/ruby/rag_bm25_ws50_k10/gpt-4o/processed.jsonl",
        [
            {"task_id": "0", "response": [code], "status": "success"},
            {"task_id": 1, "response": ["Error: 429"], "status": "error", "error": "429"},
            {"task_id": 2, "response": [reply.replace("```ruby", "Sure:\n```rb")]},
        ],
    )
    old = original_rows(project, tests.with_name("detailed_results.jsonl"), [{"task_id": 0, "checks": []}]).read_bytes()
    original_rows(
        project,
        "responses/ruby/standard/other/prompts_responses.jsonl",
        [{"task_id": 0, "prompt": "", "response": reply}],
    )
    before = tests.read_bytes()

    said = xrepotest("--lang ruby", executable="xrepotest-run")
    outcomes = [row["outcomes"] for row in read_jsonl(tests.with_name("detailed_results.jsonl"))]
    assert outcomes == [["passed"], ["harness_error"], ["not_invoked"], ["harness_error"]]
    assert "processed.jsonl:2 records a failed call" in said
    assert tests.read_bytes() == before
    assert [file.read_bytes() for file in (project.folder / DATA / "previous").rglob("*.jsonl")] == [old]
    assert read_jsonl(project.folder / DATA / "results/ruby/standard/other/processed.jsonl")[0]["response"] == [
        code.strip()
    ]

    repair = (
        "--input_file processed_iterative_repair_attempt1.jsonl --output_file detailed_results_repair_attempt_1.jsonl"
    )
    assert "nothing to judge" in xrepotest(f"eval --lang ruby {repair}", status=1)
    original_rows(project, tests.with_name(repair.split()[1]), [{"task_id": 0, "response": ["Sorry.", code]}])
    xrepotest(f"eval --lang ruby --model gpt-4o {repair} --limit 4 -n 1")
    assert json.loads(tests.with_name("summary_repair_attempt_1.json").read_text())["pass@2"] == pytest.approx(100 / 3)
    assert json.loads(tests.with_name("summary.json").read_text())["test_pass_rate"] == 100


def test_responses_go_on_from_the_originals_files_and_redo_its_failures(project, xrepotest, endpoint, api):
    prompts = [{"task_id": number, "system_prompt": "Theirs.", "prompt": f"prompt {number}"} for number in range(3)]
    original_rows(project, "responses/go/standard/prompts.jsonl", prompts)
    paid = {"task_id": 0, "prompt": "prompt 0", "response": "paid for", "status": "success"}
    failed = {"task_id": 1, "prompt": "prompt 1", "response": "Error: 500", "status": "error", "error": "500"}
    file = original_rows(project, "responses/go/standard/org_tiny/prompts_responses.jsonl", [failed, paid])
    endpoint.respond = lambda request: failure(500, "oops") if request.prompt == "prompt 2" else "new"
    line = f"responses --model org/tiny {api} --no_multithreading --max_retries 2 --retry_delay 0 --cache off"

    assert "1 calls failed" in xrepotest(line)
    assert [request.prompt for request in endpoint.requests] == ["prompt 1", "prompt 2", "prompt 2"]
    assert endpoint.requests[0].body["messages"][0]["content"] == "Theirs."
    assert [(row["status"], row["response"][:6]) for row in read_jsonl(file)] == [
        ("success", "paid f"),
        ("success", "new"),
        ("error", "Error:"),
    ]

    endpoint.script("newer")
    original_rows(project, "responses/go/standard/prompts.jsonl", [{**prompts[0], "prompt": "changed"}, *prompts[1:]])
    assert "held another experiment" in xrepotest(line)
    assert [row["response"] for row in read_jsonl(file)] == ["newer", "new", "newer"]
    assert paid in read_jsonl(next((project.folder / DATA / "previous").rglob("*.jsonl")))


def test_preprocess_derives_its_output_and_caps_a_list(project, xrepotest, api):
    reply = official.answer_of("go")
    rows = [{"task_id": 0, "prompt": "", "response": [f"{reply}\n```sh\ngo test\n```", "Sorry.", reply]}]
    source = original_rows(project, "responses/go/standard/m/repair/prompts_responses_attempt1.jsonl", rows)
    xrepotest(f"preprocess --input_directory {source} --max_tests 2")
    (row,) = read_jsonl(project.folder / DATA / "results/go/standard/m/repair/processed_attempt1.jsonl")
    assert (row["response"], "prompt" in row) == ([reply.removeprefix("```go\n").removesuffix("\n```"), ""], False)


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("responses --model m --api_base http://127.0.0.1/v1", 1, "there is no *prompts.jsonl"),
        ("run --lang go --model m --api_key k", 2, "only to an endpoint that you name: add --api-base"),
        ("eval --lang cobol", 2, "unknown language 'cobol'"),
        ("eval --lang go --output_file processed.jsonl", 2, "would replace processed.jsonl"),
        ("preprocess --input_directory tasks.jsonl", 2, "add --lang"),
    ],
)
def test_a_mistake_gets_one_message(xrepotest, line, status, message):
    assert message in xrepotest(line, status)


def test_the_originals_key_file_is_used_for_a_named_base(tmp_path, endpoint, monkeypatch):
    monkeypatch.setattr(generating, "_KEY_FILE", tmp_path / "api_key.key")
    (tmp_path / "api_key.key").write_text("sk-from-the-file\n")
    write_jsonl(tmp_path / "prompts.jsonl", [{"task_id": 0, "prompt": "Hello."}])
    assert main(["responses", "--model=m", f"--input_dir={tmp_path}", f"--api_base={endpoint.url}", "--cache=off"]) == 0
    assert endpoint.requests[0].headers["authorization"] == "Bearer sk-from-the-file"
