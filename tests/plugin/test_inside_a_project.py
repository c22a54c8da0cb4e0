"""A run at the top of a project whose pytest set-up is written for another environment."""

import shlex
import subprocess

import pytest

LISTING = ("--xrepotest-model=empty", "--collect-only")
SETTINGS = """
[tool.pytest.ini_options]
addopts = "--strict-config --made-up src --made-up-report=term --doctest-modules tests --xrepotest-limit 2 -Werror"
required_plugins = ["pytest-made-up"]
made_up_mode = "auto"
filterwarnings = ["ignore::shop.ShopWarning", "error"]
usefixtures = ["database"]
pythonpath = ["src"]
testpaths = ["tests"]
"""
OWN_MODE = "def pytest_xrepotest_prompt_modes():\n    return {'mine': lambda task, standard, language: standard}\n"


@pytest.fixture
def shop(project):
    project.write("src/shop/__init__.py", "import a_missing_dependency\n")
    project.write("tests/test_shop.py", "import shop\n")
    return project


def test_options_keys_and_filters_of_missing_plugins_are_left_out_and_ours_apply(shop):
    shop.write("pyproject.toml", SETTINGS)
    shop.write("tests/conftest.py", "import shop\n")
    ended = shop.run(*LISTING, "--lang", "ruby")
    assert (ended.status, "2 tests collected" in ended.output) == (0, True)
    assert "from this project: tests/conftest.py, --made-up src, --made-up-report=term, tests\n" in ended.output
    assert "Missing required plugins" in shop.run("--collect-only", bare=True).output


@pytest.mark.docker
def test_workers_leave_out_the_same(shop):
    shop.write("pyproject.toml", SETTINGS)
    shop.write("conftest.py", "import shop\n")
    ended = shop.run("--xrepotest-model=empty", "-n1")
    assert (ended.status, "judged 2 of 2, 0 harness errors" in ended.output) == (1, True)


@pytest.mark.parametrize(
    "conftest",
    [
        "from shop import till\n",
        "def pytest_configure():\n    import shop\n",
        "pytest_plugins = ['tests.test_shop']\n",
        "import pytest\n\n@pytest.fixture(autouse=True)\ndef database(db):\n    pass\n",
        "print 'in another version of Python'\n",
    ],
    ids=["import", "late-import", "plugin", "autouse", "syntax"],
)
def test_a_root_conftest_for_the_projects_tests_is_left_out(shop, conftest):
    shop.write("pytest.ini", "[pytest]\npythonpath = . src\n")
    shop.write("conftest.py", conftest)
    ended = shop.run("--xrepotest-model=empty", "--setup-plan")
    assert (ended.status, "not used from this project: conftest.py\n" in ended.output) == (0, True)


@pytest.mark.parametrize(
    "files",
    [
        {"conftest.py": OWN_MODE, "tests/conftest.py": "import shop\n"},
        {"conftest.py": "import shop\n", "tests/conftest.py": OWN_MODE},
        {"conftest.py": "from hooks import *\n", "hooks.py": OWN_MODE},
        {"conftest.py": "pytest_plugins = ['hooks']\n", "hooks.py": OWN_MODE},
    ],
    ids=["root", "tests", "star", "plugin"],
)
def test_a_conftest_with_our_hooks_is_loaded(shop, files):
    for name, text in files.items():
        shop.write(name, text)
    ended = shop.run(*LISTING, "--xrepotest-mode=mine")
    assert (ended.status, "3 tests collected" in ended.output) == (0, True)


def test_tests_that_are_named_keep_their_conftest(shop):
    shop.write("checks/test_mine.py", "def test_mine(own):\n    pass\n")
    shop.write("conftest.py", "import pytest\n\n@pytest.fixture(autouse=True)\ndef own():\n    pass\n")
    shop.write("tests/conftest.py", "import shop\n")
    ended = shop.run("--xrepotest-model=empty", "--setup-plan", "checks")
    assert (ended.status, "not used from this project: tests/conftest.py\n" in ended.output) == (0, True)


@pytest.mark.parametrize(
    ("settings", "typed", "message"),
    [("xrepotest_limt = 2", "-v", "Unknown config option: xrepotest_limt"), ("", "--made-up", "unrecognized")],
)
def test_a_mistake_in_our_keys_or_on_the_command_line_is_still_an_error(shop, settings, typed, message):
    shop.write("pytest.ini", f"[pytest]\naddopts = --strict-config --made-up\n{settings}\n")
    ended = shop.run(*LISTING, typed)
    assert (ended.status, message in ended.output) == (4, True)


def test_a_conftest_that_cannot_be_left_out_gets_a_command_that_works(shop):
    shop.write("conftest.py", f"import shop\n\n{OWN_MODE}")
    ended = shop.run(*LISTING)
    assert (ended.status, "No module named 'shop'" in ended.output) == (4, True)
    (command,) = (line for line in ended.output.splitlines() if "--noconftest" in line)
    again = subprocess.run(shlex.split(command), cwd=shop.folder, env=shop.environment, capture_output=True, text=True)
    assert (again.returncode, "3 tests collected" in again.stdout) == (0, True)
