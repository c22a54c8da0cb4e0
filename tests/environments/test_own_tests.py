"""A repository's own tests get a status each in every language, and are told from its source."""

from contextlib import closing

import pytest

from pytest_xrepotest.environments.own_tests import FolderTests, find_fail_to_pass
from pytest_xrepotest.environments.patches import fix_between, with_tests
from pytest_xrepotest.protocols import SuiteRun
from pytest_xrepotest.registry import Registry
from pytest_xrepotest.sandbox import providers
from pytest_xrepotest.settings import Judging
from pytest_xrepotest.store.diffs import apply_diff
from pytest_xrepotest.store.trees import Link
from tests.environments.test_layers import registry, repository
from tests.support import packages
from tests.support.shops import write_files

__all__ = ["registry", "repository"]
language_named = Registry([]).language
CRATE = '[package]\nname = "{}"\nversion = "1.0.0"\nedition = "2021"\n'
#: Files, and the status of each test. Where it can be, one file of tests is broken and one test prints a result.
SUITES = {
    "python": (
        {
            "pytest.ini": "[pytest]\naddopts = -x\n",
            "src/till.py": "def two():\n    return 2\n",
            "tests/test_broken.py": "import nowhere\n",
            "tests/test_till.py": "import pytest, till\n"
            "def test_red():\n    print('test_red PASSED')\n    assert till.two() == 3\n"
            "@pytest.mark.parametrize('n', [2])\ndef test_green(n):\n    assert till.two() == n\n"
            "def test_later():\n    pytest.skip()\n",
        },
        {
            "tests/test_till.py::test_red": "failed",
            "tests/test_till.py::test_green[2]": "passed",
            "tests/test_till.py::test_later": "skipped",
        },
    ),
    "go": (
        {
            "go.mod": "module till\n\ngo 1.22\n",
            "till.go": "package till\n\nfunc two() int { return 2 }\n",
            "till_test.go": 'package till\n\nimport "testing"\n\n'
            'func TestRed(t *testing.T) { println("--- PASS: TestRed (0.00s)"); t.Error(two()) }\n'
            'func TestGreen(t *testing.T) { t.Run("inner", func(t *testing.T) {}) }\n'
            "func TestLater(t *testing.T) { t.Skip() }\n",
            "broken/broken_test.go": "package broken\n\nvar x = nowhere\n",
            "fees/go.mod": "module fees\n\ngo 1.22\n",
            "fees/fees_test.go": 'package fees\n\nimport "testing"\n\nfunc TestGreen(t *testing.T) {}\n',
        },
        {
            "till::TestRed": "failed",
            "till::TestGreen": "passed",
            "till::TestGreen/inner": "passed",
            "till::TestLater": "skipped",
            "fees::TestGreen": "passed",
        },
    ),
    "rust": (
        {
            "Cargo.toml": CRATE.format("till") + '[workspace]\nmembers = ["fees"]\n',
            "src/lib.rs": "pub fn two() -> u8 { 2 }\n#[cfg(test)]\nmod tests {\n"
            '#[test] fn red() { println!("ok tests::red"); assert_eq!(super::two(), 3) }\n'
            "#[test] #[ignore] fn later() {}\n}\n",
            "tests/broken.rs": "use nowhere;\n",
            "fees/Cargo.toml": CRATE.format("fees"),
            "fees/src/lib.rs": '#[test] fn green() { assert_eq!(std::fs::read("src/lib.rs").unwrap()[0], 35) }\n',
        },
        {"src/lib.rs::tests::red": "failed", "src/lib.rs::tests::later": "skipped", "fees/src/lib.rs::green": "passed"},
    ),
    "ruby": (
        {
            ".rspec": "--require spec_helper --fail-fast\n",
            "lib/till.rb": "def two = 2\n",
            "spec/spec_helper.rb": 'require "bundler/setup"\nrequire "simplecov"\nSimpleCov.start\nrequire "till"\n',
            "spec/broken_spec.rb": 'require "nowhere"\n',
            "spec/till_spec.rb": 'RSpec.describe "two" do\n  it("is \\"red\\"") { expect(two).to eq(3) }\n'
            '  it { expect(two).to eq(2) }\n  xit("is later") {}\nend\n',
            "test/till_test.rb": 'require "minitest/autorun"\nrequire "till"\nclass TillTest < Minitest::Test\n'
            "  def test_red = assert_equal(3, two)\n  def test_green = assert_equal(2, two)\n"
            "  def test_quiet = Gem.path && assert_empty(`ruby -w -e Gem::Specification.to_a 2>&1`)\n"
            "  def test_later = skip\nend\n",
        },
        {
            'spec/till_spec.rb::two is "red"': "failed",
            "spec/till_spec.rb[1:2]": "passed",
            "spec/till_spec.rb::two is later": "skipped",
            "TillTest::test_red": "failed",
            "TillTest::test_green": "passed",
            "TillTest::test_quiet": "passed",
            "TillTest::test_later": "skipped",
        },
    ),
    "ruby with test-unit": (
        {
            "test/test_broken.rb": 'require "nowhere"\n',
            "test/test_till.rb": 'require "test/unit"\nclass TillTest < Test::Unit::TestCase\n'
            "  def test_red = raise\n  def test_green = assert_equal(2, 2)\n  def test_later = omit\nend\n",
        },
        {"TillTest::test_red": "failed", "TillTest::test_green": "passed", "TillTest::test_later": "skipped"},
    ),
    "php": (
        {
            "composer.json": '{"autoload": {"psr-4": {"Shop\\\\": "src/"}}}',
            "src/Till.php": "<?php namespace Shop; class Till { const TWO = 2; }",
            "tests/TillTest.php": "<?php class TillTest extends PHPUnit\\Framework\\TestCase {\n"
            "function testRed() { $this->assertSame(3, Shop\\Till::TWO); }\n"
            "function testGreen() { $this->assertSame(2, Shop\\Till::TWO); }\n"
            "function testLater() { $this->markTestSkipped(); }\n}",
        },
        {"TillTest::testRed": "failed", "TillTest::testGreen": "passed", "TillTest::testLater": "skipped"},
    ),
    "julia": (
        {
            "Project.toml": 'name = "Till"\nuuid = "0b6c8f0e-52f1-4c7e-8a11-2f0d6d1f0a09"\n',
            "src/Till.jl": "module Till\ntwo() = 2\nend\n",
            "test/runtests.jl": 'using Test, Till\n@testset "red" begin\n@test Till.two() == 3\nend\n'
            '@testset "outer" verbose=true begin\n@testset "green \\"$n\\"" for n in (2,)\n@test Till.two() == n\nend\n'
            '@testset "later" begin\n@test_skip false\nend\nend\n@test isfile("runtests.jl")\n',
        },
        {"red": "failed", 'outer::green "2"': "passed", "outer::later": "skipped", "runtests.jl": "passed"},
    ),
}


@pytest.mark.docker
@pytest.mark.parametrize("kind", SUITES)
def test_each_test_has_its_own_status_whatever_the_others_do(kind, tmp_path):
    files, statuses = SUITES[kind]
    with closing(FolderTests(providers.choose(Judging(sandbox="docker"), print))) as folder_tests:
        run = folder_tests.run(write_files(tmp_path, files), language_named(kind.split()[0]), name="till")
    assert (run.tests, run.passed, run.status != 0) == (statuses, False, True), run.output
    assert run.compiled == (kind not in ("go", "rust"))


@pytest.mark.docker
@pytest.mark.parametrize(
    ("language", "manifest", "usual", "for_tests", "test"),
    [
        ("php", "composer.json", '"require"', '"require-dev"', "tests/PriceTest.php"),
        ("ruby", "Gemfile", 'gem "money"', 'gem "money", group: :test', "spec/price_spec.rb"),
    ],
)
@pytest.mark.exhaustive("ruby")
def test_what_only_the_tests_need_is_installed(
    language, manifest, usual, for_tests, test, registry, repository, monkeypatch
):
    customer = getattr(packages, language)(registry)
    for name, value in customer.variables.items():
        monkeypatch.setenv(name, value)
    files = {**customer.files, manifest: customer.files[manifest].replace(usual, for_tests), test: customer.answer}
    with closing(FolderTests(providers.choose(Judging(sandbox="docker"), print))) as folder_tests:
        run = folder_tests.run(write_files(repository, files), language_named(language), name=repository.name)
    assert run.passed, run.output


@pytest.mark.parametrize(
    ("language", "path"),
    [
        *(("python", path) for path in ("conftest.py", "tests/data.json", "pyproject.toml", "src/sitecustomize.py")),
        *(("python", path) for path in ("plugins/mine.py", "x.dist-info/entry_points.txt", "xrepotest.toml")),
        *(("go", path) for path in ("a/a_test.go", "go.mod", "vendor/testify/assert.go", "a/testdata/want.txt")),
        *(("rust", path) for path in ("Cargo.toml", "build.rs", ".cargo/config.toml", "src/checks.rs", "t/it.rs")),
        *(("ruby", path) for path in (".rspec", "spec/spec_helper.rb", "Gemfile", "till.gemspec")),
        *(("php", path) for path in ("phpunit.xml.dist", "composer.json", "start.php", "vendor/phpunit/a.php")),
        *(("julia", path) for path in ("test/runtests.jl", "Project.toml")),
        *(("other", path) for path in ("Makefile", "package.json", "src/a.test.ts")),
    ],
)
def test_a_candidate_can_neither_add_change_nor_remove_what_decides_the_tests(language, path):
    declaring = {
        "conftest.py": b'pytest_plugins = ["plugins.mine"]\n',
        "Cargo.toml": b'[package]\n[[test]]\npath = "t/it.rs"\n',
        "src/lib.rs": b"#[cfg(test)]\nmod checks;\n",
        "phpunit.xml": b'<phpunit bootstrap="./start.php"/>',
    }
    for base in (declaring, {path: b"real", **declaring}):
        for candidate in ({**base, path: b"weak"}, {name: each for name, each in base.items() if name != path}):
            kept = with_tests({**candidate, "src/commands/build.rs": b"//"}, base, base, language_named(language))
            assert kept == {**base, "src/commands/build.rs": b"//"}


def test_a_link_cannot_take_the_place_of_the_tests_folder():
    base = {"tests/test_a.py": b"real"}
    candidate = {"tests": Link(b"weak"), "weak/a.py": b""}
    assert with_tests(candidate, base, base, language_named("python")) == {**base, "weak/a.py": b""}


def rust_file(value, tests):
    return f"fn two() -> u8 {{ {value} }}\nmod inner {{\n{tests}}}\n".encode()


REAL_TEST = "#[cfg(test)]\nmod tests { #[test] fn is_two() { assert_eq!(crate::two(), 2) } }\n"


@pytest.mark.parametrize(
    "own_tests",
    ["", "#[cfg(test)]\nmod tests { #[test] fn is_two() {} }\n", "#[cfg(test)]\nmacro_rules! assert_eq { () => {} }\n"],
    ids=["none", "weakened", "with a macro for tests"],
)
def test_rusts_inline_tests_are_the_real_fixs_whatever_the_candidate_wrote(own_tests):
    rust, base = language_named("rust"), {"src/lib.rs": rust_file(1, "#[test] fn old() {}\n")}
    fix = fix_between(base, {"src/lib.rs": rust_file(2, REAL_TEST)}, rust)
    assert ("is_two" in fix.source, "{ 2 }" in fix.tests) == (False, False)
    judged = with_tests({"src/lib.rs": rust_file("1 + 1", own_tests)}, base, apply_diff(base, fix.tests), rust)
    assert judged["src/lib.rs"].split() == rust_file("1 + 1", REAL_TEST).split()


def test_a_rust_file_that_the_fix_moves_leaves_no_tests_behind():
    rust, base, fixed = (
        language_named("rust"),
        {"src/a.rs": rust_file(1, REAL_TEST)},
        {"src/a/mod.rs": rust_file(2, REAL_TEST)},
    )
    fix = fix_between(base, fixed, rust)
    judged = with_tests(apply_diff(base, fix.source), base, apply_diff(base, fix.tests), rust)
    assert {path: each.split() for path, each in judged.items()} == {"src/a/mod.rs": fixed["src/a/mod.rs"].split()}


def test_a_test_that_wavers_is_in_neither_list():
    def runs(*each):
        return iter(SuiteRun(dict.fromkeys(names.split(), "passed"), 0, "") for names in each).__next__

    found = find_fail_to_pass(runs("kept shaky", "kept lucky"), runs("new kept shaky lucky", "new kept shaky lucky"))
    assert (found.fail_to_pass, found.pass_to_pass) == (("new",), ("kept",))
