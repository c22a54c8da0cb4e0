import pytest

from pytest_xrepotest.cli import main


@pytest.fixture
def no_engine(monkeypatch, tmp_path):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/none.sock")
    monkeypatch.setenv("PATH", str(tmp_path))


@pytest.mark.docker
def test_a_built_image_is_listed_and_the_doctor_is_content(capsys):
    assert main(["images", "build", "--lang=Ruby"]) == 0
    tag = capsys.readouterr().out.split()[-3]
    assert main(["images", "list"]) == 0
    assert [tag, "current"] in [line.split()[:2] for line in capsys.readouterr().out.splitlines()]
    assert main(["doctor", "--lang=ruby"]) == 0
    assert f"ok       Ruby: {tag}" in capsys.readouterr().out


def test_the_doctor_says_what_is_missing_and_how_to_get_it(no_engine, capsys):
    assert main(["doctor"]) == 1
    said = capsys.readouterr().out
    assert "missing  no Docker engine answers" in said
    assert "docs.docker.com/engine/install" in said
    assert "missing  bubblewrap is not installed" in said


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["images", "prune"], 1, "no Docker engine answers"),
        (["images", "build", "--lang=cobol"], 2, "unknown language"),
    ],
)
def test_a_fault_is_one_line(no_engine, capsys, arguments, status, message):
    assert main(arguments) == status
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line


@pytest.mark.parametrize("part", ["--function=add_1", "--shard=1/2", "--limit=1"])
def test_a_part_of_a_task_file_never_replaces_the_whole(project, capsys, part):
    file = project.folder / "tasks.jsonl"
    before = file.read_bytes()
    assert main(["enrich", str(file), f"--repos={project.folder}/repos", "--mode=sliced", part]) == 2
    assert ("add --output" in capsys.readouterr().err, file.read_bytes()) == (True, before)


def test_list_names_the_chosen_function_and_refuses_an_unknown_one(project, capsys):
    suite = ["list", str(project.folder / "tasks.jsonl"), f"--repos={project.folder}/repos"]
    assert (main([*suite, "--function=add_1"]), capsys.readouterr().out) == (0, "ruby-1  add_1  sums/lib/sums.rb\n")
    assert (main([*suite, "--function=add_7"]), "no task is about 'add_7'" in capsys.readouterr().err) == (2, True)


@pytest.mark.parametrize("command", ["run --model=gpt-4o", "prompts", "eval"])
def test_the_stages_need_a_language_for_unit_tests(capsys, command):
    assert (main(command.split()), "--lang is required" in capsys.readouterr().err) == (2, True)
