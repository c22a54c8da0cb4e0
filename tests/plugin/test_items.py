"""Tasks as pytest items: selecting, stopping and gating them. The sandbox is the stand-in."""

import re
import shutil
import threading

import pytest

from tests.support.cases import read_jsonl
from tests.support.endpoint import failure
from tests.support.project import spec, task_number

pytestmark = pytest.mark.usefixtures("in_memory")
with_and_without_xdist = pytest.mark.parametrize("workers", ["-n0", "-n2"])


def test_selections_make_only_their_own_calls_and_keep_other_results(project, served, endpoint):
    listed = project.run(served, "--collect-only", "-q").output.splitlines()
    assert listed[2] == "xrepotest/org_tiny_1b/standard::test_task[ruby-2-sums-add_2]"
    assert not (project.folder / "data").exists()
    project.run(served, "-k", "add_1")
    ended = project.run(served, listed[2], "-n2")
    assert list(map(task_number, endpoint.requests)) == [1, 2]
    assert "judged 1 of 1" in ended.output
    assert (list(project.outcomes()), project.summary()["total_samples"]) == ([1, 2], 2)


def test_last_failed_is_kept_apart_for_each_model(project):
    model = project.replay(spec(0), "Sorry.", spec(2))
    project.run(model)
    project.run("--xrepotest-model=empty", "-k", "add_2")
    assert re.findall(r"add_\d", project.run(model, "--lf", "--collect-only", "-q").output) == ["add_1"]


@with_and_without_xdist
def test_stopping_at_the_first_failure_pays_for_few_calls(project, served, endpoint, workers):
    project.write_tasks(200)
    ended = project.run(served, "-x", workers, "--xrepotest-concurrency=3", "--xrepotest-fail-under=test_pass_rate=0")
    assert ended.status in (pytest.ExitCode.TESTS_FAILED, pytest.ExitCode.INTERRUPTED)
    assert ("stopping after" in ended.output, set(project.outcomes().values())) == (True, {"no_code"})
    assert 1 <= len(project.rows()) <= len(endpoint.requests) <= 24


def test_concurrency_is_for_the_whole_run(project, served, endpoint):
    project.write_tasks(12)
    together, room = threading.Barrier(4, timeout=60), threading.Semaphore(4)

    def respond(request):
        assert room.acquire(blocking=False)
        together.wait()
        room.release()
        return "No idea."

    endpoint.respond = respond
    project.run(served, "-n2", "--xrepotest-concurrency=4", "--xrepotest-retries=0")
    assert project.summary()["outcomes"] == {"no_code": 12}


def test_another_experiment_moves_the_old_results_aside(project, served):
    project.run(served)
    first = project.summary()
    ended = project.run(served, "--xrepotest-temperature=1", "-k", "add_0")
    (old,) = (project.folder / "data/previous").iterdir()
    assert f"held another experiment, which is now in {old}" in ended.output
    assert project.summary(old) == first
    assert len(read_jsonl(next(old.rglob("prompts_responses.jsonl")))) == 3
    assert list(project.outcomes()) == [0]
    project.run(served, "--xrepotest-label=cool")
    assert sorted(path.name for path in (project.folder / "data/results/ruby/standard").iterdir()) == [
        "org_tiny_1b",
        "org_tiny_1b_cool",
    ]


def test_the_example_conftest_adds_a_mode_and_ini_keys_stand_for_options(project, served, endpoint, pytestconfig):
    shutil.copy(pytestconfig.rootpath / "conftest.py", project.folder)
    project.write("tests/test_other.py", "def test_other():\n    assert False\n")
    settings = (
        "xrepotest_tasks = tasks.jsonl\nxrepotest_repos = repos\nxrepotest_cache = off\nxrepotest_mode = edge_cases"
    )
    project.write(
        "pytest.ini", f"[pytest]\ntestpaths = tests\n{settings}\nxrepotest_limit = 3\nxrepotest_header = X-A: b\n"
    )
    ended = project.run(served, "--xrepotest-limit=2", "-n2", bare=True)
    assert "2 failed" in ended.output
    assert [("edge cases of add_" in each.prompt, each.headers["x-a"]) for each in endpoint.requests] == [
        (True, "b")
    ] * 2
    assert project.summary()["mode"] == "edge_cases"


def test_samples_give_pass_at_k(project, served, endpoint):
    project.write_tasks(1)
    endpoint.script("No.", spec(0), "No.", "No.")
    ended = project.run(served, "--xrepotest-samples=4", "--xrepotest-concurrency=1")
    summary = project.summary()
    assert [summary[f"pass@{k}"] for k in (1, 2, 3, 4)] == [25, 50, 75, 100]
    assert project.rows()[0]["outcomes"] == ["no_code", "passed", "no_code", "no_code"]
    assert "test_task[ruby-0-sums-add_0-sample3]" in ended.output


@pytest.mark.parametrize(("threshold", "status"), [("test_pass_rate=66", 0), ("compiled_rate=1,test_pass_rate=67", 1)])
def test_thresholds_decide_the_exit_status(project, threshold, status):
    assert project.run(project.replay(spec(0), spec(1)), f"--xrepotest-fail-under={threshold}").status == status


@pytest.mark.parametrize("named", ["xrepotest", "xrepotest/test_own.py::test_task"])
def test_no_threshold_forgives_a_users_test_in_a_folder_of_our_name(project, named):
    project.write("xrepotest/test_own.py", "def test_task():\n    assert False\n")
    ended = project.run("--xrepotest-model=empty", "--xrepotest-fail-under=passed_rate=0", named)
    assert (ended.status, "fail-under: met" in ended.output, "4 failed" in ended.output) == (1, True, True)


@with_and_without_xdist
def test_a_test_that_wants_only_the_answer_has_nothing_judged(project, good_model, endpoint, workers):
    project.write("test_mine.py", "def test_mine(answer):\n    assert 'add_1' not in answer.text\n")
    ended = project.run(good_model, "test_mine.py", "-k", "test_mine", workers)
    assert ("1 failed, 2 passed" in ended.output, "judged" in ended.output, len(endpoint.requests)) == (True, False, 3)


def test_a_failed_call_counts_though_the_answer_fixture_meets_it_first(project, served, endpoint):
    project.write_tasks(1)
    endpoint.script(failure(500, "oops"))
    project.write("test_mine.py", "def test_mine(answer, verdict):\n    assert verdict.compiled\n")
    ended = project.run(served, "test_mine.py", "-k", "test_mine", "--xrepotest-retries=0")
    assert ("1 error" in ended.output, project.outcomes()) == (True, {0: "harness_error"})


@pytest.mark.parametrize(
    ("ini", "flags", "is_on"),
    [
        ("", [], True),
        ("", ["--xrepotest-no-mutation"], False),
        ("xrepotest_mutation = false", [], False),
        ("xrepotest_mutation = false", ["--xrepotest-mutation"], True),
        ("xrepotest_mutation_tool = cargo-mutants", ["--xrepotest-no-mutation"], False),
    ],
)
def test_mutation_is_on_unless_it_is_turned_off(project, ini, flags, is_on):
    project.write("pytest.ini", f"[pytest]\n{ini}\n")
    places = ["--xrepotest-tasks=tasks.jsonl", "--xrepotest-repos=repos", "--xrepotest-cache=off"]
    assert project.run(project.replay(*map(spec, range(3))), *places, *flags, bare=True).status == 0
    assert ("mutation_score" in project.summary(), "brittle_rate" in project.summary()) == (is_on, is_on)


def test_flags_reach_the_rows_junit_the_terminal_and_the_report(project):
    silent = spec(1).replace("expect(Sums.add_1(1)).to eq(2)", "Sums.add_1(1)")
    ended = project.run(project.replay(spec(0), silent, "No."), "--junitxml=junit.xml", "--xrepotest-html=report.html")
    assert [row["verdicts"][0]["flags"] for row in project.rows()] == [[], ["no_assertion"], []]
    assert [(row["outcomes"], row["rewards"]) for row in project.rows()] == [
        (["passed"], [0.05]),
        (["passed"], [0]),
        (["no_code"], [0]),
    ]
    assert [case.get("flags") for case in project.junit().values()] == [None, "no_assertion", None]
    assert "flags on passing tests: 1 no_assertion" in ended.output
    assert project.report().count('["no_assertion"]') == 2


def test_a_function_without_mutants_has_no_mutation_score_whatever_the_answer(project):
    """The stand-in builds no mutant."""
    model = project.replay(spec(0), spec(1, expected=9), "No.")
    ended = project.run(model, "--xrepotest-mutation", "--xrepotest-min-mutation=50", "--junitxml=junit.xml")
    assert "2 failed, 1 passed" in ended.output
    assert [row["verdicts"][0]["lacks_mutants"] for row in project.rows()] == [True] * 3
    assert project.summary()["mutation_score"] is None
    assert not any("mutation_score" in case for case in project.junit().values())
