"""The test command on a machine with only Python."""

from pathlib import Path

from tests.support.project import Project

CHECKOUT = Path(__file__).parent.parent
TESTS = """
import subprocess
import pytest

@pytest.mark.docker
def test_container():
    pass

@pytest.mark.needs("ruby")
def test_ruby():
    pass

def test_git():
    subprocess.run(["git", "--version"])

def test_broken():
    subprocess.run(["another-program"])
"""


def test_what_lacks_a_program_skips_and_is_listed_but_fails_in_ci(tmp_path):
    project = Project(tmp_path)
    project.write("test_some.py", TESTS)
    project.environment |= {"PATH": str(tmp_path), "DOCKER_HOST": f"unix://{tmp_path}/none.sock", "CI": ""}
    project.environment["PYTHONPATH"] = str(CHECKOUT)
    output = project.run("-p", "tests.conftest", bare=True).output
    assert "1 failed, 3 skipped" in output
    for name in ("Docker", "git", "ruby"):
        assert output.partition(f" 1 skipped for lack of {name} =")[2].splitlines()[1] == "test_some.py (1)"
    project.environment["CI"] = "true"
    output = project.run("-p", "tests.conftest", bare=True).output
    assert ("2 failed" in output, "2 errors" in output, "skipped" in output) == (True, True, False)
