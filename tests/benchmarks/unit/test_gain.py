"""What a test adds to a repository's own tests."""

import json
from collections import Counter

import pytest

from pytest_xrepotest import Judge, load_tasks
from pytest_xrepotest.cli import main
from pytest_xrepotest.languages.python import Python
from pytest_xrepotest.languages.python.doctests import examples
from pytest_xrepotest.mutation.scoring import Scoring
from pytest_xrepotest.protocols import Focal
from pytest_xrepotest.records import Gain
from tests.support.cases import LANGUAGES
from tests.support.project import spec, task_number
from tests.support.shops import ANSWERS, copy_shop, crawl, write_files
from tests.support.stored import gain_of, store, verdict_of

#: With these, every shop's own test has only an empty cart.
EMPTIED = {
    "go": ("till_test.go", "Cart{[]int{100}}) != taxed(100)", "Cart{}) != 0"),
    "python": ("tests/test_till.py", "[100])) == _taxed(100)", "[])) == 0"),
    "rust": ("src/lib.rs", "vec![100] }), with_tax(100)", "vec![] }), 0"),
}
OWN_SPEC = 'require "sums"\nRSpec.describe(Sums) { it { expect(Sums.add_1(1)).to eq(2) } }\n'


def tasks_of(folder, shop):
    crawl(folder / "tasks.jsonl", shop)
    return {task.function_name.lower(): task for task in load_tasks(folder / "tasks.jsonl")}


def kills(result):
    return {each.id for each in result.mutants if each.fate.is_kill}


@pytest.mark.docker
@pytest.mark.parametrize("language", LANGUAGES)
def test_a_verdict_has_what_it_adds_and_each_mutant_meets_the_own_tests_once(tmp_path, monkeypatch, language):
    shop = copy_shop(language, tmp_path)
    if language in EMPTIED:
        file, old, new = EMPTIED[language]
        write_files(shop, {file: (shop / file).read_text().replace(old, new)})
    tasks, runs, run = tasks_of(tmp_path, shop), Counter(), Scoring._run

    def counted(scoring, order):
        runs.update(each.id for each in order if scoring.focal.test_file and not each.is_control)
        return run(scoring, order)

    monkeypatch.setattr(Scoring, "_run", counted)
    with Judge(gain=True, cache=tmp_path / "cache") as judge:
        verdict = judge.judge(tasks["total"], ANSWERS[language])
        untested = judge.judge(tasks["receipt"], "I give up.").gain
    with Judge(gain=True, cache=tmp_path / "cache") as another:
        nothing = another.judge(tasks["total"], "I give up.").gain

    gain, source = verdict.gain, tasks["total"].file_content.split("\n")
    # Ruby's loop is on one line, which an empty cart runs too.
    assert ["+=" in source[line - 1] for line in gain.new_lines] == [True] * (language != "ruby")
    assert set(gain.new_kills) == kills(verdict.mutation) - kills(gain.own_mutation) != set()
    assert kills(gain.own_mutation)
    assert set(runs.values()) == {1}
    assert nothing == gain.model_copy(update={"new_lines": (), "new_kills": ()})
    assert (untested.own_coverage.covered, untested.own_mutation.killed, untested.count) == ((), 0, 0)
    assert untested.missed_lines
    assert untested.survivors


@pytest.mark.docker
@pytest.mark.parametrize(
    ("language", "file", "old", "new", "settings"),
    [
        (
            "rust",
            "src/lib.rs",
            "pub fn receipt",
            "/// ```\n/// # use shop::*;\n/// assert_eq!(receipt(&Cart { prices: vec![] }), -1);\n/// ```\n"
            "/// ```no_run\n/// shop::receipt(&shop::Cart { prices: vec![1] });\n/// ```\npub fn receipt",
            {},
        ),
        (
            "python",
            "src/shop/till.py",
            "def receipt(cart):\n",
            'def receipt(cart):\n    """\n    >>> receipt(Cart([]))\n    -1\n    """\n',
            {"pytest.ini": "[pytest]\naddopts = --doctest-modules\n"},
        ),
        (
            "python",
            "tests/test_till.py",
            "def test_total",
            "def test_receipt():\n    from shop.till import receipt\n    assert receipt(Cart([])) == -1\n"
            "    __import__('pytest').skip()\n\ndef test_total",
            {},
        ),
    ],
    ids=["rust", "python", "skipped"],
)
def test_examples_and_tests_that_skip_themselves_count_too(tmp_path, judges, language, file, old, new, settings):
    shop = copy_shop(language, tmp_path)
    write_files(shop, {file: (shop / file).read_text().replace(old, new), **settings})
    task = tasks_of(tmp_path, shop)["receipt"]
    gain, source = judges(gain=True).judge(task, "I give up.").gain, task.file_content.split("\n")
    assert any("return -1" in source[line - 1] for line in gain.own_coverage.covered)
    assert any("7001" in source[line - 1] for line in gain.own_coverage.missed)
    assert gain.own_mutation.killed


@pytest.mark.parametrize(
    ("files", "count"),
    [
        ({"tox.ini": "[pytest]\naddopts = --doctest-modules\n"}, 1),
        ({"tox.ini": "[pytest]\naddopts = --doctest-modules\n", "pyproject.toml": "[tool.pytest.ini_options]\n"}, 0),
        ({"setup.cfg": "[tool:pytest]\naddopts = --doctest-modules\ntestpaths = tests\n"}, 0),
        ({"setup.cfg": "[tool:pytest]\naddopts = --doctest-modules\ntestpaths =\n  tests\n  shop\n"}, 1),
        ({"Makefile": "test:\n\tpytest --doctest-modules shop\n"}, 1),
    ],
)
def test_pythons_examples_count_only_where_the_project_runs_them(files, count):
    source = b'def f():\n    """>>> f()"""'
    files = {"shop/till.py": source, **{path: text.encode() for path, text in files.items()}}
    assert len(list(examples(files, Focal("shop/till.py", source, Python().functions(source)[0])))) == count


@pytest.mark.docker
@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"test/test_till.rb": "class TillTest < Minitest::Test\n  def test_it = assert(true)\nend\n"}, "Minitest"),
        (
            {
                "spec/shop_spec.rb": 'require "shop"\nRSpec.describe(Till) do\n'
                '  it { Till.new.total([]); File.read("spec/b_spec.rb") }\nend',
                "spec/b_spec.rb": 'RSpec.describe("b") { it { } }',
            },
            "here it is failed",
        ),
    ],
)
def test_tests_that_cannot_be_traced_leave_the_gain_unknown_and_the_verdict_whole(tmp_path, judges, files, cause):
    task = tasks_of(tmp_path, write_files(copy_shop("ruby", tmp_path), files))["total"]
    verdict = judges(gain=True).judge(task, ANSWERS["ruby"])
    assert (verdict.outcome, verdict.gain.new_lines, verdict.gain.new_kills) == ("passed", None, None)
    assert cause in verdict.gain.fault


@pytest.mark.docker
def test_gain_reaches_the_summary_the_thresholds_and_junit_under_xdist(project):
    project.write("repos/sums/spec/sums_spec.rb", OWN_SPEC)
    model = project.replay(["I give up."] * 2, [spec(1)] * 2, [spec(2), spec(2, expected=9)])
    options = [
        model,
        "--xrepotest-mutation",
        "--xrepotest-gain",
        "--xrepotest-samples=2",
        "-n2",
        "--junitxml=junit.xml",
    ]
    ended = project.run(*options, "--xrepotest-fail-under=gain_rate=16,survivor_kill_rate=90")
    summary, (first, second, third) = project.summary(), (row["verdicts"] for row in project.rows())
    survivors = [len(Gain(**each[0]["gain"]).survivors) for each in (first, second, third)]
    killed = len(third[0]["gain"]["new_kills"])
    assert 0 < survivors[1] < survivors[2]
    assert (second[0]["gain"]["new_kills"], third[1]["gain"]["new_kills"], killed > 0) == ([], [], True)
    assert summary["gain_rate"] == pytest.approx(100 / 6)
    assert summary["survivor_kill_rate"] == pytest.approx(100 * killed / 2 / sum(survivors))
    assert ended.status == 1
    assert f"fail-under: survivor_kill_rate {summary['survivor_kill_rate']:.2f} is under 90\n" in ended.output
    case = project.junit()["test_task[ruby-2-sums-add_2-sample1]"]
    assert (case["gain"], case["new_lines"], case["new_kills"]) == ("True", "3", str(killed))


@pytest.mark.docker
def test_repair_aims_at_what_the_own_tests_miss_and_is_marked(project, endpoint, served):
    project.write("repos/sums/spec/sums_spec.rb", OWN_SPEC)
    sharper = spec(1, before="expect(Sums.add_1(-5)).to eq(0)")
    endpoint.respond = lambda request: sharper if "attempt 2" in request.prompt else spec(task_number(request))
    options = ["--xrepotest-mutation", "--xrepotest-gain", "--xrepotest-min-gain=1", "--xrepotest-repair=1"]
    ended = project.run(served, *options, "-k", "add_1")
    (row,) = project.rows()
    feedback = row["answers"][0]["feedback"]
    assert (ended.status, project.summary()["mutants_as_feedback"]) == (0, 1)
    assert "adds too little" in feedback
    assert "+    return 1 if value.negative?" in feedback
    assert "+    value - 1" not in feedback
    assert [each["gain_rate"] for each in project.summary()["rounds"]] == [0, 100]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--xrepotest-min-gain=5"], "--xrepotest-min-gain needs --xrepotest-gain"),
        (["--xrepotest-fail-under=gain_rate=5"], "it needs --xrepotest-gain"),
        (["--xrepotest-gain", "--xrepotest-benchmark=patch"], "is for the benchmark unit"),
        (["--xrepotest-gain", "--xrepotest-mutation-tool=cargo-mutants"], "needs the built-in mutants"),
    ],
)
def test_options_that_cannot_work_are_refused(project, options, message):
    ended = project.run("--xrepotest-model=empty", "--collect-only", *options)
    assert (ended.status, message in ended.output) == (4, True)


def test_the_leaderboard_and_compare_count_survivors_over_all_tasks_as_the_summary_does(tmp_path, capsys):
    def results(*new_kills):
        gains = [*map(gain_of, (9, 1, 0), (*new_kills, 0)), Gain(fault="its tests cannot run")]
        return [verdict_of("p", gain=each) for each in gains]

    weak, strong = store(tmp_path, "weak", results(0, 1)), store(tmp_path, "strong", results(6, 0))
    summary = json.loads((strong / "summary.json").read_text())
    assert (summary["survivor_kill_rate"], summary["gain"]["unmeasured_tasks"]) == (60, 1)
    assert summary["gain_rate"] == pytest.approx(100 / 3)
    assert main(["compare", str(weak), str(strong), "--metric=survivor_kill_rate"]) == 0
    assert "60.0 against 10.0 on 2 tasks" in capsys.readouterr().out
    assert main(["report", str(tmp_path), f"--markdown={tmp_path}/report.md"]) == 0
    report = (tmp_path / "report.md").read_text()
    assert "| **33.3** ±45.9 | **60.0** ±" in report
    assert "| add_0 | sums/lib/sums.rb | 1 | 0 | 1 | 1 | 6 | 3 |" in report
    assert "| add_3 | sums/lib/sums.rb | n/a | n/a | n/a | n/a | n/a | n/a |" in report
    assert "Unknown: its tests cannot run." in report


def test_a_task_without_mutants_does_not_hide_the_mutation_score(tmp_path, capsys):
    scored = verdict_of("p", mutation=gain_of(3, 0).own_mutation)
    store(tmp_path, "model", [scored, verdict_of("p", lacks_mutants=True)], settings={"mutation": True})
    assert main(["report", str(tmp_path)]) == 0
    assert "  25.0  " in capsys.readouterr().out
