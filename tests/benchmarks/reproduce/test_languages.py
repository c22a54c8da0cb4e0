"""In each language, a model-written answer for each outcome, judged in real containers."""

import functools
from pathlib import Path

import pytest

from pytest_xrepotest import Judge, load_tasks
from pytest_xrepotest.store.diffs import make_diff
from pytest_xrepotest.store.toml import read_toml
from tests.support.cases import write_jsonl
from tests.support.shops import commit_all, write_files

CASES = read_toml(Path(__file__).parents[2] / "fixtures/reproductions.toml", "cases")
QUICK = ("php", "ruby")
pytestmark = pytest.mark.docker


def tree(case, *, fixed):
    path, source = case["source"]
    source = source.replace("BUG", case["bug"][fixed]).replace("ADDED", case["added"] if fixed else "")
    files = {**case["files"], path: source, "CHANGES.md": "Mends the total\n" if fixed else "\n"}
    if fixed:
        path, test = case["test"]
        files[path] = files.get(path, "") + test
    return {path: text.encode() for path, text in files.items()}


def answers():
    for language, case in CASES.items():
        for name in case["answers"]:
            is_usual = language == "python" or name == "passed" or (name == "reads_source" and language in QUICK)
            marks = [pytest.mark.xdist_group(f"reproduce-{language}"), *([] if is_usual else [pytest.mark.exhaustive])]
            yield pytest.param(language, name, marks=marks, id=f"{language}-{name}")


@pytest.fixture(scope="module")
def verdict_of(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reproductions")

    @functools.cache
    def task_in(language):
        base, fixed = (tree(CASES[language], fixed=each) for each in (False, True))
        commit = commit_all(write_files(folder / language / "till", base))
        record = {"instance_id": 1, "repo_url": "till", "base_commit": commit, "gold_patch": make_diff(base, fixed)}
        file = write_jsonl(folder / language / "till.jsonl", [record | {"task_description": "The total is too low"}])
        return load_tasks(file, benchmark="reproduce")[0]

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XREPOTEST_HOME", str(folder / "home"))
        with Judge(benchmark="reproduce", sandbox="docker", reruns=0) as judge:
            yield lambda language, reply: judge.judge(task_in(language), reply)


@pytest.mark.parametrize(("language", "name"), list(answers()))
def test_an_answer_gets_the_outcome_that_it_was_written_for(language, name, verdict_of):
    case = CASES[language]
    verdict = verdict_of(language, f"```{language}\n{case['reply'].replace('BODY', case['answers'][name])}```")
    outcome = name.split()[0]
    found = (verdict.outcome, verdict.details["only_unbuilt"], verdict.reward)
    assert found == (outcome, name == "passed unbuilt", outcome == "passed"), verdict.log
    if name == "passed":
        # The line that the fix mends runs on both sides, and the code that it adds is never called.
        assert 0.5 <= verdict.details["coverage_pred"] == verdict.details["coverage_delta_pred"]
