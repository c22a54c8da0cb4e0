"""The README's first command on a machine with neither Docker nor bubblewrap. No other answers run there."""

import shutil

import pytest

from tests.support.cases import write_jsonl

STARTER = ("--lang=python", "--xrepotest-cache=off")
OWN_MODEL = """
from pytest_xrepotest import Answer
from pytest_xrepotest.models import ReferenceModel

class Mine({base}):
    description, identity, cacheable = "mine", {{"model": "reference"}}, False

    def answer(self, task, prompt, sample):
        return Answer(text="def test(): pass")

def pytest_xrepotest_model(settings):
    return Mine()
"""


@pytest.fixture
def bare(project):
    """Its PATH has a shell, its usual tools, and a `python3` without pytest."""
    project.write("bin/python3", "#!/bin/sh\necho No module named pytest >&2\nexit 1\n").chmod(0o755)
    for program in ("sh", "tar", "find", "rm"):
        (project.folder / "bin" / program).symlink_to(shutil.which(program))
    project.environment["PATH"] = str(project.folder / "bin")
    project.environment["DOCKER_HOST"] = f"unix://{project.folder}/none.sock"
    return project


def test_the_starter_tasks_own_answers_run(bare):
    ended = bare.run("--xrepotest-model=reference", *STARTER, "--xrepotest-limit=2", bare=True)
    assert (ended.status, "2 passed" in ended.output, "with no isolation" in ended.output) == (0, True, True)
    assert (bare.summary()["sandbox"], bare.summary()["line_coverage"]) == ("local", 100)
    output = bare.command("run --model reference --tasks starter --lang python --limit 1 --cache off")
    assert "judged 1 of 1, 0 harness errors" in output


def assert_refused(project, *arguments):
    ended = project.run(*STARTER, *arguments, bare=True)
    assert (ended.status, "Start Docker or install bubblewrap" in ended.output) == (pytest.ExitCode.USAGE_ERROR, True)


def test_a_models_answers_do_not(bare, served, endpoint):
    assert_refused(bare, served)
    assert not endpoint.requests
    assert_refused(bare, bare.replay("def test(): pass"))


@pytest.mark.parametrize("base", ["", "ReferenceModel"])
def test_nor_do_those_of_a_plugins_model_of_that_name(bare, base):
    bare.write("conftest.py", OWN_MODEL.format(base=base))
    assert_refused(bare, "--xrepotest-model=reference")


def test_nor_do_the_reference_answers_of_a_task_file_whatever_its_name(bare):
    code = "def one():\n    return 1"
    bare.write("repos/shop/shop.py", code)
    task = {"language": "python", "function_name": "one", "file_path": "shop/shop.py", "focal_code": code}
    write_jsonl(bare.folder / "starter", [{**task, "reference_answer": "def test(): pass"}])
    assert_refused(bare, "--xrepotest-model=reference", "--xrepotest-tasks=./starter", "--xrepotest-repos=repos")
