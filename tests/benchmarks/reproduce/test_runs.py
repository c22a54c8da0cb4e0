"""Whole runs of `reproduce`, in real containers."""

import json

import pytest

from pytest_xrepotest import HarnessError, Judge, load_tasks
from pytest_xrepotest.store.diffs import make_diff
from pytest_xrepotest.store.trees import changed
from tests.support.cases import read_jsonl, write_jsonl
from tests.support.fixes import BASE, FIXED, NEW_TEST, OLD_TEST, SOURCE, diff_of, task_file
from tests.support.shops import commit_all, write_files

pytestmark = pytest.mark.docker
REPRODUCE = ("--xrepotest-benchmark=reproduce", "--xrepotest-cache=cache")
HIDDEN, OLD = "tests/test_till.py::test_hidden_total", "tests/test_till.py::test_count"


def reply(*checks):
    tests = "".join(f"\n\ndef test_{number}():\n    {check}\n" for number, check in enumerate(checks))
    return f"```python\nimport till\n{tests}```"


FINDS, MISSES, WRONG = (f"assert till.total({each}" for each in ("[4, 5]) == 9", "[0]) == 0", "[4, 5]) == 77"))


@pytest.fixture
def task_with(tmp_path, own_home):
    def load(base, fixed, **more):
        commit = commit_all(write_files(tmp_path / "till", base))
        record = {"instance_id": 1, "repo_url": "till", "base_commit": commit, "task_description": "Too low"}
        record |= {"gold_patch": make_diff(base, changed(base, fixed)), **more}
        return load_tasks(write_jsonl(tmp_path / "till.jsonl", [record]), benchmark="reproduce")[0]

    return load


@pytest.fixture
def own_task(project):
    project.environment["XREPOTEST_HOME"] = str(project.folder / "home")
    return f"--xrepotest-tasks={task_file(project.folder).name}"


def test_predictions_are_judged_without_their_fixes_and_reported_as_swt_bench_does(project, own_task):
    (record,) = read_jsonl(project.folder / "fixes.jsonl")
    write_jsonl(project.folder / "fixes.jsonl", [record | {"instance_id": f"till-{each}"} for each in (1, 2)])
    tests = {"tests/test_till.py": OLD_TEST + NEW_TEST}
    patches = [("till-1", None), ("unknown", "x"), ("till-1", diff_of({"till.py": FIXED, **tests}))]
    rows = [{"instance_id": each, "model_name_or_path": "org/tiny", "model_patch": diff} for each, diff in patches]
    project.write("predictions.json", json.dumps(rows))
    ended = project.run(
        "--xrepotest-model=replay:predictions.json", own_task, *REPRODUCE, "--junitxml=junit.xml", bare=True
    )
    assert (ended.status, project.outcomes()) == (1, {"till-1": "passed", "till-2": "no_code"})
    summary, folder = project.summary(), project.result_file("swt-bench")
    assert (summary["passed_rate"], summary["coverage_delta"], summary["replayed"]) == (50, 50, {"model": "org__tiny"})

    def classes(*turned):
        return {
            "FAIL_TO_PASS": [*turned],
            "PASS_TO_PASS": [OLD],
            "FAIL_TO_FAIL": [],
            "PASS_TO_FAIL": [],
            "UNMATCHED": [],
        }

    assert json.loads((folder / "till-1/report.json").read_text()) == {
        "till-1": {
            "patch_is_None": False,
            "patch_exists": True,
            "patch_successfully_applied": True,
            "resolved": True,
            "coverage_pred": 1,
            "coverage_gold": 1,
            "coverage_base": 0,
            "added_f2p": 1,
            "coverage_delta_pred": 1,
            "coverage_delta_gold": 1,
            "tests_pred": classes(HIDDEN),
            "tests_gold": classes(HIDDEN),
            "tests_base": classes(),
        }
    }
    assert (folder / "till-1/model_patch.diff").read_text() == diff_of(tests)
    assert sorted(case["fix_coverage"] for case in project.junit().values()) == ["0.0", "100.0"]


def test_repair_knows_nothing_of_the_run_after_the_fix(project, endpoint, served, own_task):
    tells = "print('total', till.total([4000, 5]))"
    endpoint.script(reply(f"{tells}; import gone"), reply(MISSES), reply(WRONG), reply(FINDS))
    options = ("--xrepotest-repair=3", "--xrepotest-html=report.html", "--xrepotest-mode=blind", "-n1")
    project.run(served, own_task, *REPRODUCE, *options, bare=True)
    prompts = [request.prompt for request in endpoint.requests]
    # The third answer fails before the fix, so nothing more can be said of it.
    assert (len(prompts), project.outcomes()) == (3, {"till-1": "wrong"})
    assert ("total 5" in prompts[1], "4005" in prompts[1], "do not expose" in prompts[2]) == (True, False, True)
    assert ("4005" in project.rows()[0]["rounds"][0][0]["verdict"]["log"], "fix_coverage" in project.report()) == (
        True,
        True,
    )


@pytest.mark.exhaustive
def test_of_two_rounds_that_cannot_import_the_later_one_counts(project, endpoint, served, own_task):
    endpoint.script(reply("import first"), reply("import second"))
    project.run(served, own_task, *REPRODUCE, "--xrepotest-repair=1", bare=True)
    assert "import second" in project.rows()[0]["test"][0]


@pytest.mark.exhaustive
def test_samples_shards_and_comparisons_work_as_for_other_benchmarks(project, own_task):
    (record,) = read_jsonl(project.folder / "fixes.jsonl")
    write_jsonl(project.folder / "fixes.jsonl", [record | {"instance_id": each} for each in (0, 1)])
    options = (own_task, *REPRODUCE, "--xrepotest-samples=2", "--xrepotest-reruns=0")
    replay = project.replay([reply(FINDS), reply(MISSES)], [reply(WRONG), reply(MISSES)])
    for shard in (1, 2):
        project.run(replay, *options, f"--xrepotest-shard={shard}/2", f"--xrepotest-out=part{shard}", bare=True)
    project.command("merge part1 part2 --out data")
    assert (project.summary()["passed_rate"], project.summary()["pass@2"]) == (25, 50)
    assert len(list((project.folder / "data").rglob("swt-bench*/*/report.json"))) == 4
    project.run("--xrepotest-model=reference", *options, bare=True)
    folders = " ".join(map(str, sorted(project.folder.glob("data/results/reproduce/python/standard/*"))))
    assert "won 0 tasks and lost 2" in project.command(f"compare {folders}")


@pytest.mark.exhaustive
def test_a_hang_finds_the_bug_only_if_the_fix_ends_it(task_with):
    hangs = SOURCE.replace(b"    return sum", b"    while not prices:\n        pass\n    return sum")
    task = task_with({**BASE, "till.py": hangs}, {"till.py": FIXED, "tests/test_till.py": OLD_TEST + NEW_TEST})
    with Judge(benchmark="reproduce", sandbox="docker", timeout=3, reruns=0) as judge:
        verdicts = [judge.judge(task, each) for each in (reply("till.total([])"), reply(FINDS, "while True: pass"))]
    assert [(each.outcome, each.details["only_unbuilt"]) for each in verdicts] == [
        ("passed", False),
        ("timeout", False),
    ]


@pytest.mark.exhaustive
def test_an_answer_gets_the_settings_that_the_fixs_tests_need(task_with):
    strict = b"[pytest]\naddopts = --strict-markers\n"
    marked = OLD_TEST + NEW_TEST.replace(b"def", b"import pytest\n@pytest.mark.money\ndef")
    fixed = {"till.py": FIXED, "tests/test_till.py": marked, "pytest.ini": strict + b"markers = money\n"}
    task = task_with({**BASE, "pytest.ini": strict}, fixed)
    with Judge(benchmark="reproduce", sandbox="docker", reruns=0) as judge:
        assert judge.judge(task, task.reference_answer).outcome == "passed"


@pytest.mark.exhaustive
def test_a_bug_that_lies_in_a_document_can_be_reproduced(task_with):
    check = "assert open('receipt.md').read() == 'Total'"
    base = {**BASE, "receipt.md": b"Totl"}
    task = task_with(base, {"receipt.md": b"Total", "tests/test_receipt.py": f"def test_it(): {check}\n".encode()})
    with Judge(benchmark="reproduce", sandbox="docker", reruns=0) as judge:
        assert judge.judge(task, reply(check)).outcome == "passed"


def test_a_task_whose_fix_turns_no_test_green_counts_for_no_answer(task_with):
    task = task_with(BASE, {"till.py": FIXED, "tests/test_till.py": OLD_TEST + b"def test_more(): pass\n"})
    with Judge(benchmark="reproduce", sandbox="docker") as judge, pytest.raises(HarnessError, match="turns none"):
        judge.judge(task, "")


def test_a_tasks_own_command_serves_a_language_without_a_plugin(task_with):
    base = {"value.sh": b"echo 1\n", "check.sh": b"for each in tests/*; do sh $each || exit; done\n", "tests/old": b""}
    task = task_with(
        base, {"value.sh": b"echo 2\n", "tests/new": b"[ $(sh value.sh) = 2 ]\n"}, test_command="sh check.sh"
    )
    replies = [f"tests/mine.sh\n```sh\n[ $(sh value.sh) {each} ]\n```" for each in ("-gt 1", "= 1")]
    with Judge(benchmark="reproduce", sandbox="docker", reruns=0) as judge:
        verdicts = [judge.judge(task, each) for each in (*replies, "check.sh\n```sh\ngrep 2 value.sh\n```")]
    assert [each.outcome for each in verdicts] == ["passed", "enshrined", "no_tests"]
    assert verdicts[0].details["coverage_pred"] is None


@pytest.mark.exhaustive
def test_an_agent_sees_neither_the_fix_nor_its_tests_and_only_its_tests_count(project, own_task):
    test = f"printf 'import till\\ndef test_it():\\n    {FINDS}\\n' >tests/test_it.py"
    script = f"cat; echo seen=$(ls -A) $(grep -rc hidden_total tests); sed -i 's/\\[1:\\]//' till.py; {test}"
    project.write("agents.toml", f"[agents.mine]\ncommand = {json.dumps(['sh', '-c', script])}\n")
    options = ("--xrepotest-agents=agents.toml", "--xrepotest-mode=blind")
    project.run("--xrepotest-model=agent:mine", *options, own_task, *REPRODUCE, bare=True)
    (row,) = project.rows()
    assert (row["outcomes"], row["verdicts"][0]["details"]["ignored_files"]) == (["passed"], ["till.py"])
    (meta,) = project.folder.rglob("agentic_meta.jsonl")
    said = (meta.parent / read_jsonl(meta)[0]["transcript"]).read_text()
    assert ("seen=.gitignore tests till.py tests/test_till.py:0" in said, "leaves out" in said) == (True, False)


@pytest.mark.slow
@pytest.mark.exhaustive
def test_the_fixes_own_tests_reproduce_every_starter_task_and_empty_replies_none(project):
    for model, status, outcome in (("reference", 0, "passed"), ("empty", 1, "no_code")):
        ended = project.run(f"--xrepotest-model={model}", *REPRODUCE, f"--junitxml={model}.xml", "-n2", bare=True)
        outcomes = [case["outcome"] for case in project.junit(f"{model}.xml").values()]
        assert (ended.status, outcomes) == (status, [outcome] * 12)
