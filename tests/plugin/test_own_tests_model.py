"""`--xrepotest-model=own-tests`, and `validate`, which leans on it."""

import pytest

from tests.support.cases import LANGUAGES, write_jsonl
from tests.support.project import spec
from tests.support.shops import copy_shop, crawl

pytestmark = pytest.mark.docker
OWN_TESTS = "--xrepotest-model=own-tests"


def write_spec(project, name, *examples):
    body = "".join(f"  it({example!r}) {{ {example} }}\n" for example in examples)
    project.write(f"repos/sums/spec/{name}_spec.rb", f'require "sums"\n\nRSpec.describe Sums do\n{body}end\n')


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.exhaustive("go", "rust", "julia")
def test_a_function_that_no_own_test_reaches_is_reported_apart(project, language):
    records = crawl(project.folder / "all.jsonl", copy_shop(language, project.folder), "--min-lines=3")
    chosen = ("-k", "total or receipt", "--xrepotest-tasks=all.jsonl", "--xrepotest-cache=off")
    ended = project.run(OWN_TESTS, *chosen, "--junitxml=junit.xml", bare=True)
    named = {record["task_id"]: record["function_name"].lower() for record in records}
    outcomes = {named[task_id]: outcome for task_id, outcome in project.outcomes().items()}
    assert (ended.status, outcomes) == (0, {"total": "passed", "receipt": "no_own_test"})
    assert "judged 1 of 2, 0 harness errors, 1 without a test of the repository's own" in ended.output
    assert (project.summary()["passed_rate"], project.summary()["judged"]) == (100, 1)
    assert sorted("skipped" in case for case in project.junit().values()) == [False, True]


def test_lines_and_kills_add_up_over_the_files_whose_tests_pass_natively(project):
    write_spec(project, "positive", "expect(Sums.add_1(1)).to eq(2)", "expect(Sums.add_2(1)).to eq(3)")
    write_spec(project, "negative", "expect(Sums.add_1(-1)).to eq(0)", "expect(Sums.add_2(-1)).to eq(99)")
    assert project.run(OWN_TESTS, "--xrepotest-mutation").status == 0
    _, both, one = project.rows()
    assert project.outcomes() == {0: "no_own_test", 1: "passed", 2: "passed"}
    assert ("add_2" in both["test"][0], "eq(99)" in one["test"][0]) == (False, False)
    kills = [row["mutation_scores"][0] for row in (both, one)]
    assert kills[0]["total_count"] == kills[1]["total_count"]
    assert kills[0]["killed_count"] > kills[1]["killed_count"] > 0

    stored = f"--xrepotest-model=replay:{project.result_file('processed.jsonl')}"
    project.run(stored, "--xrepotest-mutation", "--xrepotest-out=again")
    assert [row["verdicts"] for row in project.rows("again")] == [row["verdicts"] for row in project.rows()]
    exported = project.command("export data --tasks tasks.jsonl --repos repos --patch tests.diff", status=1)
    assert "nothing was written" in exported


@pytest.mark.exhaustive
def test_an_own_test_may_take_longer_than_a_reply(project):
    write_spec(project, "slow", "sleep 2; expect(Sums.add_1(1)).to eq(2)")
    project.run(OWN_TESTS, "--xrepotest-timeout=1", "--xrepotest-reruns=1")
    assert project.outcomes()[1] == "passed"
    assert project.rows()[1]["verdicts"][0]["flaky"] is False


def test_validation_says_which_tasks_the_own_tests_confirm(project):
    write_spec(project, "sums", "expect(Sums.add_1(1)).to eq(2)")
    line = "validate tasks.jsonl --repos repos --cache off"
    assert "3 of 3 runnable, 1 of them confirmed by its own tests" in project.command(line)
    assert "confirmed" not in project.command(f"{line} --control-only")


def test_validation_drops_a_task_whose_own_test_passes_only_natively(project):
    write_spec(project, "other", "expect(1).to eq(1)")
    write_spec(project, "sums", 'File.read("spec/other_spec.rb"); expect(Sums.add_1(1)).to eq(2)')
    said = project.command("validate tasks.jsonl --repos repos --cache off", status=1)
    assert "2 of 3 tasks are runnable" in said
    assert "unrunnable: 1: its own tests pass natively, but not here" in said


def test_a_file_that_cannot_load_is_unrunnable_whatever_the_answer(project):
    project.write("repos/sums/lib/gpu.rb", 'require "cuda"\n\ndef burn(watts)\n  watts * 2\nend\n')
    records = crawl(project.folder / "all.jsonl", project.folder / "repos/sums", "--min-lines=2")
    replies = ['require "gpu"\n\nRSpec.describe("burn") { it { expect(burn(1)).to eq(2) } }', spec(0), "I cannot."]
    answers = {"burn": replies, **{f"add_{at}": [spec(at)] * 3 for at in range(3)}}
    rows = ({"task_id": each["task_id"], "response": answers[each["function_name"]]} for each in records)
    write_jsonl(project.folder / "answers.jsonl", rows)
    options = ("--xrepotest-tasks=all.jsonl", "--xrepotest-cache=off", "--xrepotest-samples=3", "--tb=no")
    ended = project.run("--xrepotest-model=replay:answers.jsonl", *options, bare=True)
    (burn,) = (row for row in project.rows() if row["function_name"] == "burn")
    assert burn["outcomes"] == ["harness_error"] * 3
    assert all("cannot load such file -- cuda" in verdict["reason"] for verdict in burn["verdicts"])
    assert ("judged 9 of 12, 3 harness errors" in ended.output, project.summary()["passed_rate"]) == (True, 100)
