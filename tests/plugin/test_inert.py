"""Where no model is named, the installed plugin changes nothing."""

OWN_OPTION = """
import pytest

def pytest_addoption(parser):
    parser.addoption("--lang", default="en")

@pytest.fixture
def answer():
    return 42
"""
OWN_TESTS = """
import sys

def test_own_option_and_fixture(request, answer):
    assert (request.config.getoption("lang"), answer) == ("de", 42)

def test_nothing_heavy_is_imported():
    assert not {"docker", "openai", "tree_sitter", "pydantic", "jinja2"} & sys.modules.keys()
"""


def test_a_project_with_its_own_lang_option_and_answer_fixture_is_untouched(project):
    project.write("conftest.py", OWN_OPTION)
    project.write("test_own.py", OWN_TESTS)
    project.write("pytest.ini", "[pytest]\nxrepotest_lang = go\nfilterwarnings = error\n")
    ended = project.run("--lang=de", "--strict-config", bare=True)
    assert (ended.status, "2 passed" in ended.output, "xrepotest:" in ended.output) == (0, True, False)
    assert not (project.folder / "data").exists()


def test_lang_is_not_an_option_of_plain_pytest(project):
    assert "unrecognized arguments: --lang=go" in project.run("--lang=go", bare=True).output


def test_hooks_are_accepted_and_tests_over_the_fixtures_skip(project):
    project.write("conftest.py", "def pytest_xrepotest_prompt_modes():\n    raise AssertionError\n")
    project.write("test_mine.py", "def test_mine(answer, verdict):\n    assert verdict.compiled\n")
    ended = project.run("-rs", bare=True)
    assert (ended.status, "needs --xrepotest-model" in ended.output) == (0, True)


def test_a_projects_own_lang_keeps_its_meaning_in_a_benchmark_run(project):
    project.write("conftest.py", OWN_OPTION)
    ended = project.run("--xrepotest-model=empty", "--lang=de", "--xrepotest-lang=Ruby", "--collect-only")
    assert (ended.status, "3 tests collected" in ended.output) == (0, True)
