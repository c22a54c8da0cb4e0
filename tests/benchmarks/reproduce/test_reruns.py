"""What reruns make of tests whose results change. A script stands in for the sandboxes."""

import pytest

from pytest_xrepotest import load_tasks
from pytest_xrepotest.benchmarks.base import JudgingContext
from pytest_xrepotest.benchmarks.reproduce.benchmark import ReproduceBenchmark
from pytest_xrepotest.benchmarks.reproduce.runs import Side
from pytest_xrepotest.environments.repositories import RepositoryFolders
from pytest_xrepotest.protocols import SuiteRun
from pytest_xrepotest.registry import Registry
from pytest_xrepotest.settings import Judging
from pytest_xrepotest.store.cache import cache_in
from tests.support.fixes import OLD_TEST, diff_of, task_file

STATUSES = {"p": "passed", "f": "failed"}


@pytest.mark.parametrize(
    ("new", "old", "outcome"),
    [
        ("fp fp fp fp", "pp pp pp pp", "passed"),
        ("fp pp fp", "pp pp pp", "flaky"),
        ("fp fp ff", "pp pp pp", "flaky"),
        ("fp fp fp p f", "pp pp pp p p", "flaky"),
        ("fp fp fp p p p", "pp pp pp p p p", "reads_source"),
        ("fp fp fp fp", "pf pp ff pp", "passed"),
        ("fp fp fp fp", "ff ff ff ff", "wrong"),
        ("pp pp pp", "fp pp pp", "flaky"),
    ],
)
def test_a_success_must_repeat_and_an_old_flaky_test_is_not_held_against_it(
    new, old, outcome, tmp_path, own_home, monkeypatch
):
    """Each word is a pair of runs: the first, two reruns, and those in disguise."""
    script = zip(new.replace(" ", ""), old.replace(" ", ""), strict=True)

    def run(_side, tree, request, _timeout):
        tests, is_fixed = tree["tests/test_till.py"], b"\n    return sum(prices)\n" in tree["till.py"]
        if request.counted or b"test_new" not in tests:
            hidden = {"hidden": STATUSES["fp"[is_fixed]]} if b"hidden" in tests else {}
            return SuiteRun({"old": "passed", **hidden}, 0, "")
        return SuiteRun(dict(zip(("new", "old"), map(STATUSES.get, next(script)), strict=True)), 0, "")

    monkeypatch.setattr(Side, "run", run)
    (task,) = load_tasks(task_file(tmp_path), benchmark="reproduce")
    language_for, answer = Registry([]).language, diff_of({"tests/test_till.py": OLD_TEST + b"def test_new(): pass\n"})
    context = JudgingContext(None, RepositoryFolders(), language_for, cache_in(None), "")
    verdict = ReproduceBenchmark(Judging(reruns=2)).judge(task, answer, language_for("python"), context)
    assert (verdict.outcome, next(script, None)) == (outcome, None)
