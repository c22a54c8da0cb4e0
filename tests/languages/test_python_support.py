"""A Python repository's test support stays, its test cases go, and its own tests can be answers."""

import ast

import pytest

from pytest_xrepotest import build_prompt
from pytest_xrepotest.languages.python import language
from pytest_xrepotest.languages.python.cases import excerpt, without_cases
from pytest_xrepotest.languages.python.layout import folder_for_test
from tests.support.cases import case_named, repos_of
from tests.support.shops import crawl

TESTS = b"""import pytest, unittest

SHARED = [1]
TABLE = [(1, "secret")]

@pytest.fixture
def test_client():
    yield "client"

def make_till():
    return "till"

@pytest.mark.usefixtures("test_client")
@pytest.mark.parametrize("row", TABLE + SHARED)
async def test_rows(row):
    assert row == "secret \xc3\xa9"

test_again = test_rows

class View:
    def test_func(self):
        return SHARED

class Common:
    def test_total(self):
        assert "secret"

class TillTests(Common, unittest.TestCase):
    def setUp(self):
        self.till = make_till()

    def test_empty(self): self.assertFalse("secret")

class OddTests(TillTests):
    if True:
        def test_total(self):
            assert "other secret"
"""


def defined(source):
    nodes = ast.walk(ast.parse(source))
    return {node.name for node in nodes if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)}


def test_cases_go_and_all_else_keeps_its_place():
    left = without_cases({"tests/test_till.py": TESTS})["tests/test_till.py"]
    assert defined(left) == {"test_client", "make_till", "test_func", "setUp"}
    assert b"secret" not in left and b"test_rows" not in left and b"SHARED = [1]" in left
    assert [len(line) for line in left.split(b"\n")] == [len(line) for line in TESTS.split(b"\n")]


@pytest.mark.parametrize(
    ("path", "others", "stays"),
    [
        ("till/cart_test.py", {}, False),
        ("till/ab_test.py", {"till/shop.py": b"from .ab_test import test_it\n"}, True),
        ("till/tests.py", {}, True),
        ("tests/checks.py", {}, True),
        ("tests/checks.py", {"setup.cfg": b"[tool:pytest]\npython_files =\n    check*.py\n"}, False),
        ("till/tests.py", {"pyproject.toml": b'[tool.pytest]\npython_files = ["tests.py"]\n'}, False),
    ],
)
def test_a_function_is_a_case_only_where_pytest_would_collect_it(path, others, stays):
    assert (path not in without_cases({path: b"def test_it(a):\n    assert a\n", **others})) is stays


def test_a_test_case_class_loses_its_cases_in_any_file():
    source = b"def total():\n    return 1\n\nclass T(unittest.TestCase):\n    def test_it(self):\n        total()\n"
    assert defined(without_cases({"till.py": source})["till.py"]) == {"total"}


def test_an_excerpt_has_only_the_named_cases_and_inherits_none_that_it_overrode():
    code = excerpt({"tests/test_till.py": TESTS}, "tests/test_till.py", ["Common.test_total"])
    assert defined(code) == {"test_client", "make_till", "test_func", "setUp", "test_total"}
    names = {}
    exec(code, names)
    assert (callable(names["TillTests"].test_total), names["OddTests"].test_total) == (True, None)


@pytest.mark.parametrize(
    ("others", "folder"),
    [
        ("", "."),
        ("tests/test_other.py examples/tests/test_cart.py", "tests"),
        ("tests/conftest.py tests/web/test_cart.py", "tests/web"),
        ("tests/unit/test_other.py tests/integration/test_cart.py", "tests/unit"),
        ("tests/conftest.py tests/browser/test_other.py", "tests"),
        ("tests/test_other.py shop/parts/tests/test_till.py", "shop/parts/tests"),
        ("shop/parts/cart_test.py", "shop/parts"),
        ("plugin/pyproject.toml plugin/tests/test_cart.py", "."),
    ],
)
def test_an_answer_goes_beside_the_tests_of_its_module(others, folder):
    assert folder_for_test("shop/parts/cart.py", {"shop/parts/cart.py", *others.split()}) == folder


def test_the_fixtures_of_a_plugin_that_a_conftest_names_are_offered():
    files = {
        "conftest.py": b'pytest_plugins = ["till.testing"]\n',
        "till/testing.py": b"@pytest.fixture(scope='module')\ndef till():\n    yield Till(0)\n",
    }
    assert language().support.helpers(files, "till/cart.py") == ["the fixture `till` (`Till(0)`)"]


@pytest.mark.docker
def test_the_prompt_offers_what_loads(task_for, own_home):
    prompt = build_prompt(task_for("python", case_named("python", "clears-the-trace-function")), "standard").user
    assert "Python 3.13" in prompt and "Installed for tests: pytest 9." in prompt
    assert prompt.partition("helpers:\n")[2].strip().split("\n") == [
        "- the fixture `roll` (`minutes(60)`): The minutes that a roll takes.",
        "- the fixture `breakfast` (`list[int]`)",
        "- `def grams(kilos)` in the module `tests.scales`",
    ]


@pytest.mark.docker
def test_own_tests_answer_with_those_that_pass_and_reach_the_function(project):
    tasks = crawl(project.folder / "all.jsonl", repos_of("python") / "bakery", "--min-lines=2")
    project.run("--xrepotest-model=own-tests", "--xrepotest-tasks=all.jsonl", bare=True)
    names = {each["task_id"]: each["function_name"] for each in tasks}
    rows = {names[row["task_id"]]: row for row in project.rows()}
    assert {name: row["outcomes"] for name, row in rows.items()} == {
        "minutes": ["passed"],
        "knead": ["passed"],
        # Only a fixture that no test asks for calls it.
        "preheat": ["no_own_test"],
        "first": ["no_own_test"],
    }
    assert "test_as_a_program" in str(rows["minutes"])
