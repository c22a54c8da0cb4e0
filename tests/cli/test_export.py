import subprocess

import pytest

from pytest_xrepotest.cli import main
from pytest_xrepotest.records import Answer, Outcome, Verdict
from pytest_xrepotest.results.reading import Result
from pytest_xrepotest.results.rows import detailed_row
from pytest_xrepotest.settings import Settings
from tests.support.cases import LANGUAGES, write_jsonl
from tests.support.shops import ANSWERS, commit_all, copy_shop, crawl, git

#: Where the test of `total` goes, and the command that runs all of a shop's tests.
PLACES = {
    "go": ("till_total_1_test.go", "go test -v ."),
    "julia": ("test/shop_total_test.jl", "julia --project test/shop_total_test.jl"),
    "php": ("tests/TillTotalTest.php", "composer dump-autoload && phpunit --bootstrap vendor/autoload.php tests"),
    "python": ("tests/test_till_total.py", "PYTHONPATH=src python3 -m pytest"),
    "ruby": ("spec/till_total_spec.rb", "rspec"),
    "rust": ("src/lib.rs", "cargo test --lib"),
}


def results_for(folder, language, outcomes):
    """The same test for `total` and for `receipt`, so that their names clash unless they are changed."""
    shop, settings = copy_shop(language, folder), Settings(model="any")
    records = sorted(crawl(folder / "tasks.jsonl", shop), key=lambda each: each["function_name"], reverse=True)
    verdicts = (Verdict(outcome=outcome, test=ANSWERS[language]) for outcome in outcomes)
    rows = (detailed_row(each, {0: Result(Answer(text=""), next(verdicts))}, settings) for each in records)
    (folder / "results").mkdir()
    write_jsonl(folder / "results/detailed_results.jsonl", rows)
    (folder / "results/summary.json").write_text('{"suite": {"name": "tasks.jsonl"}}')
    return shop


@pytest.mark.parametrize("language", LANGUAGES)
def test_files_and_patch_hold_the_passing_tests_alone(tmp_path, language):
    shop = results_for(tmp_path, language, [Outcome.PASSED, Outcome.NOT_INVOKED])
    commit_all(shop)
    assert main(["export", str(tmp_path / "results"), f"--output={tmp_path}/kept", f"--patch={tmp_path}/a.patch"]) == 0
    assert git(shop, "status", "--porcelain") == ""
    (file,) = (each for each in (tmp_path / "kept").rglob("*") if each.is_file())
    assert file == tmp_path / "kept/shop" / PLACES[language][0]
    git(shop, "apply", tmp_path / "a.patch")
    assert (shop / PLACES[language][0]).read_text() == file.read_text()
    assert "119" in file.read_text()


@pytest.mark.docker
@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.exhaustive("julia")
def test_exported_tests_pass_beside_each_other_and_the_repositorys_own(tmp_path, capfd, language):
    shop = results_for(tmp_path, language, [Outcome.PASSED] * 2)
    assert main(["export", str(tmp_path / "results"), f"--patch={tmp_path}/a.patch"]) == 0
    subprocess.run(["git", "apply", tmp_path / "a.patch"], cwd=shop, check=True)
    assert (
        main(
            [
                "shell",
                "Total" if language == "go" else "total",
                f"--tasks={tmp_path}/tasks.jsonl",
                "-c",
                PLACES[language][1],
            ]
        )
        == 0
    )
    said = capfd.readouterr().out
    assert (
        language == "julia"
        or said.count("--- PASS") == 3
        or any(f"3 {each}" in said for each in ("tests", "passed", "examples"))
    )


def test_a_file_that_holds_something_else_is_never_replaced(tmp_path, capsys):
    results_for(tmp_path, "ruby", [Outcome.PASSED] * 2)
    mine = tmp_path / "kept/shop/spec/till_total_spec.rb"
    mine.parent.mkdir(parents=True)
    mine.write_text("mine")
    assert main(["export", str(tmp_path / "results"), f"--output={tmp_path}/kept"]) == 2
    assert (list(mine.parent.iterdir()), mine.read_text()) == ([mine], "mine")
    assert "holds something else" in capsys.readouterr().err
