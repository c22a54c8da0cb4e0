"""Leaderboards, tables and figures as a paper needs them."""

import csv
import subprocess
from xml.etree import ElementTree

import pytest

from pytest_xrepotest.analysis.failures import classify
from pytest_xrepotest.analysis.stats import Estimate, mean_of
from pytest_xrepotest.benchmarks.replies import nothing_in
from pytest_xrepotest.cli import main
from pytest_xrepotest.protocols import Failure
from pytest_xrepotest.records import Answer, Fate, MutantResult, MutationResult
from pytest_xrepotest.registry import Registry
from tests.support.stored import store, verdict_of

HOSTILE = r"$\frac{a$ <b>_50% & #1"


@pytest.fixture
def report(tmp_path, capsys):
    def run(kind, *more):
        assert main(["report", str(tmp_path), f"--{kind}={tmp_path}/out.{kind}", *more]) == 0
        return tmp_path / f"out.{kind}"

    return run


@pytest.fixture
def board(report):
    def rows(*columns, options=()):
        found = csv.DictReader(report("csv", *options).open())
        return [(row["language"], row["model"].removesuffix(" (standard)"), *map(row.get, columns)) for row in found]

    return rows


@pytest.fixture
def two_languages(tmp_path):
    def task(number):
        return {"human_baseline": {"lines": 4, "covered": 4 - number % 2, "mutants": 10, "killed": 9}}

    kill = MutationResult(mutants=[MutantResult(id="1", operator="constant", line=1, fate=Fate.ASSERTION)])
    for model, php, go in (("wide", "pppppfff", "pp"), (HOSTILE, "pppppppp", "ff")):
        for language, letters in (("php", php), ("go", go)):
            verdicts = [verdict_of(each, mutation=kill if each == "p" else None) for each in letters]
            store(tmp_path, model, verdicts, language=language, task=task, mutation=True)


def test_models_are_ranked_on_the_tasks_that_all_of_them_had_judged(tmp_path, board):
    store(tmp_path, "few", "pp")
    store(tmp_path, "many", "pppf")
    store(tmp_path, "unlucky", "fepp")
    store(tmp_path, "unreachable", "eeee")
    assert board("compared", "judged", "passed_rate") == [
        ("ruby", "few", "1", "2", "100.0"),
        ("ruby", "many", "1", "4", "100.0"),
        ("ruby", "unlucky", "1", "3", "0.0"),
        ("ruby", "unreachable", "0", "0", ""),
    ]
    assert "3 tasks that only some models had judged are left out" in board("note")[0][2]
    assert board("compared", "passed_rate", options=["--all-tasks"])[1] == ("ruby", "many", "4", "75.0")


@pytest.mark.usefixtures("two_languages")
def test_the_mean_over_languages_stands_beside_the_pooled_figure_and_the_human_baseline(board):
    human = "the libraries' own tests"
    assert board("passed_rate", "mutation_score")[:6] == [
        ("all", HOSTILE, "80.0", "80.0"),
        ("all", "wide", "70.0", "70.0"),
        ("all", human, "", "90.0"),
        ("mean", "wide", "81.25", "81.25"),
        ("mean", HOSTILE, "50.0", "50.0"),
        ("mean", human, "", "90.0"),
    ]
    assert board("line_coverage", "tokens")[2] == ("all", human, "87.5", "")


def test_the_intervals_of_a_mean_add_as_independent_errors_do():
    found = mean_of([Estimate(50, (44, 62)), Estimate(70, (62, 75))])
    assert (found.value, found.interval) == (60, pytest.approx((55, 66.5)))
    assert mean_of([Estimate(50, None), None]) is None


def test_an_outside_tool_has_no_human_mutation_score(tmp_path, board):
    baseline = {"human_baseline": {"lines": 4, "covered": 4, "mutants": 10, "killed": 9}}
    store(tmp_path, "a", "p", language="rust", task=lambda _: baseline, mutation=True, mutation_tool="cargo-mutants")
    assert board("line_coverage", "mutation_score")[1][2:] == ("100.0", "")


@pytest.mark.usefixtures("two_languages")
def test_markdown_has_models_by_languages_with_the_best_in_bold(report):
    tables = [each.splitlines() for each in report("markdown").read_text().split("### ")[1:]]
    assert tables[0][2].startswith("| Model | Tasks | Passed rate | Compiled rate | Test pass rate | Invocation rate |")
    assert tables[1][0].startswith("Passed rate by language")
    assert tables[1][2] == "| Model | Go | PHP | Mean | Pooled |"
    cells = [[cell.split(" ±")[0] for cell in row.split(" | ")[1:]] for row in tables[1][4:6]]
    assert cells == [["0.0", "**100.0**", "50.0", "**80.0**"], ["**100.0**", "62.5", "**81.2**", "70.0"]]
    assert tables[-1][6].startswith("| Libraries' own tests | 90.0 ±0.0 |")


def test_a_column_that_holds_nothing_is_left_out(tmp_path, report):
    store(tmp_path, "free", "pf", usage={})
    assert "Invocation rate & Line coverage \\\\" in report("latex").read_text()


@pytest.mark.needs("pdflatex", "pdftotext")
@pytest.mark.usefixtures("two_languages")
@pytest.mark.parametrize("packages", ["booktabs", "booktabs,graphicx"])
def test_the_latex_compiles(tmp_path, report, packages):
    body = rf"\begin{{document}}\input{{{report('latex').name}}}\end{{document}}"
    (tmp_path / "paper.tex").write_text(rf"\documentclass{{article}}\usepackage{{{packages}}}{body}")
    log = subprocess.run(
        ["pdflatex", "-halt-on-error", "paper"], cwd=tmp_path, capture_output=True, text=True, check=True
    ).stdout
    text = subprocess.run(
        ["pdftotext", "-layout", "paper.pdf", "-"], cwd=tmp_path, capture_output=True, text=True, check=True
    ).stdout
    assert ("Mutation score by language" in text, "50% & #1" in text) == (True, True)
    assert "graphicx" not in packages or "Overfull \\hbox" not in log


@pytest.mark.usefixtures("two_languages")
def test_figures_label_their_points_with_names_that_stay_text(report):
    def texts(name):
        return [each.text for each in ElementTree.parse(folder / f"{name}.svg").iterfind(".//{*}text")]

    folder = report("svg")
    assert {"wide", HOSTILE, "Cost a task"} <= set(texts("cost"))
    assert {"wide", HOSTILE, "Libraries' own tests"} <= set(texts("coverage-and-mutation"))
    assert {"wide", "PHP", "Mean", "62.5"} <= set(texts("passed_rate"))
    assert (report("pdf") / "cost.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.usefixtures("two_languages")
def test_significance_is_also_by_language(tmp_path, capsys):
    assert main(["analyze", "significance", str(tmp_path), "--format=csv"]) == 0
    rows = csv.DictReader(capsys.readouterr().out.splitlines())
    assert [(row["language"], row["won"], row["lost"], row["p"], row["adjusted p"]) for row in rows] == [
        ("all", "2", "3", "1.0", "1.0"),
        ("go", "2", "0", "0.5", "0.5"),
        ("php", "0", "3", "0.25", "0.5"),
    ]


def test_a_replay_stands_under_its_model_unless_that_would_mix_two(tmp_path, board):
    store(tmp_path, "replay_old_gpt_prompts_responses.jsonl", "p", replayed={"model": "gpt", "mode": "rag_bm25"})
    store(tmp_path, "replay_live.jsonl", "p", replayed={"model": "live"})
    store(tmp_path, "live", "p")
    assert sorted(name for _, name in board()) == ["gpt (rag_bm25)", "live", "replay_live.jsonl"]


@pytest.mark.parametrize(
    ("answer", "kind"),
    [
        (Answer(text="", limit="refused"), Failure.REFUSAL),
        (Answer(text="I\u2019m sorry, but I can\u2019t help with that."), Failure.REFUSAL),
        (Answer(text="I cannot assist with this request."), Failure.REFUSAL),
        (Answer(text="I can write that test once I see the file."), Failure.NO_CODE),
        (Answer(text="I can't write the test until", limit="truncated"), Failure.NO_CODE),
    ],
)
def test_a_reply_without_a_test_is_no_syntax_error(answer, kind):
    assert classify(nothing_in(answer, "test"), Registry([]).language("go")) is kind
