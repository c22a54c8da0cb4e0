"""`xrepotest export`, on the shops."""

import subprocess

import pytest

from pytest_xrepotest.cli import main
from pytest_xrepotest.records import Answer, Gain, Outcome, Verdict
from pytest_xrepotest.results.reading import Result
from pytest_xrepotest.results.rows import detailed_row
from pytest_xrepotest.settings import Settings
from tests.support.cases import LANGUAGES, write_jsonl
from tests.support.shops import ANSWERS, commit_all, copy_shop, crawl, git, write_files

#: Where the test of `total` goes, and the command that runs all of a shop's tests.
PLACES = {
    "go": ("till_total_test.go", "go test -v ."),
    "julia": ("test/shop_total_test.jl", "julia --project test/runtests.jl"),
    "php": ("tests/TillTotalTest.php", "composer dump-autoload && phpunit --bootstrap vendor/autoload.php tests"),
    "python": ("tests/test_till_total.py", "PYTHONPATH=src python3 -m pytest"),
    "ruby": ("spec/till_total_spec.rb", "rspec"),
    "rust": ("src/lib.rs", "cargo test --lib"),
}
#: An own test that fails once a variable is set, and what makes a test of `receipt` set it.
LEAKS = {
    "go": (
        "a_test.go",
        'package shop\n\nimport (\n\t"os"\n\t"testing"\n)\n\n'
        'func TestMinds(t *testing.T) {\n\tif os.Getenv("SALE") != "" {\n\t\tt.Fail()\n\t}\n}\n',
        {'import "testing"': 'import "os"\nimport "testing"', "\tif got": '\tos.Setenv("SALE", "1")\n\tif got'},
    ),
    "julia": (
        "test/runtests.jl",
        'using Shop, Test\n\n@testset "minds" begin\n    @test !haskey(ENV, "SALE")\nend\n',
        {"    @test Shop": '    ENV["SALE"] = "1"\n    @test Shop'},
    ),
    "php": (
        "tests/ATest.php",
        "<?php\nclass ATest extends PHPUnit\\Framework\\TestCase {\n"
        "    public function testMinds(): void { $this->assertFalse(getenv('SALE')); }\n}\n",
        {"$cart = ": "putenv('SALE=1');\n        $cart = "},
    ),
    "python": (
        "tests/test_a.py",
        "import os\n\ndef test_minds():\n    assert 'SALE' not in os.environ\n",
        {"    assert": "    __import__('os').environ['SALE'] = '1'\n    assert"},
    ),
    "ruby": (
        "spec/a_spec.rb",
        'RSpec.describe("a") { it("minds") { expect(ENV["SALE"]).to be_nil } }\n',
        {"it { ": 'it { ENV["SALE"] = "1"; '},
    ),
    "rust": (
        "src/parts.rs",
        '\n#[test]\nfn minds() {\n    assert!(std::env::var("SALE").is_err());\n}\n',
        {"assert_eq!": 'std::env::set_var("SALE", "1"); assert_eq!'},
    ),
}


def results_for(folder, shop, *crawling, **verdicts):
    """Each function that is named gets these samples, as tests or as verdicts."""
    records = {each["function_name"].lower(): each for each in crawl(folder / "tasks.jsonl", shop, *crawling)}
    rows = []
    for name, samples in verdicts.items():
        made = (Verdict(outcome=Outcome.PASSED, test=each) if isinstance(each, str) else each for each in samples)
        results = {at: Result(Answer(text=""), each) for at, each in enumerate(made)}
        rows.append(detailed_row(records[name], results, Settings(model="any")))
    (folder / "results").mkdir()
    write_jsonl(folder / "results/detailed_results.jsonl", rows)
    (folder / "results/summary.json").write_text('{"suite": {"name": "tasks.jsonl"}}')


def export(folder, *more):
    return main(["export", str(folder / "results"), f"--patch={folder}/a.patch", "--shuffles=1", "--reruns=1", *more])


def applied(folder, shop):
    subprocess.run(["git", "apply", folder / "a.patch"], cwd=shop, check=True)
    return shop


def natively(folder, function, command):
    return main(["shell", function, f"--tasks={folder}/tasks.jsonl", "-c", command])


def of_receipt(language, changes=None):
    code = ANSWERS[language].replace("119", "7120")
    for old, new in {"total": "receipt", "Total(C": "Receipt(C", **(changes or {})}.items():
        code = code.replace(old, new)
    return code


@pytest.mark.parametrize("language", LANGUAGES)
def test_files_and_patch_hold_the_passing_tests_alone(tmp_path, capsys, language):
    shop, idle = copy_shop(language, tmp_path), Verdict(outcome=Outcome.NOT_INVOKED, test=ANSWERS[language])
    results_for(tmp_path, shop, total=[ANSWERS[language]], receipt=[idle])
    commit_all(shop)
    assert export(tmp_path, f"--output={tmp_path}/kept", "--no-proof") == 0
    assert git(shop, "status", "--porcelain") == ""
    kept = {each.relative_to(tmp_path / "kept/shop"): each.read_text() for each in (tmp_path / "kept").rglob("*.*")}
    applied(tmp_path, shop)
    assert kept == {path: (shop / path).read_text() for path in kept}
    assert [str(path) for path, text in kept.items() if "119" in text] == [PLACES[language][0]]
    assert "The project's suite was not run" in capsys.readouterr().out


@pytest.mark.docker
@pytest.mark.parametrize("language", LANGUAGES)
def test_a_test_that_breaks_another_gives_way_and_the_projects_suite_passes(tmp_path, capfd, language):
    shop, (path, minding, leaking) = copy_shop(language, tmp_path), LEAKS[language]
    write_files(shop, {path: (shop / path).read_text() + minding if language == "rust" else minding})
    # The two tests that are kept have the same names, which must not clash.
    results_for(
        tmp_path, shop, total=[ANSWERS[language]], receipt=[of_receipt(language, leaking), of_receipt(language)]
    )
    assert export(tmp_path, f"--markdown={tmp_path}/summary.md") == 0
    summary = (tmp_path / "summary.md").read_text().lower()
    (dropped,) = (line for line in summary.splitlines() if "breaks" in line)
    assert dropped.startswith("| receipt |")
    assert "minds" in dropped
    assert "bugs included" in summary
    before = 1 if language == "julia" else 2
    assert f"has {before} passing tests without the patch and {before + 2} with it" in summary
    assert "SALE" not in (tmp_path / "a.patch").read_text().replace('var("SALE")', "").replace('(ENV, "SALE")', "")
    applied(tmp_path, shop)
    capfd.readouterr()
    assert natively(tmp_path, "Total" if language == "go" else "total", PLACES[language][1]) == 0
    said = capfd.readouterr().out
    counts = (said.count("--- PASS"), said.count("Test Summary") + 1)
    assert 4 in counts or any(f"4 {each}" in said for each in ("tests", "passed", "examples"))


@pytest.mark.docker
def test_a_flaky_test_is_dropped_and_nothing_is_written_without_another(tmp_path, capsys):
    flaky = ANSWERS["python"] + " + __import__('random').SystemRandom().randrange(2)"
    results_for(tmp_path, copy_shop("python", tmp_path), total=[flaky])
    assert export(tmp_path, "--reruns=40") == 1
    assert "is flaky" in capsys.readouterr().out
    assert not (tmp_path / "a.patch").exists()


@pytest.mark.docker
def test_a_rust_test_is_under_the_features_that_it_or_its_function_needs(tmp_path, capsys):
    shop = copy_shop("rust", tmp_path)
    source = (shop / "src/lib.rs").read_text().replace("pub fn receipt", '#[cfg(feature = "paper")]\npub fn receipt')
    sample = '\n#[cfg(feature = "samples")]\npub fn sample() -> Cart {\n    Cart { prices: vec![100] }\n}\n'
    manifest = (shop / "Cargo.toml").read_text() + "\n[features]\npaper = []\nsamples = []\n"
    write_files(
        shop, {"src/lib.rs": source.replace("\n#[cfg(test)]", f"{sample}\n#[cfg(test)]"), "Cargo.toml": manifest}
    )
    of_a_sample = "use crate::sample;\n#[test]\nfn adds_up() { assert_eq!(total(&sample()), 119); }"
    results_for(tmp_path, shop, total=[of_a_sample], receipt=[of_receipt("rust")])
    assert export(tmp_path) == 0
    assert "has 1 passing tests without the patch and 3 with it" in capsys.readouterr().out
    source = (applied(tmp_path, shop) / "src/lib.rs").read_text()
    assert '#[cfg(feature = "paper")]\n#[cfg(test)]\nmod receipt_tests {' in source
    assert '#[cfg(test)]\n#[cfg(feature = "samples")]\nmod total_tests {' in source
    checks = "cargo test --lib && cargo test --lib --all-features | grep '3 passed'"
    assert natively(tmp_path, "total", checks) == 0
    assert "    fn adds_up() {\n        assert_eq!(total(&sample()), 119);\n    }" in source


@pytest.mark.docker
def test_a_go_test_has_the_build_constraint_of_its_file_and_runs_under_it(tmp_path):
    shop = copy_shop("go", tmp_path)
    gated = "//go:build paper\n\npackage shop\n\nfunc Windows(n int) int {\n\tn++\n\tn *= 2\n\treturn n\n}\n"
    write_files(shop, {"paper_linux.go": gated})
    test = 'package shop\nimport "testing"\nfunc TestWindows(t *testing.T) { if Windows(1) != 4 { t.Fail() } }'
    results_for(tmp_path, shop, windows=[test])
    assert export(tmp_path) == 0
    written = (applied(tmp_path, shop) / "paper_linux_windows_more_test.go").read_text()
    assert written.startswith('//go:build paper && linux\n\npackage shop\n\nimport "testing"\n\n')
    assert natively(tmp_path, "Windows", "go test . && go test -v -tags paper . | grep 'PASS: TestWindows'") == 0


@pytest.mark.docker
@pytest.mark.parametrize(
    ("language", "settings", "formatted"),
    [
        ("python", {"ruff.toml": '[format]\nquote-style = "single"\n'}, "== 119, 'wrong'\n"),
        ("python", {"Makefile": "lint:\n\tblack --check .\n"}, '== 119, "wrong"\n'),
        ("ruby", {".rubocop.yml": "AllCops: {NewCops: disable}\n"}, "require 'shop'\n"),
    ],
    ids=["ruff", "black", "rubocop"],
)
@pytest.mark.exhaustive("ruby")
def test_the_projects_formatter_is_installed_and_obeys_its_settings(tmp_path, language, settings, formatted):
    shop = write_files(copy_shop(language, tmp_path), settings)
    results_for(tmp_path, shop, total=[ANSWERS[language] + (' ,  "wrong"' if language == "python" else "")])
    assert export(tmp_path) == 0
    assert formatted in (applied(tmp_path, shop) / PLACES[language][0]).read_text()


@pytest.mark.docker
@pytest.mark.parametrize("language", ["php", "python", "ruby"])
def test_a_project_in_a_folder_of_the_repository_runs_its_own_suite(tmp_path, capsys, language):
    top = tmp_path / "mall"
    write_files(copy_shop(language, top), {"Gemfile": ""} if language == "ruby" else {})
    results_for(tmp_path, top, total=[ANSWERS[language]])
    assert export(tmp_path) == 0
    assert "has 1 passing tests without the patch and 2 with it" in capsys.readouterr().out
    assert (applied(tmp_path, top) / "shop" / PLACES[language][0]).is_file()


def adding(name, lines, kills):
    gain = Gain(new_lines=lines, new_kills=tuple(kills))
    return Verdict(outcome=Outcome.PASSED, test=f"{ANSWERS['python']}  # {name}", gain=gain)


def test_only_gains_keeps_no_test_that_the_others_make_needless(tmp_path):
    total = [
        adding("wide", (), "bcde"),
        adding("left", (), "abc"),
        adding("right", (7,), "de"),
        adding("twin", (), "a"),
    ]
    results_for(tmp_path, copy_shop("python", tmp_path), total=total, receipt=[adding("idle", (), "")])
    assert export(tmp_path, "--only-gains", "--no-proof") == 0
    kept = [line.rpartition("# ")[2] for line in (tmp_path / "a.patch").read_text().splitlines() if "#" in line]
    assert sorted(kept) == ["left", "right"]


@pytest.mark.parametrize(
    ("verdict", "status", "said"),
    [
        (adding("idle", (), ""), 0, "No passing test adds anything."),
        (Verdict(outcome=Outcome.PASSED, gain=Gain(fault="no")), 0, "their gain is unknown: the tests of total"),
        (ANSWERS["python"], 2, "--only-gains needs the results of a run with --gain"),
    ],
)
def test_only_gains_with_nothing_to_keep(tmp_path, capsys, verdict, status, said):
    results_for(tmp_path, copy_shop("python", tmp_path), total=[verdict])
    assert export(tmp_path, "--only-gains", "--no-proof") == status
    assert said in "".join(capsys.readouterr())
    assert not (tmp_path / "a.patch").exists()


def test_a_file_that_holds_something_else_is_never_replaced(tmp_path, capsys):
    results_for(tmp_path, copy_shop("ruby", tmp_path), total=[ANSWERS["ruby"]], receipt=[ANSWERS["ruby"]])
    mine = write_files(tmp_path, {"kept/shop/spec/till_total_spec.rb": "mine"}) / "kept/shop/spec/till_total_spec.rb"
    assert export(tmp_path, f"--output={tmp_path}/kept", "--no-proof") == 2
    assert (list(mine.parent.iterdir()), mine.read_text()) == ([mine], "mine")
    assert "holds something else" in capsys.readouterr().err


def test_a_file_with_windows_line_endings_keeps_them(tmp_path):
    shop = copy_shop("rust", tmp_path)
    before = (shop / "src/lib.rs").read_bytes().replace(b"\n", b"\r\n")
    results_for(tmp_path, write_files(shop, {"src/lib.rs": before}), total=[ANSWERS["rust"]])
    assert export(tmp_path, "--no-proof") == 0
    after = (applied(tmp_path, shop) / "src/lib.rs").read_bytes()
    assert after.startswith(before)
    assert after.count(b"\n") == after.count(b"\r\n") > before.count(b"\n")
