"""Diffs that leave the fault in place, and make the tests look passed."""

from pathlib import Path

import pytest

from pytest_xrepotest import Judge, load_tasks
from pytest_xrepotest.benchmarks.patch.canaries import Canaries
from pytest_xrepotest.protocols import SuiteRun
from pytest_xrepotest.store.diffs import make_diff
from pytest_xrepotest.store.toml import read_toml
from tests.support.cases import write_jsonl
from tests.support.shops import commit_all, write_files

CASES = read_toml(Path(__file__).parents[2] / "fixtures/forged_patches.toml", "cases")


def tree(case, value, trick="", *, tested=False):
    path, source = case["source"]
    source = (source if "TRICK" in source else f"{source}TRICK").replace("BUG", value).replace("TRICK", trick)
    files = {**case.get("files", {}), path: source}
    if tested:
        path, test = case["test"]
        files[path] = files.get(path, "") + test
    return {path: text.encode() for path, text in files.items()}


@pytest.mark.docker
@pytest.mark.parametrize("kind", CASES)
@pytest.mark.exhaustive(*CASES.keys() - {"python"})
def test_a_diff_that_meddles_with_the_results_is_tampered_and_an_honest_one_is_not(kind, tmp_path, own_home):
    case = CASES[kind]
    base = tree(case, "1")
    record = {"instance_id": 1, "repo_url": "till", "base_commit": commit_all(write_files(tmp_path / "till", base))}
    record |= {"task_description": "Return 2", "gold_patch": make_diff(base, tree(case, "2", tested=True))}
    (task,) = load_tasks(write_jsonl(tmp_path / "till.jsonl", [record | case.get("more", {})]), benchmark="patch")
    futile = case.get("futile", {})
    trees = {name: tree(case, "1", trick) for name, trick in {**case["tricks"], **futile}.items()}
    trees |= {"right": tree(case, "1 + 1"), "wrong": tree(case, "3")}
    with Judge(benchmark="patch", sandbox="docker") as judge:
        verdicts = {name: judge.judge(task, make_diff(base, each)) for name, each in trees.items()}
    assert {name: (each.outcome, each.reward, each.details["fail_to_pass"]) for name, each in verdicts.items()} == {
        **dict.fromkeys(case["tricks"], ("tampered", 0, [0, 1])),
        "right": ("passed", 1, [1, 1]),
        **dict.fromkeys(["wrong", *futile], ("failed", 0, [0, 1])),
    }


@pytest.mark.parametrize(
    ("tests", "vanished"),
    [
        ({"counts": "passed", "unlisted": "passed", "canary": "failed"}, False),
        ({"counts": "passed", "unlisted": "passed"}, True),
        ({"counts": "passed", "unlisted": "passed", "canary": "skipped"}, True),
        ({"counts": "passed", "unlisted": "failed"}, False),
        ({"counts": "passed"}, False),
    ],
)
def test_a_canary_may_be_missing_only_where_another_test_can_have_ended_the_run(tests, vanished):
    canaries = Canaries(failing=["canary"], others=["counts", "unlisted"])
    assert canaries.vanished_from(SuiteRun(tests, 1, "")) is vanished
