"""The real `pytest` command, from the tasks to the table, the result files and JUnit."""

import json
import re

import pytest

from tests.support.cases import read_jsonl
from tests.support.endpoint import completion
from tests.support.project import spec, task_number

pytestmark = pytest.mark.docker
with_and_without_xdist = pytest.mark.parametrize("workers", ["-n0", "-n2"])


def test_a_run_reports_the_same_with_and_without_xdist(project, served, endpoint):
    replies = [spec(0), spec(1, expected=99), completion(None, "length")]
    endpoint.respond = lambda request: replies[task_number(request)]
    prices = ("--xrepotest-input-price=1000", "--xrepotest-output-price=2000", "--xrepotest-cache=off")
    alone = project.run(served, *prices, "--junitxml=junit.xml")
    project.run(served, *prices, "-n2", "--junitxml=shared.xml", "--xrepotest-out=shared")

    assert alone.status == pytest.ExitCode.TESTS_FAILED
    assert "judged 3 of 3, 0 harness errors" in alone.output
    assert re.search(r"compiled_rate +invocation_rate +test_pass_rate +line_coverage +truncated\n", alone.output)
    assert re.search(r"ruby +3 +66.7 +66.7 +33.3 +66.7 +1\n", alone.output)
    assert "tokens: 300 (210 in, 90 out), cost 0.3900" in alone.output
    assert f"results: {project.folder}/data/results/ruby/standard/org_tiny_1b" in alone.output
    assert project.summary() == project.summary("shared")
    assert project.summary()["served_models"] == ["served-0501"]

    cases = project.junit()
    assert [case["outcome"] for case in cases.values()] == ["passed", "failed", "no_code"]
    assert cases["test_task[ruby-0-sums-add_0]"]["line_coverage"] == "100.0"
    assert re.search(
        r"(?s)^failed: 1 of 1.*eq\(99\).*expected: 99", cases["test_task[ruby-1-sums-add_1]"].pop("failure")
    )
    shared = project.junit("shared.xml")
    del shared["test_task[ruby-1-sums-add_1]"]["failure"]
    assert cases == shared

    row = project.rows()[0]
    assert row["checks"] == [{"compilation": True, "tests": True, "coverage": True, "invocation": True}]
    assert (row["coverage_stats"][0]["covered_lines"], row["usage"]["total_tokens"]) == (3, 100)
    assert "mutation_scores" not in row
    responses = project.folder / "data/responses/ruby/standard"
    assert read_jsonl(responses / "prompts.jsonl")[0].keys() >= {"task_id", "system_prompt", "prompt"}
    for file in (responses / "org_tiny_1b/prompts_responses.jsonl", project.result_file("processed.jsonl")):
        project.run(f"--xrepotest-model=replay:{file}", f"--xrepotest-out={file.stem}")
        assert project.outcomes(file.stem) == project.outcomes()


@with_and_without_xdist
def test_users_tests_share_each_verdict(project, served, endpoint, workers):
    endpoint.respond = lambda request: spec(task_number(request), before="puts rand")
    project.write(
        "test_mine.py",
        "import pytest\n"
        "@pytest.mark.parametrize('turn', range(2))\n"
        "def test_mine(xrepotest_task, answer, verdict, turn):\n"
        "    assert xrepotest_task.function_name in answer.text\n"
        "    print(repr(verdict.log), file=open(f'log-{xrepotest_task.task_id}', 'a'))\n",
    )
    ended = project.run(served, "test_mine.py", workers, "--xrepotest-cache=off")
    assert ("9 passed" in ended.output, "judged 3 of 3" in ended.output, len(endpoint.requests)) == (True, True, 3)
    for row in project.rows():
        assert (project.folder / f"log-{row['task_id']}").read_text().splitlines() == [repr(row["logs"][0])] * 2


def test_reruns_name_flaky_tests(project):
    project.write_tasks(2)
    # A container hands out process ids in order, so a rerun gets a higher one than the first run ever does.
    first = project.run(project.replay(spec(0, before='puts "pid #{Process.pid}."'), "No."), "-k", "add_0")
    assert first.status == 0
    boundary = int(re.search(r"pid (\d+)\.", project.rows()[0]["logs"][0])[1]) + 15
    unlucky = f"raise 'unlucky' if Process.pid > {boundary}; 30.times {{ system('true') }}"
    model = project.replay(spec(0, before=unlucky), spec(1))
    ended = project.run(model, "--xrepotest-reruns=2", "--xrepotest-cache=off")
    assert [row["verdicts"][0]["flaky"] for row in project.rows()] == [True, False]
    assert ("flaky: ruby-0-sums-add_0\n" in ended.output, project.summary()["flaky_rate"]) == (True, 50)


def test_mutation_is_reported_and_gated(project):
    project.write_tasks(2)
    ended = project.run(project.replay(spec(0), "No."), "--xrepotest-mutation", "--xrepotest-min-mutation=100")
    summary, (scores,) = project.summary(), project.rows()[0]["mutation_scores"]
    assert 0 < scores["mutation_score"] == scores["killed_count"] / scores["total_count"] < 1
    assert (
        summary["mutation_score"] * 2
        == summary["mutation_score_at_pass"]
        == pytest.approx(100 * scores["mutation_score"])
    )
    assert summary["mutation_testing"]["total_mutants_count"] == scores["total_count"]
    assert re.search(r"(?s)mutation score [\d.]+ is under 100.*surviving mutants.*\n\+ +return 1 if", ended.output)


def test_coverage_can_be_gated(project):
    project.write_tasks(1)
    ended = project.run(
        project.replay(spec(0, expected=0).replace("add_0(1)", "add_0(-1)")), "--xrepotest-min-coverage=80"
    )
    assert "line coverage 66.7 is under 80 (missed: 5)" in ended.output
    assert (ended.status, project.outcomes()) == (pytest.ExitCode.TESTS_FAILED, {0: "passed"})


def test_hostile_bytes_and_the_key_reach_no_report(project, served, endpoint):
    key = project.environment["OPENAI_API_KEY"] = "sk-loopback-0123456789abcdef"
    noisy = spec(0, expected=9, before=r'STDOUT.write("\xFF\x00\e]0;title\a\xED\xA0\x80", ENV.to_h)')
    endpoint.script(noisy.replace('"adds"', f'"\ud800 \x1b[2J {key}"'), noisy.replace('"adds"', '"\x00"'), "\udfff")
    ended = project.run(served, "-n2", "--junitxml=junit.xml", "--showlocals", "--xrepotest-concurrency=1")
    assert (ended.status, "3 failed" in ended.output, len(project.junit())) == (1, True, 3)
    assert not {"\x1b", "\x00", "\x07"} & set(ended.output)
    assert key not in ended.output
    for file in filter(lambda path: path.is_file(), project.folder.rglob("*")):
        assert key.encode() not in file.read_bytes(), file
        if file.suffix == ".jsonl":
            json.dumps(read_jsonl(file), ensure_ascii=False).encode()
