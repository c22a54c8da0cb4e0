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
