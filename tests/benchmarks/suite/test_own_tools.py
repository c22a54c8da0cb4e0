"""The starter tools, and tasks that `xrepotest suite make` makes."""

import json
import shutil

import pytest

from pytest_xrepotest import UsageError, load_tasks
from pytest_xrepotest.cli import main
from tests.support import tools
from tests.support.cases import write_jsonl
from tests.support.tools import reply, script

STARTERS = ["counts", "dumpx", "jsonxf"]


def run(project, benchmark, model, *more):
    project.run(
        f"--xrepotest-benchmark={benchmark}", f"--xrepotest-model={model}", "--xrepotest-cache=off", *more, bare=True
    )
    return project.summary()


@pytest.mark.docker
@pytest.mark.slow
@pytest.mark.parametrize("name", STARTERS)
@pytest.mark.exhaustive
def test_a_starters_reference_suite_kills_every_mutant_and_its_source_passes_that_suite(project, name):
    summary = run(project, "suite", "reference", f"-k={name}")
    assert (summary["outcomes"], summary["validity_rate"], summary["mutation_score"]) == ({"passed": 1}, 100, 100)
    assert project.rows()[0]["mutation_scores"][0]["total_count"] >= 20
    shutil.rmtree(project.folder / "data")
    assert run(project, "suite-code", "reference", f"-k={name}")["reference_pass_rate"] == 100


@pytest.mark.docker
@pytest.mark.slow
@pytest.mark.exhaustive
def test_on_the_starters_no_answer_scores_nothing_and_a_weak_suite_little(project):
    weak = script("echo hello >in", """check runs [ "$(timeout 5 ./executable in | wc -l)" = 1 ]""")
    write_jsonl(project.folder / "weak.jsonl", [{"task_id": "dumpx", "response": reply(weak)}])
    summary = run(project, "suite", "replay:weak.jsonl", "-k=dumpx")
    assert (summary["validity_rate"], 0 < summary["mutation_score"] < 50) == (100, True)
    shutil.rmtree(project.folder / "data")
    summary = run(project, "suite", "empty")
    assert project.outcomes() == dict.fromkeys(STARTERS, "no_code")
    assert (summary["validity_rate"], summary["mutation_score"], summary["overall_mutation_score"]) == (0, None, 0)


@pytest.fixture
def grade(project):
    shutil.copytree(tools.FIXTURES / "grade", project.folder / "grade")
    project.write(
        "eval/run.sh", script("check three gives short abc", "check four gives long abcd", "check wrong false")
    )
    return "suite make grade/source --name grade --spec grade/spec.md --tests eval -o made"


@pytest.mark.docker
@pytest.mark.exhaustive
def test_a_task_made_of_a_go_tool_keeps_the_mutants_that_its_tests_kill(project, grade):
    assert "1 reference tests do not always pass, and will not count: calc.wrong" in project.command(grade)
    made = json.loads((project.folder / "made/grade/tool.json").read_text())
    changes = "\n".join(each["change"] for each in made["mutants"])
    assert ("length >= 3" in changes, "length + 1" in changes) == (True, False)
    assert "1 of 1 tasks are runnable" in project.command("validate made --benchmark suite --cache off")
    summary = run(project, "suite", "reference", "--xrepotest-tasks=made")
    assert (summary["validity_rate"], summary["mutation_score"]) == (200 / 3, 100)
    shutil.rmtree(project.folder / "data")
    assert run(project, "suite-code", "reference", "--xrepotest-tasks=made/grade")["outcomes"] == {"passed": 1}


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        ("--name 7", "'7' cannot name a task"),
        ("--name source -o grade", "already exists"),
        ("--lang rust", "has no Cargo.toml"),
        ("--spec nowhere.md", "cannot read the specification nowhere.md"),
        ("--tests grade", "cannot use the tests grade: it has no file eval/run.sh"),
    ],
)
def test_what_cannot_be_made_is_named_before_any_build(project, grade, monkeypatch, capsys, more, cause):
    monkeypatch.chdir(project.folder)
    assert main(f"{grade} {more}".split()) == 2
    assert cause in capsys.readouterr().err


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({}, "holds neither a tool.json nor TestSuiteBench's ground_truth/"),
        ({"a/tool.json": "{"}, "tool.json:1: not valid JSON"),
        ({"tool.json": '{"format_version": 2}'}, "format_version: input should be 1"),
        ({"tool.json": '{"name": "a", "language": "go", "mutants": []}'}, "lacks executable and tests.tar.gz"),
        ({"ground_truth/valid_task.txt": "\n../../repos"}, "valid_task.txt:2: there is no task '../../repos'"),
    ],
)
def test_a_folder_that_holds_no_sound_task_is_refused(project, files, cause):
    for name, text in {"other": "", **files}.items():
        project.write(f"tools/{name}", text)
    with pytest.raises(UsageError, match=cause):
        load_tasks(project.folder / "tools", benchmark="suite")


def test_published_tasks_are_listed_without_a_download(project, hub):
    tools.write_checkout(project)
    options = ("--xrepotest-benchmark=suite", "--xrepotest-model=empty", "--xrepotest-tasks=official", "--co", "-q")
    assert "run in a checkout of it" in project.run(*options, bare=True).output
    project.folder /= "checkout/src"
    assert "quotes source code" in project.run(*options, "--xrepotest-mode=sliced", bare=True).output
    output = project.run(*options, bare=True).output
    assert (f"[other-{tools.TASK}]" in output, f"[rust-{tools.OTHER_TASK}]" in output, hub.downloads) == (
        True,
        True,
        [],
    )
