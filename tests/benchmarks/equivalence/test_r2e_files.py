import ast
import json

import pytest

from pytest_xrepotest import UsageError, load_tasks
from pytest_xrepotest.cli import main
from tests.support.cases import read_jsonl, write_jsonl
from tests.support.ledger import LEDGER, SHIPPING, copy_ledger, task_file
from tests.support.shops import crawl, names, write_files

# As R2E's server takes it: names of the module without an import, a redefinition, and a call of `main`.
SUITE = """import unittest
from ledger.money import shipping
from fut_module import reference_shipping

def shipping(total, express=False):
    return None

class TestShipping(unittest.TestCase):
    def test_edge(self):
        self.assertEqual(shipping(FREE_FROM + OFFSET), reference_shipping(FREE_FROM + OFFSET))

unittest.main()
"""


def code_of(name):
    tree = ast.parse((LEDGER / "ledger/money.py").read_text())
    return ast.unparse(next(each for each in ast.walk(tree) if getattr(each, "name", "") == name))


def out_file(folder, **changes):
    copy_ledger(folder).rename(folder / "LOCAL___ledger")
    repo = {"repo_org": "LOCAL", "repo_name": "ledger", "repo_id": "LOCAL___ledger", "local_repo_path": "x"}
    file = {"file_module": {"module_id": {"identifier": "ledger.money"}, "module_type": "file", "repo": repo}}
    tests = {f"test_{number}": SUITE.replace("OFFSET", str(-number)) for number in range(2)}
    function = {
        "function_id": {"identifier": "ledger.money.shipping"},
        "file": file,
        "function_code": code_of("shipping"),
        "function_name": "shipping",
        "context": None,
        "test_history": {"history": [{"tests": {"test_0": "old"}}, {"tests": tests, "exec_stats": None}]},
    }
    method = {
        "method_id": {"identifier": "ledger.money.Account.book"},
        "file": file,
        "method_code": code_of("book"),
        "parent_class_id": {"identifier": "ledger.money.Account"},
    }
    (folder / "temp_out.json").write_text(json.dumps([{**function, **changes}, method], indent=4))
    return folder / "temp_out.json"


def test_functions_and_methods_become_tasks_and_only_tested_ones_ask_for_code(tmp_path, capsys):
    file = out_file(tmp_path)
    tasks = load_tasks(file, repos=tmp_path, benchmark="equivalence")
    assert {task.task_id: task.function_component.start_line for task in tasks} == {
        "ledger.money.shipping": 10,
        "ledger.money.Account.book": 35,
    }
    (task,) = load_tasks(file, repos=tmp_path, benchmark="equivalence-code")
    assert (task.specification, "left out 1 records" in capsys.readouterr().err) == ("The cost of delivery.", True)


@pytest.mark.docker
def test_the_last_suites_run_as_r2e_ran_them(tmp_path, judges):
    (task,) = load_tasks(out_file(tmp_path, spec="Refined."), repos=tmp_path, benchmark="equivalence-code")
    judge = judges(benchmark="equivalence-code")
    right, wrong = (judge.judge(task, SHIPPING.replace("< FREE", sign)) for sign in ("< FREE", "<= FREE"))
    assert (task.specification, right.outcome, right.details["tests"]) == ("Refined.", "passed", 2)
    assert (wrong.outcome, wrong.details["tests_passed"]) == ("failed", 1)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"function_code": "def shipping(total):\n    return 1"}, "has changed since R2E extracted it"),
        ({"function_id": {"identifier": "ledger.money.gone"}}, "ledger.money.gone is not in"),
        ({"file": {}}, "module_id"),
    ],
)
def test_a_record_that_does_not_fit_its_repository_is_refused(tmp_path, changes, cause):
    with pytest.raises(UsageError, match=rf"temp_out.json:\d+: .*{cause}"):
        load_tasks(out_file(tmp_path, **changes), repos=tmp_path, benchmark="equivalence")


def function(name, body="y = x + 1\n    return y", *, docstring="Does it.", parameters="x", before=""):
    return f"{before}def {name}({parameters}):\n    {repr(docstring) if docstring else 'x = x'}\n    {body}\n"


def method(name, *arguments, **named):
    return "    " + function(name, *arguments, **named).replace("\n", "\n    ").rstrip() + "\n"


def test_the_preset_keeps_what_r2e_extracts(tmp_path):
    long = "x += 1\n    " * 19
    source = [
        *(function("kept"), function("_kept_private"), function("kept_long", f"{long}return x")),
        *(function("__dunder"), function("bare", docstring=""), function("idle", parameters="")),
        *(function("hidden", "y = x\n    if y:\n        return y"), function("constant", "y = x\n    return 1")),
        *(function("mainly"), function("fetch", docstring="Over HTTP."), function("draw", "y = plt\n    return y")),
        *(function("wraps", "return x"), function("cached", before="@cache\n"), function("waits", before="async ")),
        function("too_long", long + "x += 1\n    " * 5 + "return x"),
        "class Holder:\n",
        *(method("kept_method", "x.append(1)"), method("kept_static", before="@staticmethod\n")),
        *(method("delegates", "y = self.z\n    return y"), method("long_method", f"{long}return x")),
        *("    class Inner:\n", "    " + method("deep").replace("\n    ", "\n        ")),
    ]
    write_files(tmp_path / "lib", {"lib.py": "".join(source), "other.go": "package a\n\nfunc A() {}\n"})
    output, dropped = tmp_path / "tasks.jsonl", tmp_path / "dropped.jsonl"
    kept = ["_kept_private", "kept", "kept_long", "kept_method", "kept_static"]
    assert names(crawl(output, tmp_path / "lib", "--preset=r2e", "--dropped", dropped)) == kept
    assert len({each["reason"] for each in read_jsonl(dropped)}) == 12
    loosened = crawl(output, tmp_path / "lib", "--preset=r2e", "--disable_no_docstring", "--disable-lines-filter")
    assert names(loosened) == sorted([*kept, "bare", "long_method", "too_long"])
    assert len(crawl(output, tmp_path / "lib", "--preset=r2e", "--disable_all_filters")) == 18


@pytest.mark.parametrize("flags", [["--disable_no_docstring"], ["--preset=r2e", "--lang=go"]])
def test_the_preset_and_its_switches_are_never_ignored(tmp_path, capsys, flags):
    assert main(["crawl", str(LEDGER), "-o", str(tmp_path / "tasks.jsonl"), *flags]) == 2
    assert "--preset r2e" in capsys.readouterr().err


def test_tasks_of_another_language_are_left_out_aloud(tmp_path, capsys):
    first, *others = read_jsonl(task_file(tmp_path))
    file = write_jsonl(tmp_path / "tasks.jsonl", [{**first, "language": "pyhton"}, *others])
    assert len(load_tasks(file, benchmark="equivalence")) == 2
    assert "left out the tasks whose language is 'pyhton'" in capsys.readouterr().err
