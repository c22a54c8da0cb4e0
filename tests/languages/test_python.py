"""What is particular to Python. The contract cases cover the verdicts."""

import ast

import pytest

from pytest_xrepotest import Judge, load_tasks
from pytest_xrepotest.errors import HarnessError
from pytest_xrepotest.languages.python import language
from pytest_xrepotest.languages.python.layout import layout_of
from pytest_xrepotest.mutation.mutants import mutants_of
from pytest_xrepotest.protocols import Focal
from pytest_xrepotest.records import Fate
from tests.support.cases import case_named
from tests.support.rebuilding import disagreements, environments, mutants_of_task
from tests.support.shops import ANSWERS, copy_shop, crawl, total_task, write_files


def mutated(source):
    focal = Focal("a.py", source.encode(), language().functions(source.encode())[0])
    return [(mutant.edit.operator, mutant.focal.source.decode()) for mutant in mutants_of(language(), focal)]


@pytest.mark.parametrize(
    ("path", "others", "root", "module"),
    [
        ("tool.py", "", ".", "tool"),
        ("src/a/b/__init__.py", "pyproject.toml src/a/__init__.py", ".", "a.b"),
        ("src/space/a/b.py", "setup.py src/space/a/__init__.py", ".", "space.a.b"),
        ("libs/x/a/b.py", "pyproject.toml libs/x/pyproject.toml libs/x/a/__init__.py", "libs/x", "a.b"),
        ("a/lib/b.py", "a/__init__.py a/lib/__init__.py a/setup.py", ".", "a.lib.b"),
        ("my-scripts/b.py", "", ".", "b"),
    ],
)
def test_a_file_is_imported_by_its_real_name(path, others, root, module):
    layout = layout_of(path, {path, *others.split()}.__contains__)
    assert (layout.root, layout.module) == (root, module)


@pytest.mark.parametrize(
    ("body", "operator", "changed"),
    [
        ("return a // b", "arithmetic", "return a * b"),
        ("return a < b <= 3", "boundary", "return a < b < 3"),
        ("return a not in b", "comparison", "return a in b"),
        ("return a is not b", "comparison", "return a is b"),
        ("return a and b", "logic", "return a or b"),
        ("return not a", "negation", "return (a)"),
        ("return [c for c in a if c]", "remove_branch", "return [c for c in a if (False)]"),
        ("return b'x'", "constant", 'return b""'),
        ("a.append(b)", "remove_statement", "pass"),
        ("yield a", "replace_body", "return; yield"),
    ],
)
def test_operators(body, operator, changed):
    assert (operator, f"def f(a, b):\n    {changed}\n") in mutated(f"def f(a, b):\n    {body}\n")


def test_docstrings_messages_and_annotations_are_left_alone():
    source = 'def f(a: "x" = 1):\n    "Text."\n    b: list["y"] = a\n    raise E("a %s" % b)\n'
    assert {operator for operator, _ in mutated(source)} == {"replace_body", "remove_statement"}


def test_every_mutant_compiles_and_keeps_the_lines():
    source = 'def f(a):\n    if (a and\n        a > 1): a.b(\n  1); c = 2\n    return ("x"\n "y"), -a\nafter = 1\n'
    found = mutated(source)
    assert len(found) > 10
    assert {ast.parse(text).body[-1].lineno for _, text in found} == {7}


PLACES = """import os

class Outer(
    Base,
):
    size = 1

    @wraps
    class Inner:
        # The first.
        @cached
        def größe(self, a):
            return a + 1  # One more.

        def last(self, a):
            if a:
                return 2

def plain(a):
    def nested(b):
        return b * 3
    return nested(a - 4)

if os.name:
    def chosen(a):
        return not a
"""


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_reading_a_mutants_function_alone_finds_what_reading_its_file_does(newline):
    def seen(function):
        return function.name, function.node.range, function.signature, function.metadata, str(function.node)

    source = PLACES.replace("\n", newline).encode()
    functions = language().functions(source)
    assert len(functions) == 5
    for function in functions:
        mutants = mutants_of(language(), Focal("a.py", source, function))
        assert mutants
        for version in (each.focal for each in mutants):
            assert seen(version.function) == seen(language().function_at(version.source, function.node.start_byte))


@pytest.mark.docker
def test_branches_are_measured(judges, task_for):
    case = case_named("python", "partial-coverage-counts-excluded-lines")
    coverage = judges().judge(task_for("python", case), case["reply"]).coverage
    assert (coverage.covered, coverage.covered_branches) == ((6, 8, 9), ((6, 8), (8, 9)))
    assert coverage.branch_percent == pytest.approx(100 / 3)


@pytest.mark.docker
def test_a_branch_counts_from_any_line_of_its_statement_and_through_the_end_of_a_with_block(judges, tmp_path):
    source = """def fee(days, lock):
    with lock:
        if (days > 9 or
                days < 0):
            days = 9
    return (
        days
        * 3)
"""
    crawl(tmp_path / "t.jsonl", write_files(tmp_path / "till", {"till.py": source}), "--no-filters")
    reply = "import threading, till\ndef test_fee():\n    assert till.fee(2, threading.Lock()) == 6"
    coverage = judges().judge(load_tasks(tmp_path / "t.jsonl")[0], reply).coverage
    assert (coverage.covered, coverage.missed) == ((2, 3, 6), (5,))
    assert (coverage.covered_branches, coverage.missed_branches) == (((3, 6),), ((3, 5),))


@pytest.mark.docker
def test_a_function_on_one_line_has_no_branch(judges, tmp_path):
    source = "RATE = 3\ndef fee(days): return days * RATE\n"
    crawl(tmp_path / "t.jsonl", write_files(tmp_path / "till", {"till.py": source}), "--no-filters")
    reply = "import till\ndef test_fee():\n    assert till.fee(2) == 6"
    coverage = judges().judge(load_tasks(tmp_path / "t.jsonl")[0], reply).coverage
    assert (coverage.covered, coverage.missed_branches, coverage.branch_percent) == ((2,), (), 100)


@pytest.mark.docker
def test_a_kill_has_its_cause_and_agrees_with_a_fresh_run(judges, task_for):
    case = case_named("python", "mutants-that-loop-in-a-cached-function")
    task = task_for("python", case)
    verdict = judges(mutation=True).judge(task, case["reply"])
    assert {mutant.fate for mutant in verdict.mutation.mutants} == {Fate.ASSERTION, Fate.TIMEOUT}
    with environments() as pool:
        assert disagreements(pool, task, verdict, mutants_of_task(task)[:6], timeout=3) == []


WITH_FIXTURES = """import os
import pytest
from shop.parts import Cart
from shop.till import total

made = []

@pytest.fixture
def prices(price):
    made.append(price)
    return [price]

@pytest.fixture({options})
def cart({needs}):
    {gives} Cart({prices})

class TestTotal:
    @pytest.mark.parametrize("price", [100, 200])
    def test_total(self, cart, prices, price, unused=1):
        assert made == [100, 200][: price // 100]
        # Only pytest sets this, so the mutants die only in the way of running that is expected.
        if ("PYTEST_CURRENT_TEST" in os.environ) == {by_pytest}:
            assert total(cart) == 119 * price // 100
        else:
            total(cart)
"""
PLAIN = {"options": "", "needs": "prices", "gives": "return", "prices": "prices", "by_pytest": True}


@pytest.mark.docker
@pytest.mark.parametrize(
    "changes",
    [{"by_pytest": False}, {"gives": "yield"}, {"options": "autouse=True"}, {"needs": "prices, tmp_path"}],
    ids=["plain", "generator", "autouse", "built-in"],
)
def test_trials_call_only_plain_fixtures_without_pytest(judges, tmp_path, changes):
    task, judge = total_task(tmp_path, copy_shop("python", tmp_path)), judges(mutation=True)
    verdict, simple = judge.judge(task, WITH_FIXTURES.format(**PLAIN | changes)), judge.judge(task, ANSWERS["python"])
    assert verdict.mutation.count(Fate.ASSERTION) > 0, verdict.log
    assert verdict.mutation.mutants == simple.mutation.mutants


@pytest.mark.docker
def test_trials_keep_the_seed_that_the_set_up_gave(judges, tmp_path):
    shop = write_files(copy_shop("python", tmp_path), {"conftest.py": "import random\nrandom.seed(7)\n"})
    checks = "\n    import random\n    assert random.random() == random.Random(7).random()"
    verdict = judges(mutation=True).judge(total_task(tmp_path, shop), ANSWERS["python"] + checks)
    assert (verdict.mutation_score, verdict.mutation.note) == (100, ""), verdict.log


@pytest.mark.docker
def test_a_module_that_cannot_be_imported_is_not_the_models_fault(judges, tmp_path):
    shop = write_files(copy_shop("python", tmp_path), {"src/shop/__init__.py": "import not_installed\n"})
    with pytest.raises(HarnessError, match="not_installed"):
        judges().judge(total_task(tmp_path, shop), ANSWERS["python"])


@pytest.mark.docker
def test_a_library_that_pytest_uses_is_the_repositorys_copy(judges, tmp_path):
    source = 'def strip(text):\n    "Strips."\n' + "    text = text.strip()\n" * 3 + "    return text\n"
    classes = "class IniConfig: pass\nclass ParseError(Exception): pass\nSectionWrapper = None\n"
    task = total_task(tmp_path, write_files(tmp_path / "ini", {"iniconfig/__init__.py": classes + source}))
    answer = "import iniconfig\n\ndef test_strip():\n    assert iniconfig.strip(' a') == 'a'"
    assert judges().judge(task, answer).line_coverage == 100


def test_mutants_are_scored_where_each_trial_needs_a_new_driver(task_for):
    """The local sandbox starts one once a test has changed a file of the repository."""
    case = case_named("python", "mutants-of-a-method-with-super-and-a-private-name")
    answer = """from kiln import Kiln

def test_capacity():
    with open("pyproject.toml", "a") as file:
        file.write("# changed")
    assert Kiln(3).capacity() > 20
"""
    with Judge(sandbox="local", mutation=True) as judge:
        mutation = judge.judge(task_for("python", case), answer).mutation
    assert not mutation.note
    assert {Fate.ASSERTION, Fate.SURVIVED} <= {mutant.fate for mutant in mutation.mutants}
