import json
import os
import re
import sysconfig

import pytest

from pytest_xrepotest.benchmarks.equivalence.specification import specification_in
from pytest_xrepotest.records import Answer
from tests.support.cases import read_jsonl, write_jsonl
from tests.support.ledger import BODY_LINE, HARNESSES, SHIPPING, copy_ledger, fenced, task_file

THIN = HARNESSES["shipping"].partition("\n    def test_debts")[0].replace("range(150)", "range(9)")


def asked_for(request):
    return re.search(r"`(\w+)`, which is in", request.prompt)[1]


def summary_of(project, benchmark):
    (file,) = (project.folder / "data/results" / benchmark).rglob("summary.json")
    return json.loads(file.read_text())


@pytest.mark.docker
@pytest.mark.parametrize("benchmark", ["equivalence", "equivalence-code"])
@pytest.mark.parametrize("count", [2, 19])
@pytest.mark.exhaustive(19, "equivalence-code")
def test_the_reference_passes_every_starter_task_and_the_empty_model_none(project, benchmark, count):
    for model, outcome, status in (("reference", "passed", 0), ("empty", "no_code", 1)):
        options = (f"--xrepotest-benchmark={benchmark}", f"--xrepotest-model={model}", f"--xrepotest-out={model}")
        assert (
            project.run(*options, f"--xrepotest-limit={count}", "--xrepotest-cache=off", "--tb=line", bare=True).status
            == status
        )
        assert project.summary(model)["outcomes"] == {outcome: count}
        assert project.summary(model)["suite"]["tasks"] == 19


@pytest.mark.docker
def test_from_a_repository_to_judged_code(project, served, endpoint):
    copy_ledger(project.folder)
    project.command("crawl ledger --preset r2e -o functions.jsonl")
    assert re.findall(r"python-\d+  (\w+)  ledger/", project.command("list functions.jsonl")) == ["shipping", "book"]

    def harness(request):
        is_first = asked_for(request) == "shipping" and "This is attempt" not in request.prompt
        return fenced(THIN if is_first else HARNESSES[asked_for(request)])

    endpoint.respond = harness
    shared = (served, "--xrepotest-cache=cache", "--junitxml=junit.xml", "--xrepotest-html=report.html")
    ended = project.run(*shared, "--xrepotest-benchmark=equivalence", "--xrepotest-tasks=functions.jsonl", bare=True)
    assert (ended.status, len(endpoint.requests)) == (0, 3)
    assert "15: if total >= FREE_FROM:  ->  16: return surcharge_in_cents" in endpoint.requests[-1].prompt
    cases = project.junit().values()
    assert sorted((case["best_round"], case["branch_coverage"], case["valid"]) for case in cases) == [
        ("1", "100.0", "True"),
        ("2", "100.0", "True"),
    ]
    assert [each["branch_coverage"] for each in summary_of(project, "equivalence")["rounds"]] == [75, 100, 100]
    assert "called both sides" in project.report()
    shown = project.command("show shipping --tasks functions.jsonl --benchmark equivalence --result --chat")
    assert ("outcome: passed" in shown, shown.count("-- reply")) == (True, 2)

    endpoint.respond = lambda request: fenced(f'def {asked_for(request)}():\n    """Free from 100; 7 for express."""')
    for _ in range(2):
        assert "wrote 2 tasks" in project.command("specify --model writer -o code.jsonl --cache cache")
    (asked,) = (each.prompt for each in endpoint.requests[3:] if asked_for(each) == "shipping")
    assert ("test_debts" in asked, "shipping(total: int = -1) raises ValueError" in asked) == (True, True)
    assert [each["harness"].strip() for each in read_jsonl(project.folder / "code.jsonl")] == [
        HARNESSES[name].strip() for name in ("book", "shipping")
    ]

    assert {"rounds", "verdicts", "test"}.isdisjoint(read_jsonl(project.folder / "code.jsonl")[0])

    endpoint.requests.clear()
    endpoint.script(fenced(SHIPPING), fenced(SHIPPING.replace("< FREE", "<= FREE")))
    options = ("--xrepotest-tasks=code.jsonl", "--xrepotest-function=shipping", "--xrepotest-samples=2")
    ended = project.run(
        *shared, "--xrepotest-benchmark=equivalence-code", *options, "--xrepotest-concurrency=1", bare=True
    )
    prompt = endpoint.requests[0].prompt
    assert ("Free from 100" in prompt, "def rounded" in prompt, BODY_LINE in prompt) == (True, True, False)
    assert sorted(case["outcome"] for case in project.junit().values()) == ["failed", "passed"]
    summary = summary_of(project, "equivalence-code")
    assert (ended.status, summary["pass@1"], summary["pass@2"]) == (1, 50, 100)
    assert "passed the harness" in project.report()


@pytest.mark.docker
@pytest.mark.exhaustive
def test_the_stages_and_one_command_on_the_host_give_one_summary(project, served, endpoint):
    task_file(project.folder)
    # The local sandbox takes the Python on the path, which must have pytest and coverage.py.
    project.environment["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), project.environment["PATH"]])
    endpoint.respond = lambda request: fenced(HARNESSES["ways"])
    suite = "--benchmark equivalence --tasks tasks.jsonl"
    project.command(f"prompts {suite} --function ways --out staged --cache off")
    project.command("responses --model tiny --out staged --cache off")
    (replies,) = (project.folder / "staged").rglob("prompts_responses.jsonl")
    project.command(f"preprocess {suite} --input {replies}")
    project.command(f"eval {suite} --function ways --out staged --cache off")
    project.command(f"run {suite} --function ways --model tiny --sandbox local --cache off")
    staged, local = project.summary("staged"), project.summary()
    assert [(each["sandbox"], each["passed_rate"], each["branch_coverage"]) for each in (staged, local)] == [
        ("docker", 100, 100),
        ("local", 100, 100),
    ]


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ("It works out a price.", "holds no docstring"),
        (
            fenced(
                '"""Do this:\nraise ValueError("a total cannot be negative")\n'
                f'surcharge_in_cents = 7 if express else 0\nreturn {BODY_LINE} + surcharge_in_cents"""'
            ),
            "quotes the body",
        ),
    ],
)
def test_a_specification_that_is_missing_or_gives_the_body_away_is_refused(ledger_tasks, reply, cause):
    with pytest.raises(ValueError, match=cause):
        specification_in(Answer(text=reply), ledger_tasks("equivalence")["shipping"])


@pytest.mark.docker
def test_a_stored_answer_is_one_round_and_counts_once(project):
    (record, *_) = read_jsonl(task_file(project.folder))
    note = {"usage": {"prompt_tokens": 70, "completion_tokens": 30}, "form": "code", "round": 2}
    row = {"task_id": record["task_id"], "response": ["def ("], "format_version": 1, "answers": [note]}
    stored = project.write("data/results/equivalence/python/sliced/tiny/processed.jsonl", json.dumps(row))
    chosen = f"--benchmark equivalence --tasks tasks.jsonl --function {record['function_name']} --cache off"
    project.command(f"eval {chosen}")
    project.command(f"run {chosen} --model replay:{stored} --mode standard --out replayed")
    for summary in (project.summary(), project.summary("replayed")):
        assert (summary["usage"]["total_tokens"], "rounds" in summary) == (100, False)


@pytest.mark.docker
@pytest.mark.exhaustive
@pytest.mark.parametrize("benchmark", ["equivalence", "equivalence-code"])
def test_a_function_that_the_grammar_cannot_find_costs_only_its_task(project, benchmark):
    tasks = task_file(project.folder)
    record = read_jsonl(tasks)[0]
    code = "def hidden(total): return 7 * total"
    source = f"{record['file_content']}\nexec({code!r})\n"
    (project.folder / record["file_path"]).write_text(source)
    known = {**record, "file_content": source}
    write_jsonl(tasks, [known, {**known, "task_id": 99, "function_name": "hidden", "focal_code": code}])
    options = (f"--xrepotest-benchmark={benchmark}", f"--xrepotest-tasks={tasks}", "--xrepotest-out=reference")
    run = project.run(*options, "--xrepotest-model=reference", bare=True)
    assert project.summary("reference")["outcomes"] == {"passed": 1, "harness_error": 1}
    assert "the Python grammar cannot read hidden in ledger/" in run.output
