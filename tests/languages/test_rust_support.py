"""A Rust repository's own set-up: its test cases go, its helpers stay, and its own tests can be answers."""

import secrets
import shutil
import subprocess
from pathlib import Path

import pytest

from pytest_xrepotest import Judge, Outcome, build_prompt, load_tasks
from pytest_xrepotest.languages.kit.syntax import spliced
from pytest_xrepotest.languages.rust import cases, coverage, helpers, modules, support, syntax
from pytest_xrepotest.languages.rust.targets import Package
from pytest_xrepotest.sandbox.docker.engine import connect
from pytest_xrepotest.sandbox.docker.images import Images
from tests.support.cases import case_named, repos_of
from tests.support.shops import crawl, write_files

CASE_MACRO = "macro_rules! case { ($n:ident) => { #[test] fn $n() {} }; }"


def files_of(files):
    return {path: source.encode() for path, source in files.items()}


def left_of(source, path="src/lib.rs"):
    files = files_of({"src/macros.rs": CASE_MACRO, path: source})
    left = cases.without_cases(files).get(path, files[path])
    assert [len(line) for line in left.split(b"\n")] == [len(line) for line in files[path].split(b"\n")]
    return " ".join(left.decode().split())


@pytest.mark.parametrize(
    "test",
    [
        '/// Café.\r\n#[should_panic]\r\n#[test]\r\nfn a() {\r\n"é"\r\n}',
        '#[tokio::test(flavor = "multi_thread")] async fn a() {}',
        "#[rstest] #[case(1)] fn a(#[case] n: u8) {}",
        "#[apply(engines)] fn a() {}",
        "#[cfg_attr(not(miri), test)] fn a() {}",
        "proptest! { #![proptest_config(few())] #[test] fn a(n in 0..9u8) { f(n); } }",
        "quickcheck! { fn a(n: u8) -> bool { true } }",
        "case!(a);",
    ],
)
def test_a_case_goes_and_its_helpers_stay(test):
    assert left_of(f"#[cfg(test)] mod t {{ fn h() {{}}\n{test}\n}}") == "#[cfg(test)] mod t { fn h() {} }"


@pytest.mark.parametrize(
    "source",
    [
        "#[cfg(test)] mod t { #[fixture] fn a() {} #[template] #[rstest] #[case(1)] fn b() {} }",
        "#[cfg(test)] mod t { #[test] fn a() {} fn helper() { a() } }",
        "#[apply(derive_all)] fn real() {}",
        "macro_rules! both { ($t:ident) => { struct $t; case!(a); } } both!(Real);",
        "macro_rules! both { ($m:ident) => { mod $m { pub fn real() {} #[test] fn a() {} } } } both!(real);",
    ],
)
def test_what_other_code_may_need_stays(source):
    assert left_of(source) == source


@pytest.mark.parametrize(
    ("source", "left"),
    [
        ("cfg_unix! { fn real() {} #[test] fn a() {} }", "cfg_unix! { fn real() {} }"),
        ("macro_rules! all { () => { #[test] fn a() { f(1) } } } all!();", "macro_rules! all { () => { } }"),
        (
            "macro_rules! all { ($($n:ident),*) => { $(case!($n);)* } } all!(a, b);",
            "macro_rules! all { ($($n:ident),*) => { $(case!($n);)* } }",
        ),
    ],
)
def test_cases_go_from_among_a_macros_tokens(source, left):
    assert left_of(source) == left


def test_cases_go_from_a_file_with_syntax_that_the_grammar_lacks():
    source = "fn real() {\n    let a = do yeet @ {;};\n}\n"
    assert left_of(source + "#[test]\nfn a() {\n    let b = ? ? @;\n}\n") == " ".join(source.split())


def test_a_vendored_crate_is_left_as_it_is():
    test = "#[test] fn a() {}"
    files = files_of({"deps/x/.cargo-checksum.json": "{}", "deps/x/src/lib.rs": test, "tests/api.rs": test})
    assert list(cases.without_cases(files)) == ["tests/api.rs"]


def test_an_excerpt_goes_back_where_it_stood_with_the_tests_that_it_calls():
    source = 'mod t {\r\n  #[test] fn a() { "é" } #[test] fn b() {\r\n a()\r\n }\r\n#[test] fn c() {}\r\n}'
    files = files_of({"src/lib.rs": source})
    left, excerpt = cases.without_cases(files)["src/lib.rs"], cases.excerpt(files, "src/lib.rs", ["t::b"])
    assert spliced(left, cases.restored(left, excerpt)).decode() == source.replace("#[test] fn c() {}", " " * 17)


@pytest.mark.parametrize(
    ("condition", "expected"),
    [("test", True), ("all(not(miri), test)", True), ("any(test, unix)", False), ("all(unix, not(test))", False)],
)
def test_which_conditions_hold_only_for_tests(condition, expected):
    assert modules.is_for_tests(syntax.parse(f"#[cfg({condition})] mod t {{}}".encode()).children[-1]) is expected


def test_a_file_is_found_in_the_tree_of_modules():
    files = files_of({"src/lib.rs": "mod a { mod b; }", "src/a/b/mod.rs": '#[path = "c_unix.rs"] mod c;'})
    lineage = modules.Modules(files.get).lineage("src/a/b/c_unix.rs")
    assert (lineage.root, lineage.names) == ("src/lib.rs", ("a", "b", "c"))


def test_only_helpers_that_the_test_can_use_are_named():
    macro = "macro_rules! {} {{ ($a:expr) => {{}} }}".format
    files = {
        "src/lib.rs": "#[cfg(test)] #[macro_use] mod early; mod a; #[cfg(test)] #[macro_use] mod late; mod b;",
        "src/early.rs": f"pub fn shared(n: u8) -> u8 {{ n }} fn private() {{}} {macro('before')}",
        "src/late.rs": macro("after"),
        "src/a.rs": "fn real() {} #[cfg(test)] const NEAR: u8 = 1; #[cfg(test)] mod t { #[test] pub fn case() {} }",
        "src/b.rs": "#[cfg(test)] mod closed { pub fn hidden() {} }",
        "tests/common/mod.rs": "pub fn of_another_crate() {}",
    }
    assert helpers.named(files_of(files), "src/a.rs") == [
        "`const NEAR: u8` in `crate::a`",
        "`pub fn shared(n: u8) -> u8` in `crate::early`",
        "`before!($a:expr)`",
    ]


def test_a_library_says_which_packages_of_a_workspace_have_it():
    tree = "0till v1.0.0 (/w)\n1rstest v0.26.1\n1rand v0.9.0\n\n0fees v1.0.0 (/w/fees)\n1rand v0.9.0\n"
    assert support.libraries_in(tree) == ("rstest 0.26 (in till)", "rand 0.9")


def test_the_widest_features_leave_out_those_that_do_not_build():
    features = {"default": ["std"], "std": [], "a": [], "b": [], "nightly": [], "z": []}
    crate = {"kind": ["lib"], "name": "x", "src_path": "/x/src/lib.rs"}
    package = Package({"manifest_path": "/x/Cargo.toml", "features": features, "targets": [crate]})
    widest = package.widest(
        package.targets[0], lambda each: "nightly" not in each.features and not {"a", "b"} <= each.features
    )
    assert widest.options == ("--lib", "--features=a,z")


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ('#[inline] #[cfg_attr(all(a, not(b)), allow(c))] #[doc = "d"] fn f() {}', False),
        ('#[cfg_attr(feature = "log", tracing::instrument)] fn f() {}', True),
        ("#[async_trait] impl T for S { async fn f() {} }", True),
    ],
)
def test_which_functions_are_under_a_macro(source, expected):
    assert coverage.is_under_macro(syntax.functions(source.encode())[0]) is expected


def test_each_line_belongs_to_its_innermost_statement():
    source = b"fn f() {\nif a {\nb(|c|\nc + 1);\n} else if d {\n#[cfg(e)] g();\n}\n}"
    probed = coverage.probed(syntax.functions(source)[0], "p")
    assert spliced(source, probed.splices).count(b"\n") == source.count(b"\n")
    assert probed.lines({min(probed.owners[2])}) == {2: True, 3: False, 4: False, 5: False}


@pytest.mark.needs("awk")
def test_a_development_dependency_leaves_a_manifest_in_any_spelling():
    manifest = (
        '[dependencies]\nx = "1"\n[dev-dependencies]\nx = { features = [\n["a"],\n] } # [\ny.workspace = true\n'
        "[target.'cfg(unix)'.dev-dependencies.x]\nversion = \"1\"\n[features]\nx = []\n"
    )
    script = Path(cases.__file__).with_name("setup") / "parts/dev-dependencies.awk"
    awk = [shutil.which("awk"), "-f", script]
    done = subprocess.run(awk, input=manifest, env={"WITHOUT": "x"}, capture_output=True, text=True, check=True)
    assert done.stdout == '[dependencies]\nx = "1"\n[dev-dependencies]\ny.workspace = true\n[features]\nx = []\n'


@pytest.mark.docker
@pytest.mark.xdist_group("rust")
class TestInDocker:
    @pytest.mark.exhaustive
    def test_the_prompt_names_the_module_the_version_and_the_helpers(self, task_for):
        case = case_named("rust", "helpers-stay-and-no-test-of-the-repository-runs")
        prompt = build_prompt(task_for("rust", case), "standard").user
        for fact in ("module `crate::berths`", "runs on Rust 1.", "`pub fn dinghy() -> Boat` in `crate::testing`"):
            assert fact in prompt

    @pytest.mark.exhaustive
    def test_own_tests_are_judged_wherever_they_stand(self, project):
        records = crawl(project.folder / "all.jsonl", repos_of("rust") / "marina", "--no-filters")
        options = ("--xrepotest-tasks=all.jsonl", "--xrepotest-cache=off", "--xrepotest-mutation")
        project.run("--xrepotest-model=own-tests", *options, bare=True)
        names = {record["task_id"]: record["function_name"] for record in records}
        rows = {names[row["task_id"]]: row for row in project.rows()}
        expected = {
            "fee": ["src/testing.rs", "tests/prices.rs"],
            "nights": ["office/src/lib.rs"],
            "flag": ["every_wind"],
            "depth": ["src/water.rs"],
            "fits": ["a_ferry", "the_longest_fits"],
            # Its other test fails natively.
            "is_free": ["src/water.rs"],
        }
        for name, words in expected.items():
            assert rows[name]["outcomes"] == ["passed"], name
            assert all(word in rows[name]["test"][0] for word in words), name
            assert rows[name]["coverage_stats"][0]["line_coverage"] == 100, name
            assert rows[name]["mutation_scores"][0]["killed_count"] > 0, name
        assert "berth_one" not in rows["is_free"]["test"][0]
        assert rows["fathoms"]["outcomes"] == ["no_own_test"]

    @pytest.mark.exhaustive
    def test_tests_go_without_a_development_dependency_that_cannot_be_had(self, tmp_path, capsys):
        package = '[package]\nname = "{}"\nversion = "1.0.0"\nedition = "2021"\n'.format
        needs = 'itoa = "1"\nbroken.path = "tests/broken"\nlost = { package = "itoa", version = "999" }\n'
        files = {
            "Cargo.toml": package("till") + f"[dev-dependencies]\n{needs}",
            "src/lib.rs": "pub fn price(euros: i64) -> i64 {\n    100 * euros\n}\n"
            "#[cfg(test)]\nmod tests {\n    use broken::Thing;\n    fn thing() -> Thing { lost::thing() }\n}\n",
            "tests/broken/Cargo.toml": package("broken"),
            "tests/broken/src/lib.rs": "pub struct Thing(Unknown);\n",
        }
        repository = write_files(tmp_path / f"till{secrets.token_hex(4)}", files)
        crawl(tmp_path / "tasks.jsonl", repository, "--no-filters")
        answer = '#[test]\nfn prices() { assert_eq!(itoa::Buffer::new().format(price(2)), "200"); }'
        try:
            with Judge(sandbox="docker") as judge:
                verdict = judge.judge(load_tasks(tmp_path / "tasks.jsonl")[0], answer)
        finally:
            Images(connect(), print).prune(lambda tag: repository.name in tag)
        assert verdict.outcome is Outcome.PASSED, verdict.log
        said = capsys.readouterr().err
        assert [name for name in ("itoa", "broken", "lost") if f"dependency {name} " in said] == ["broken", "lost"]
