import csv
import io
import math
import shlex

import pytest

from pytest_xrepotest.analysis.failures import classify
from pytest_xrepotest.cli import main
from pytest_xrepotest.records import Verdict
from pytest_xrepotest.registry import Registry
from tests.support.cases import read_jsonl
from tests.support.endpoint import Reply
from tests.support.shops import ANSWERS, SHOPS, copy_shop, crawl
from tests.support.stored import store, store_original, verdict_of


@pytest.fixture
def say(capsys, tmp_path, monkeypatch, own_home):
    monkeypatch.chdir(tmp_path)

    def run(line, status=0):
        capsys.readouterr()
        assert main(shlex.split(line)) == status
        return capsys.readouterr()[status == 2]

    return run


@pytest.fixture
def rows(say):
    def run(line, *columns):
        found = csv.DictReader(io.StringIO(say(f"analyze {line} --format csv")))
        return [tuple(row[column] for column in columns) for row in found]

    return run


def test_a_leaderboard_counts_pools_and_keeps_evaluators_and_suites_apart(tmp_path, say):
    for model, ruby, go in (("weak", "pfcn", "ff"), ("strong", "pppe", "pf"), ("partial", "pppp", "")):
        store(tmp_path, model, ruby)
        go and store(tmp_path, model, go, language="go")
    store(tmp_path, "elsewhere", "pp", suite={"name": "mine", "digest": "other"})
    store_original(tmp_path, "old", [1, 0])
    store(tmp_path / "previous/1", "outdated", "p")
    say("report . --csv all.csv")
    found = list(csv.DictReader((tmp_path / "all.csv").open()))
    boards = {}
    for row in found:
        boards.setdefault(row["table"], []).append(f"{row['language']} {row['model'].split()[0]}")
    assert sorted(boards.values()) == [
        [
            "all strong",
            "all weak",
            "mean strong",
            "mean weak",
            "go strong",
            "go weak",
            "ruby partial",
            "ruby strong",
            "ruby weak",
        ],
        ["ruby elsewhere"],
        ["ruby old"],
    ]
    strong, old = (next(row for row in found if row["model"].startswith(name)) for name in ("strong", "old"))
    assert [strong[key] for key in ("judged", "selected", "passed_rate", "tokens")] == ["5", "6", "80.0", "6000"]
    assert (float(strong["passed_rate_low"]), float(old["line_coverage"])) == (pytest.approx(37.55, abs=0.01), 25)
    assert "each task weighs the same" in strong["note"]


def test_a_name_stays_text_in_every_format(tmp_path, say):
    store(tmp_path, "=SUM(A1)|<img> [x](y) @all \\input{z}_50%\x1b[2J", "p")
    said = say("report . --csv a.csv --markdown a.md --latex a.tex")
    assert "\x1b" not in said
    assert next(csv.DictReader((tmp_path / "a.csv").open()))["model"].startswith("'=SUM(A1)|<img>")
    assert r"=SUM(A1)\|\<img\> \[x\](y) @&#8203;all \\input{z}\_50%" in (tmp_path / "a.md").read_text()
    assert (
        r"\textless{}img\textgreater{} {[}x{]}(y) @all \textbackslash{}input\{z\}\_50\%"
        in (tmp_path / "a.tex").read_text()
    )


@pytest.mark.parametrize(
    ("first", "second", "sentence", "status"),
    [
        ("pppppppppf", "fffffffffp", "b (standard) is worse than a (standard) in passed_rate, by more than chance", 1),
        (
            "fffffffffp",
            "pppppppppf",
            "is better than a (standard) in passed_rate, by more than chance: 90.0 against 10.0",
            0,
        ),
        ("pppppppppe", "fffffppppp", "could be chance: 44.4 against 100.0 on 9 tasks, exact McNemar p = 0.0625.", 0),
    ],
)
def test_compare_says_whether_a_difference_is_real_and_fails_on_a_regression(
    tmp_path, say, first, second, sentence, status
):
    folders = store(tmp_path, "a", first), store(tmp_path, "b", second)
    said = say("compare {} {} --fail-on-regression".format(*folders), status)
    assert (sentence in said.splitlines()[0], "Warning" in said) == (True, False)
    assert f"{'won' if first[0] == 'f' else 'lost'} ruby-0 add_0" in " ".join(said.split())


def test_compare_warns_of_what_else_differs_and_pairs_renumbered_rows(tmp_path, say):
    ours = store(tmp_path, "a", "ppff", language="julia")
    other = store(tmp_path, "b", "ppff", language="julia", image="two", suite={"digest": "new"})
    said = say(f"compare {ours} {other}")
    assert "the task sets differ (julia and new)" in said and "the images differ (one and two)" in said
    said = say(f"compare {ours} {store_original(tmp_path, 'old', [1, 1, 0, 0], 'julia', order=-1)}")
    assert "the evaluators differ" in said and "won 0 tasks and lost 0" in said
    assert "several results in a language" in say(f"compare {ours} {tmp_path}", 2)
    assert "no task has mutation_score" in say(f"compare {ours} {other} --metric mutation_score", 2)


@pytest.fixture
def three_models(tmp_path):
    def task(number):
        origin = {"last_changed": "2025-03-01" if number < 4 else "2020-01-01"}
        return {"file_path": f"{'dotenv' if number < 4 else 'ours'}/a.rb", "origin": origin}

    for model, letters in (("a", "ffffpppp"), ("b", "pnccppff"), ("org_c", "pppppppn")):
        store(tmp_path, model, letters, task=task)


@pytest.mark.usefixtures("three_models")
def test_breakdowns(tmp_path, rows):
    assert rows("repositories .", "repository", "passed_rate")[:2] == [("ruby/dotenv", "0.0"), ("ruby/ours", "100.0")]
    assert rows("domains .", "domain")[:2] == [("Utilities",), ("unknown",)]
    (tmp_path / "domains.csv").write_text("repository;domain\nOurs;Billing\n")
    assert rows("domains . --domains domains.csv", "domain")[0] == ("Billing",)
    before = rows("cutoff . --date 2025-03-01", "last change", "passed_rate", "p")[0]
    assert (*before[:2], float(before[2])) == ("before 2025-03-01", "100.0", pytest.approx(2 / 70))
    assert rows("uninvoked .", "passing answers", "not invoked") == [("4", "0"), ("4", "1"), ("8", "1")]
    solvers = {
        names.replace(" (standard)", ""): count for names, count in rows("overlap .", "solved by exactly", "tasks")
    }
    assert solvers == {"org_c": "3", "a + b + org_c": "2", "b + org_c": "1", "a + org_c": "1", "a": "1"}
    assert rows("errors .", "failures", "Syntactic & Compilation", "Test Design & Mocking")[1] == ("5", "2", "1")
    assert rows("significance .", "won", "lost", "p", "adjusted p", "real")[2] == ("4", "0", "0.125", "0.375", "no")


@pytest.mark.usefixtures("three_models")
def test_correlation_with_outside_scores(tmp_path, rows, say):
    (tmp_path / "scores.csv").write_text(
        "Scores\n\nmodel;SWE\nA;50,0\nb;37,5\norg/c;87,5%\nother;1\n", encoding="utf-16"
    )
    found = rows("correlation . --scores scores.csv", "score", "against", "models", "Pearson")
    assert [float(each[3]) for each in found if each[:3] == ("passed_rate", "outside: SWE", "3")] == [pytest.approx(1)]
    (tmp_path / "scores.csv").write_text(",SWE,Model\n,50,a\n,37.5,b\n,87.5,org/c\n")
    assert rows("correlation . --scores scores.csv", "score", "against", "models", "Pearson") == found
    (tmp_path / "scores.csv").write_text("About,Coding\nmodel,SWE\na,50\nb,37.5\norg/c,87.5\n")
    assert rows("correlation . --scores scores.csv", "score", "against", "models", "Pearson") == found


def test_outside_scores_go_to_the_right_models_past_remarks_and_gaps(tmp_path, rows):
    models = {"opt-1.3b": "pfff", "opt-13b": "ppff", "command-r": "pppf", "command-r+": "pppp", "gpt-4o": "ffff"}
    for model, letters in {**models, "opt-6.7b": "pppp", "opt-30b": "ffff"}.items():
        store(tmp_path, model, letters)
    (tmp_path / "scores.csv").write_text(
        "model,SWE,remarks,released\n"
        'opt-13b,"0,500",2024,2022-05-03\n'
        'opt-1.3b,0.25,"small, old",2022-05-03\n'
        "Command R+,1,,\nCommand R,0.75,rerun,\nGPT 4o,0,-,\nopt-67b,0,another model,\nopt-30b,N/A,not run,\n"
    )
    found = rows("correlation . --scores scores.csv", "score", "against", "models", "Pearson", "note")
    ((_, against, count, pearson, note),) = (each for each in found if each[0] == "passed_rate" and ":" in each[1])
    assert (against, count, float(pearson)) == ("outside: SWE", "5", pytest.approx(1))
    assert "text: remarks, released. No outside score for: opt-6.7b (standard), opt-30b (standard)." in note


@pytest.mark.usefixtures("three_models")
@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("model,SWE\na,1\nb,2\norg/c,5O\n", "'5O' in the column SWE is no number, in the row of org/c"),
        ("model,SWE\nOrg C,1\norg-c,2\n", "both 'Org C' and 'org-c' can mean org_c"),
        ("model,remarks\na,good\n", "no column holds scores"),
        ('model,SWE\na,"1,234"\n', "'1,234' in the column SWE could hold thousands or decimals"),
        ("model;SWE\na;1.200\nb;37,5\n", "'1.200' in the column SWE could hold thousands or decimals"),
        ("model,SWE,SWE\na,1,2\n", "more than one column named 'SWE'"),
        ("model,Coding,\n,SWE,HE\na,1,2\n", "the row ',SWE,HE' has no name"),
    ],
)
def test_outside_scores_that_can_be_read_in_two_ways_are_refused(tmp_path, say, content, complaint):
    (tmp_path / "scores.csv").write_text(content)
    assert complaint in say("analyze correlation . --scores scores.csv", 2)


@pytest.fixture
def shop_results(tmp_path):
    """`taxed` uses a constant, `_twice` nothing, and `total` is answered with the repository's own test."""
    shop = copy_shop("python", tmp_path)
    (shop / "src/shop/plain.py").write_text("def _twice(value):\n    return 2 * value\n")
    records = {each["function_name"]: each for each in crawl(tmp_path / "tasks.jsonl", shop, "--no-filters")}
    own = (shop / "tests/test_till.py").read_text()
    verdicts = [verdict_of("p", test=own), verdict_of("f", test=ANSWERS["go"]), verdict_of("p", test=ANSWERS["ruby"])]
    store(tmp_path, "a", verdicts, language="python", task=lambda at: records[("total", "_taxed", "_twice")[at]])
    return records


def test_self_contained_functions_and_copied_tests_are_found(shop_results, rows):
    assert rows("dependencies .", "dependencies", "judged") == [("repository-level", "2"), ("self-contained", "1")]
    ((compared, copies, most, name),) = rows("similarity .", "compared", "near copies", "most", "most similar")
    assert (compared, copies, most, name.split()[1]) == ("3", "1", "100.0", "total")


def test_perplexity_comes_from_the_echoed_prompt(shop_results, endpoint, rows, say, capsys):
    logprobs = {"token_logprobs": [None, math.log(0.5), math.log(0.125), -99]}
    endpoint.script(Reply({"choices": [{"text": "", "logprobs": logprobs}]}), Reply({"choices": [{"text": "x"}]}))
    line = f"perplexity tasks.jsonl --model m --api-base {endpoint.url}"
    assert [float(each) for (each,) in rows(line, "mean")] == [pytest.approx(4)]
    assert (endpoint.requests[0].body["echo"], "OWN_TEST" in endpoint.requests[0].body["prompt"]) == (True, True)
    assert main(["analyze", *line.split()]) == 1
    assert "gives no log-probabilities" in capsys.readouterr().err


def test_the_classifier_agrees_with_four_in_five_labels_of_real_logs():
    cases, registry = read_jsonl(SHOPS.with_name("failures.jsonl")), Registry([])
    found = [
        classify(Verdict(outcome=each["outcome"], log=each["log"]), registry.language(each["language"]))
        for each in cases
    ]
    assert len(cases) >= 100
    assert sum(failure.name == case["label"] for failure, case in zip(found, cases, strict=True)) >= 0.8 * len(cases)


def test_a_folder_without_results_or_with_a_broken_row_is_named(tmp_path, say):
    assert "there is no detailed_results.jsonl in or below ." in say("report .", 2)
    (store(tmp_path, "a", "p") / "detailed_results.jsonl").write_text('{"task_id": 1}\n')
    assert "detailed_results.jsonl:1: not a row of results: it has no 'checks'" in say("report .", 2)
