"""XRepoTest's loop of repair, repair-preprocess and eval."""

import json

import pytest

from tests.support.cases import read_jsonl, write_jsonl
from tests.support.project import spec, task_number, task_record

SUITE = "--tasks tasks.jsonl --repos repos"
RESULTS, RESPONSES = "data/results/ruby/standard/old", "data/responses/ruby/standard/old/repair"


@pytest.fixture
def originals_results(project):
    """Task 0 passed, 1 failed, and 2 got no answer."""
    checks = [{"compilation": True, "tests": passed, "coverage": None, "invocation": True} for passed in (True, False)]
    rows = [
        {**task_record(0), "test": [spec(0).strip("`ruby")], "logs": [""], "checks": checks[:1]},
        {**task_record(1), "test": ["the old test"], "logs": ["expected 9, got 2"], "checks": checks[1:]},
        {**task_record(2), "test": [], "logs": [], "checks": []},
    ]
    (project.folder / RESULTS).mkdir(parents=True)
    write_jsonl(project.folder / RESULTS / "detailed_results.jsonl", rows)


@pytest.mark.docker
@pytest.mark.parametrize("spelling", ["attempt_1", "attempt1"])
@pytest.mark.exhaustive
def test_two_rounds_over_the_originals_results(project, endpoint, originals_results, spelling):
    endpoint.respond = lambda request: spec(task_number(request), expected=2)
    repair = (
        f"repair --lang ruby --mode standard --repair_model fixer --base_url {endpoint.url} --api_key k --cache off"
    )
    project.command(repair)
    prompts = {task_number(each): each.prompt for each in endpoint.requests}
    assert prompts.keys() == {1, 2}
    assert all(part in prompts[1] for part in ("def self.add_1", "the old test", "expected 9, got 2"))
    about = json.loads((project.folder / RESPONSES / "repair_metadata_attempt1.json").read_text())
    assert (about["summary"]["repaired_count"], about["repair_config"]["repair_model"]) == (3, "fixer")
    project.command(repair)
    assert len(endpoint.requests) == 2

    assert project.command(f"repair-preprocess --lang ruby --mode standard --quiet {SUITE}") == ""
    files = (
        f"--input_file processed_iterative_repair_attempt1.jsonl --output_file detailed_results_repair_{spelling}.jsonl"
    )
    project.command(f"eval --lang ruby {files} {SUITE}")
    rows = read_jsonl(project.folder / RESULTS / f"detailed_results_repair_{spelling}.jsonl")
    assert [row["outcomes"] for row in rows] == [["passed"], ["passed"], ["failed"]]

    project.command(f"{repair} --attempt 2")
    assert [task_number(each) for each in endpoint.requests[2:]] == [2]
    project.command(f"repair-preprocess --input {RESPONSES}/prompts_responses_attempt2.jsonl {SUITE}")
    assert len(read_jsonl(project.folder / RESULTS / "processed_iterative_repair_attempt2.jsonl")) == 3


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("repair --lang ruby --attempt 3 --base_url http://localhost", 1, "no detailed_results_repair_attempt_2.jsonl"),
        ("repair-preprocess --lang ruby", 2, "give --input, or both"),
        (f"run --lang ruby --model empty --repair 1 {SUITE}", 2, "needs a model that reads its prompt"),
    ],
)
def test_a_mistake_gets_one_message(project, originals_results, line, status, message):
    assert message in project.command(line, status)


def test_a_subset_is_seeded_and_parts_easy_from_hard(project):
    def row(number):
        checks = {"compilation": True, "tests": number % 3 > 0, "invocation": number % 3 == 1}
        return {**task_record(number), "file_path": f"{'ab'[number % 2]}/x.rb", "test": [""], "checks": [checks]}

    (project.folder / RESULTS).mkdir(parents=True)
    write_jsonl(project.folder / RESULTS / "detailed_results.jsonl", map(row, range(36)))

    def subset(options=""):
        project.command(f"subset --lang ruby --baseline-model old --easy-per-repo 2 --hard-per-repo 3 {options}")
        return json.loads((project.folder / "data/task_subsets/task_subset_ruby.json").read_text())

    made = subset()
    counts = {"easy_available": 6, "easy_selected": 2, "hard_available": 12, "hard_selected": 3}
    assert made["per_repo_selection"] == {"a": counts, "b": counts}
    assert sum(number % 3 == 1 for number in made["task_ids"]) == 4
    assert {number % 2 for number in made["repo_task_ids"]["b"]} == {1}
    assert subset("--seed 1")["task_ids"] != made["task_ids"] == subset()["task_ids"]
    project.write_tasks(36)
    listed = project.run(
        "--xrepotest-model=empty", "--xrepotest-subset=data/task_subsets/task_subset_ruby.json", "--co"
    )
    assert "10 tests collected" in listed.output
