"""`xrepotest run` and `eval` write the JUnit and HTML files that pytest would, and `data/` stays out of git."""

import subprocess
from xml.etree import ElementTree

import pytest

from tests.support.project import spec

TASKS = "--lang ruby --tasks tasks.jsonl --repos repos --cache cache"


def classnames(project, name):
    return {case.get("classname") for case in ElementTree.parse(project.folder / name).iter("testcase")}


@pytest.mark.docker
def test_run_and_eval_write_the_cases_that_pytest_writes(project):
    model = project.replay(spec(0), spec(1, expected=9, before='puts "\\e[31m\\x01<&"'), "No test.")
    assert project.run(model, "--junitxml=pytest.xml", "--xrepotest-out=other").status == 1
    expected = project.junit("pytest.xml")
    assert [case["outcome"] for case in expected.values()] == ["passed", "failed", "no_code"]

    output = project.command(f"run {TASKS} --model replay:answers.jsonl --junitxml out/run.xml --html run.html")
    assert project.junit("out/run.xml") == expected
    assert classnames(project, "out/run.xml") == classnames(project, "pytest.xml")
    assert ElementTree.parse(project.folder / "out/run.xml").find("testsuite").get("failures") == "2"
    assert "add_1" in project.report("run.html")
    assert "judging:" not in output, "a progress bar in a log"

    project.command(f"eval {TASKS} --junitxml eval.xml --html eval.html --output_file detailed_results_again.jsonl")
    cases = project.junit("eval.xml")
    assert {name: case["outcome"] for name, case in cases.items()} == {n: c["outcome"] for n, c in expected.items()}
    assert classnames(project, "eval.xml") == classnames(project, "pytest.xml")
    assert "add_1" in project.report("eval.html")


@pytest.mark.docker
def test_a_run_that_stops_early_still_lists_every_case(project, served, endpoint):
    endpoint.respond = lambda request: spec(0)
    options = "--model m --budget-tokens 1 --concurrency 1 --junitxml junit.xml"
    assert "stopped early" in project.command(f"run {TASKS} {options}", status=1)
    assert ["skipped" in case for case in project.junit().values()] == [False, True, True]


def test_a_folder_in_place_of_a_report_is_refused_before_the_run(project):
    assert "repos is a folder" in project.command(f"run {TASKS} --model empty --junitxml repos", status=2)
    assert not (project.folder / "data").exists()


def test_only_an_output_folder_that_we_create_ignores_itself(project):
    subprocess.run(["git", "init", "--quiet"], cwd=project.folder, check=True)
    (project.folder / "own").mkdir()
    project.command(f"prompts {TASKS}")
    project.command(f"prompts {TASKS} --out own")
    assert list((project.folder / "data").rglob("prompts.jsonl"))
    untracked = subprocess.check_output(["git", "status", "--porcelain"], cwd=project.folder, text=True).split()
    assert ("data/" in untracked, "own/" in untracked) == (False, True)
    assert not (project.folder / "own/.gitignore").exists()
