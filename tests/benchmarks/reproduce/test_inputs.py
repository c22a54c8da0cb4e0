"""What a model is shown, what is taken from its reply, and other benchmarks' files."""

import json
import re
from types import SimpleNamespace

import pytest

from pytest_xrepotest import UsageError, build_prompt, load_tasks
from pytest_xrepotest.benchmarks.patch.pull_requests import PullRequest
from pytest_xrepotest.benchmarks.patch.releases import fixes_in
from pytest_xrepotest.benchmarks.reproduce import disguises
from pytest_xrepotest.benchmarks.reproduce.benchmark import STARTER
from pytest_xrepotest.benchmarks.reproduce.extraction import submission_in
from pytest_xrepotest.benchmarks.reproduce.swt_bench import Predictions
from pytest_xrepotest.benchmarks.reproduce.versions import Versions
from pytest_xrepotest.errors import NotApplied
from pytest_xrepotest.registry import Registry
from pytest_xrepotest.store.diffs import make_diff
from pytest_xrepotest.store.trees import changed, changes_between
from tests.support.cases import write_jsonl
from tests.support.fixes import BASE, FIXED, NEW_TEST, OLD_TEST, diff_of, history, task_file
from tests.support.shops import commit_all, write_files

language = Registry([]).language
TEST = "import till\n\n\ndef test_total():\n    assert till.total([1]) == 1\n"
BLOCK = f"```python\n{TEST}```"
FIX = diff_of({"till.py": FIXED})


def versions_of(name, base, fixed):
    fix = PullRequest(
        instance_id="1",
        repo_url="a",
        base_commit="b",
        task_description="c",
        gold_patch=make_diff(base, changed(base, fixed)),
    )
    return Versions(base, fix, language(name))


def written(reply, name="python", base=BASE):
    return changes_between(base, [*submission_in(reply, language(name)).versions(base, language(name))][-1])


@pytest.mark.parametrize(
    ("reply", "path"),
    [
        (f"tests/test_new.py\n{BLOCK}", "tests/test_new.py"),
        (f"### File: **`./tests/test_new.py`**\n\n{BLOCK}", "tests/test_new.py"),
        (f"Save this as `tests/test_new.py`, and run it:\n{BLOCK}", "tests/test_new.py"),
        (f'```python title="tests/test_new.py"\n{TEST}```', "tests/test_new.py"),
        (f"tests/test_new.py\r\n{BLOCK}".replace("\n", "\r\n"), "tests/test_new.py"),
        (f"```diff\n{diff_of({'tests/test_new.py': TEST.encode()})}```", "tests/test_new.py"),
        (f"The bug is in `till.py`, as this shows:\n{BLOCK}", "tests/test_reproduce.py"),
        (
            f"<think>tests/test_draft.py\n```python\ndef test_draft(): pass\n```</think>{BLOCK}",
            "tests/test_reproduce.py",
        ),
        (
            f"{BLOCK}\nRun it:\n```sh\npytest\n```\nA fix:\n```diff\n{FIX.replace('sum', 'gone')}```",
            "tests/test_reproduce.py",
        ),
        (TEST, "tests/test_reproduce.py"),
    ],
)
def test_a_file_goes_where_the_reply_says_or_else_among_the_tests(reply, path):
    assert written(reply) == {path: TEST.encode()}


def test_a_comment_in_the_first_line_names_the_file_and_data_comes_along():
    reply = f"```python\n# tests/test_new.py\n{TEST}```\ntests/prices.json\n```json\n[1]\n```"
    assert list(written(reply)) == ["tests/prices.json", "tests/test_new.py"]


@pytest.mark.parametrize(
    "path", ["../test_new.py", "/etc/test_new.py", ".git/hooks/test_new.py", "till.py/test_new.py"]
)
def test_a_file_cannot_leave_the_repository(path):
    with pytest.raises(NotApplied):
        written(f"{path}\n{BLOCK}")


@pytest.mark.parametrize(
    ("name", "files", "code", "path"),
    [
        (
            "go",
            {"a.go": "package a", "b/c/b.go": "package b"},
            "package b_test\nfunc TestB(t *testing.T) {}",
            "b/c/reproduce_test.go",
        ),
        (
            "rust",
            {
                "Cargo.toml": "[workspace]",
                "a/Cargo.toml": '[package]\nname="a"',
                "b/Cargo.toml": '[package]\nname="b-c"',
            },
            "#[test]\nfn it() { b_c::f() }",
            "b/tests/reproduce.rs",
        ),
        (
            "ruby",
            {"test/a_test.rb": ""},
            "class ATest < Minitest::Test\n  def test_a; end\nend",
            "test/reproduce_test.rb",
        ),
        (
            "php",
            {"test/ATest.php": ""},
            "<?php\nclass ATest extends TestCase { function testA() {} }",
            "test/reproduce/ATest.php",
        ),
        ("julia", {"test/reproduce.jl": ""}, "@testset begin @test true end", "test/reproduce_more.jl"),
    ],
)
def test_each_language_has_a_free_place_for_a_file_without_a_path(name, files, code, path):
    base = {each: text.encode() for each, text in files.items()}
    assert list(written(f"```{name}\n{code}\n```", name, base)) == [path]


def test_a_module_of_tests_is_added_to_the_source_file_that_it_names():
    old, new = (
        b"fn f() {}\n#[test]\nfn old() {}\n",
        "// src/lib.rs\n#[cfg(test)]\nmod new {\n    #[test]\n    fn it() {}\n}\n",
    )
    assert written(f"```rust\n{new}```", "rust", {"src/lib.rs": old}) == {"src/lib.rs": old + b"\n" + new.encode()}


def test_only_changes_to_tests_are_kept():
    tests = {"tests/test_till.py": None, "tests/conftest.py": b"x = 1\n", "repro.py": TEST.encode()}
    others = {"till.py": FIXED + b"def test_inside(): pass\n", "pytest.ini": b"[pytest]\n", "helper.py": b"x = 1\n"}
    kept = versions_of("python", BASE, {"till.py": FIXED}).tests_in(changed(BASE, tests | others))
    assert (kept.changes, set(kept.ignored), kept.pair.chosen) == (tests, set(others), ["repro.py"])
    assert (kept.pair.before, kept.pair.after) == (changed(BASE, tests), changed(BASE, tests | {"till.py": FIXED}))


def test_tests_inside_a_source_file_join_both_versions_and_the_fixs_own_stay_out():
    def source(value, test):
        return b"pub fn f() -> u8 { %d }\n#[test]\nfn %s() {}\n" % (value, test)

    base = {"Cargo.toml": b"[package]\n", "src/lib.rs": source(1, b"old")}
    versions = versions_of("rust", base, {"src/lib.rs": source(2, b"hidden")})
    kept = versions.tests_in({**base, "src/lib.rs": source(3, b"new"), "build.rs": b"fn main() {}\n"})
    found = [tree["src/lib.rs"].split() for tree in (kept.pair.before, kept.pair.after, versions.plain.after)]
    assert found == [source(*each).split() for each in ((1, b"new"), (2, b"new"), (2, b"old"))]
    assert kept.ignored == ["build.rs", "src/lib.rs"]


def test_a_disguise_holds_the_other_versions_lines_and_leaves_strings_alone():
    def source(word):
        return b'#!/bin/python\ndef f():\n    return """a\n%s\n""" + \\\n        "%s"\n' % (word, word)

    versions = versions_of("python", {"a.py": source(b"old")}, {"a.py": source(b"new")})
    before = disguises.before_in_disguise(versions.plain, versions, rewritten=True)["a.py"]
    after, shown = disguises.after_in_disguise(versions.plain, versions)
    results = [(exec(each, names := {}), names["f"]())[1] for each in (before, after["a.py"])]
    assert (results, shown) == (["a\nold\nold", "a\nnew\nnew"], {"a.py": source(b"old")})
    assert (b"# new" in before, b"# old" in after["a.py"]) == (True, True)


def test_the_disguised_bug_never_keeps_its_bytecode():
    def size(source):
        exec(source, names := {})
        return len(names["total"].__code__.co_code)

    bug = b"def total(prices):\n    return sum(prices[1:])\n"
    versions = versions_of("python", {"a.py": bug}, {"a.py": bug.replace(b"[1:]", b"")})
    drawn = (disguises.before_in_disguise(versions.plain, versions, rewritten=True)["a.py"] for _ in range(200))
    assert size(bug) not in set(map(size, drawn))


@pytest.mark.parametrize("mode", ["standard", "file_context", "blind"])
def test_no_prompt_holds_the_fix_or_its_tests_and_blind_has_no_issue(mode, tmp_path, own_home):
    (task,) = load_tasks(task_file(tmp_path), benchmark="reproduce")
    prompt = build_prompt(task, benchmark="reproduce", mode=mode)
    text = prompt.system + prompt.user
    assert ("sum(prices[1:])" in text, "sum(prices)" in text, "4321" in text) == (True, False, False)
    assert ("leaves out the first" in text, "def count" in text) == (mode != "blind",) * 2
    assert task.reference_answer == diff_of({"tests/test_till.py": OLD_TEST + NEW_TEST})


@pytest.mark.parametrize(
    ("path", "source", "shown"),
    [
        (
            "a.go",
            "package a\n\n// F is one.\n// Always.\nfunc F() int { return BUG }\n\nfunc Other() {} // BUG\n",
            "// F is one.\n// Always.\nfunc F() int { return 1 }",
        ),
        (
            "src/lib.rs",
            "/// One.\n/// Always.\n#[inline]\nfn f() -> u8 { BUG }\nfn other() {}\n",
            "/// One.\n/// Always.\n#[inline]\nfn f() -> u8 { 1 }",
        ),
        ("src/A.jl", '"One."\nf() = BUG\nother() = 0\n', '"One."\nf() = 1'),
        (
            "src/A.php",
            "<?php\nclass A {\n    /** One. */\n    function f() { return BUG; }\n    function other() {}\n}\n",
            "    /** One. */\n    function f() { return 1; }",
        ),
        ("lib/a.rb", "class A\n  # One.\n  def f = BUG\n  def other = 0\nend\n", "  # One.\n  def f = 1"),
        ("a.py", "# The limit.\nMOST = BUG\n\n\ndef other():\n    pass\n", "# The limit.\nMOST = 1"),
    ],
)
def test_blind_shows_what_the_fix_changes_with_its_documentation(path, source, shown, tmp_path, own_home):
    base, fixed = ({path: source.replace("BUG", value).encode()} for value in "12")
    record = {"instance_id": 1, "repo_url": "a", "base_commit": commit_all(write_files(tmp_path / "a", base))}
    record |= {"task_description": "Two", "gold_patch": make_diff(base, fixed)}
    (task,) = load_tasks(write_jsonl(tmp_path / "a.jsonl", [record]), benchmark="reproduce")
    user = build_prompt(task, benchmark="reproduce", mode="blind").user
    assert re.findall(r"```\w+\n(.*?)\n```", user, re.DOTALL) == [shown]


@pytest.mark.parametrize("swapped", [None, False, True])
@pytest.mark.parametrize("benchmark", ["reproduce", "patch"])
def test_a_swe_bench_record_loads_however_its_diffs_are_wrapped(benchmark, swapped, tmp_path, own_home):
    tests = diff_of({"tests/test_till.py": OLD_TEST + NEW_TEST})
    diffs = (
        [FIX, tests]
        if swapped is None
        else [f"<patch>\n{tests if swapped else FIX}</patch>", FIX if swapped else tests]
    )
    record = {"instance_id": "shop__till-1", "repo": "shop/till", "problem_statement": "Too low", "version": 1.0}
    record |= {"base_commit": history(tmp_path / "repos/till")["base_commit"], "hints_text": "Drop the slice"}
    record |= {"patch": diffs[0], "test_patch": diffs[1], "FAIL_TO_PASS": '["test_total (till.Tests)"]'}
    (tmp_path / "swe.jsonl").write_text(json.dumps([record]))
    (task,) = load_tasks(tmp_path / "swe.jsonl", benchmark=benchmark, repos=tmp_path / "repos")
    assert (task.focal_code, task.metadata["repo_url"]) == ("Too low", "https://github.com/shop/till")
    assert task.reference_answer == {"reproduce": tests, "patch": FIX}[benchmark]
    assert "slice" not in task.model_dump_json()


def test_a_swe_bench_record_without_its_tests_is_refused(tmp_path):
    file = write_jsonl(tmp_path / "swe.jsonl", [{"repo": "a/b", "problem_statement": "c", "patch": FIX}])
    with pytest.raises(UsageError, match=r"swe.jsonl:1: a SWE-bench record needs `test_patch`"):
        load_tasks(file, benchmark="reproduce")


def test_a_binary_file_without_content_is_dropped_from_a_prediction(tmp_path):
    binary = "diff --git a/a.pyc b/a.pyc\nnew file mode 100644\nBinary files /dev/null and b/a.pyc differ\n"
    file = write_jsonl(tmp_path / "predictions.jsonl", [{"instance_id": 1, "model_patch": binary + FIX + binary}])
    assert Predictions(file).answer(SimpleNamespace(task_id=1), None, 0).text == FIX


@pytest.mark.parametrize(
    ("records", "cause"),
    [
        ([{"instance_id": 1, "patch": ""}], ":1: the record needs a `model_patch`"),
        ([{"model_patch": ""}], ":1: the record has no `instance_id`"),
        ([{"instance_id": 1, "model_patch": "", "model_name_or_path": each} for each in "ab"], "several models: a, b"),
    ],
)
def test_a_fault_in_predictions_is_named(records, cause, tmp_path):
    with pytest.raises(UsageError, match=cause):
        Predictions(write_jsonl(tmp_path / "predictions.jsonl", records))


def test_the_starter_has_a_dozen_fixes_in_five_languages():
    fixes = fixes_in(STARTER)
    assert (len({each.id for each in fixes}), len({each.language for each in fixes})) == (12, 5)
