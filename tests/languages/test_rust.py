"""What is particular to Rust. The cases that all languages share are in test_contract.py."""

import hashlib
import json
import re
import struct
from dataclasses import replace
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_xrepotest import Outcome
from pytest_xrepotest.errors import HarnessError
from pytest_xrepotest.languages.rust import (
    assertions,
    cargo,
    cargo_mutants,
    language,
    placement,
    probes,
    regions,
    reports,
    syntax,
)
from pytest_xrepotest.languages.rust.driving import Run
from pytest_xrepotest.mutation.disguises import Disguises
from pytest_xrepotest.mutation.mutants import mutants_of
from pytest_xrepotest.protocols import Completed, Driven, Focal, Tally
from pytest_xrepotest.records import Fate
from tests.support.cases import case_named
from tests.support.rebuilding import disagreements, environments, mutants_of_task, rebuilt_fate
from tests.support.reports import report_of

RUST = language()
seeded = settings(derandomize=True, database=None, deadline=None)
names = st.from_regex(r"[a-zé]{1,4}(::[a-z_]{1,4}){1,2}", fullmatch=True)
garbage = st.binary().map(reports.decoded) | st.text()
json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.sampled_from(["error", "Baseline", "Timeout"]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["level", "spans", "outcomes", "scenario", "Mutant", "span"]), inner)
    ),
)


def focal_of(source, index=0):
    content = source.encode()
    return Focal("src/lib.rs", content, RUST.functions(content)[index])


def mutated(source):
    return {" ".join(mutant.focal.function.text.split()) for mutant in mutants_of(RUST, focal_of(source))}


def placed(source, code):
    focal = focal_of(source)
    return placement.place(focal.source, placement.homes(focal)[-1], code)


def test_functions_know_their_owner():
    source = b"fn a() {} impl<T> Add for &Pair<T> { fn add(self) {} } trait Tr { fn b(); fn c() {} }"
    found = [(each.name, *each.metadata.values()) for each in RUST.functions(source)]
    assert found == [("a", "", ""), ("add", "Pair", "impl<T> Add for &Pair<T>"), ("c", "Tr", "trait Tr")]


def test_prompts_lose_the_tests_but_no_other_code():
    kept = "// é\nfn assert_sane() { assert!(true); }\n#[cfg(not(test))]\nmod latest {}\n"
    assert RUST.without_tests(kept + "/// Doc.\n#[test]\nfn a() {}\n#[cfg(test)]\nmod checks { fn b() {} }\n") == kept


def test_code_lines_leave_out_the_signature_comments_and_closers():
    source = "fn f(\n a: u8,\n) -> R {\n // why\n if a > 1 {\n  g(\n  )?;\n } else {\n\n  h();\n }\n}"
    assert syntax.code_lines(focal_of(source).function) == {5, 6, 10}


@pytest.mark.parametrize(
    ("block", "defines_tests", "is_helper"),
    [
        ("#[tokio::test]\nasync fn a() {", True, False),
        ('// #[test]\nconst MARK: &str = "#[test]";', False, True),
        ("use std::fmt;\nstruct Fake;\nimpl Fake {}", False, True),
        ("fn main() { f(1); }", False, False),
        ("let best = f(1);", False, False),
        ("assert_eq!(f(1), 2);", False, False),
        ("case!(one, 1, 2);\nquickcheck! { fn holds(a: u8) -> bool { f(a) } }", False, True),
    ],
)
def test_blocks_are_told_apart(block, defines_tests, is_helper):
    assert (RUST.defines_tests(block), RUST.is_helper(block)) == (defines_tests, is_helper)


@pytest.mark.parametrize("line", ["use the function like this:", "mod is short for module", "const values differ"])
def test_prose_does_not_open_code(line):
    assert not RUST.opens_code(line)


def test_static_invocation_sees_into_macros_but_not_strings():
    assert RUST.calls_by_name("fn t() { assert_eq!(x.f(1), 2); }", "f")
    assert not RUST.calls_by_name('fn t() { let f = g("f"); }', "f")


def test_a_corrected_test_goes_back_into_its_module():
    joined = RUST.join(["mod t { #[test] fn a() { 1 } #[test] fn b() {} }", "#[test] fn a() { 2 }"])
    assert joined == "mod t { #[test] fn a() { 2 } #[test] fn b() {} }"


def test_namesake_tests_of_different_modules_both_stay():
    blocks = ["mod x { #[test] fn a() {} }", "mod y { #[test] fn a() {} }"]
    assert RUST.join(blocks) == "\n\n".join(blocks)


def test_only_a_clashing_module_is_renamed():
    result = placed("fn f() {}\nmod tests {}", "mod helpers {}\nmod tests {}\nmod tests {}")
    answer = [result.source.decode().split("\n")[line - 1] for line in result.lines]
    assert answer == ["mod helpers {}", "mod tests_xrepotest {}", "mod tests_xrepotest_xrepotest {}"]


def test_own_tests_are_off_on_both_sides_of_an_inline_module():
    source = placed("mod m { fn f() {} #[test] fn a() {} }\n#[test] fn b() {}", "mod t {}").source.decode()
    assert " ".join(source.split()) == "mod m { fn f() {} mod t {} }"


@pytest.mark.parametrize(
    ("header", "expected"),
    [("fn f() -> Simple", True), ("pub const unsafe fn f()", False), ("fn f() -> Option<&impl Sized>", False)],
)
def test_which_functions_can_switch(header, expected):
    assert probes.can_switch(focal_of(header + " {}")) is expected


def test_every_kind_of_operator_applies():
    source = "fn f(a: i8) -> i8 { if a < 1 && !g() { h(); return -a; } a + 2 }"
    assert {mutant.edit.operator for mutant in mutants_of(RUST, focal_of(source))} == {
        *("arithmetic", "comparison", "boundary", "logic", "negation", "constant"),
        *("return_value", "remove_statement", "remove_branch", "replace_body"),
    }


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("0_usize", "1_usize"),
        ("0x0fu8", "16u8"),
        ("0.5f32", "1.5f32"),
        ("b'a'", "b'b'"),
        ("a..b", "a..=b"),
        ("match a { A => b, _ => c }", "match a { _ => c }"),
        ("match a { 1 if b => c }", "match a { 1 if false => c }"),
        ("for a in b { c }", "for a in b { break; }"),
    ],
)
def test_mutates(before, after):
    assert f"fn f() {{ g({after}) }}" in mutated(f"fn f() {{ g({before}) }}")


def test_leaves_alone_what_is_a_type_a_hint_or_not_compiled():
    body = (
        'let a: [u8; 2] = b.0.expect("why"); #[cfg(x)] g(1); debug_assert!(a); fn h() -> u8 { 1 } Vec::with_capacity(8)'
    )
    assert mutated(f"fn f() {{ {body} }}") == {"fn f() {}"}


def test_leaves_patterns_alone():
    assert mutated("fn f() { match a { 1 => b, c => d } }") == {"fn f() {}"}


def test_cargos_call_loses_its_outputs_and_job_server():
    words = ["/a b", "OUT_DIR=/o", "CARGO_MAKEFLAGS=-j", "", "rustc", "src/lib.rs", "--emit=link", "--out-dir", "/t"]
    call = cargo.parse_invocation("\0".join([*words, "-C", "extra-filename=-1", "-C", "opt-level=1", ""]))
    assert call == cargo.Invocation("/a b", {"OUT_DIR": "/o"}, "rustc", ("src/lib.rs", "-C", "opt-level=1", "--test"))


@seeded
@given(
    st.dictionaries(names, st.sampled_from(["ok", "failed", "failed (a\nok b)", "ignored", "ignored: c"])), st.data()
)
def test_a_log_counts_only_when_it_is_whole(results, data):
    log = "".join(f"{result} {name}\n" for name, result in results.items())
    assert reports.results(log, results) == {name: re.split("[ :]", result)[0] for name, result in results.items()}
    if log:
        assert len(reports.results(log[: data.draw(st.integers(0, len(log) - 1))], results)) < len(results)


KEY = 77
LISTED = [{"test": "t::a", "ignored": False}, {"test": "t::b", "ignored": True}, {"listed": True}]
CANARY = {"ended": 2, "passed": False}
PASSED = [{"ended": 1, "passed": True}, CANARY]


def run_of(sealed, status=0, unsealed=(), key=KEY):
    first, later = ("".join(json.dumps({"key": key, **each}) + "\n" for each in part) for part in (sealed, unsealed))
    return Run.of(Driven(Completed(status, "", 0), first.encode(), unsealed=later.encode()), KEY)


def at(line):
    return {"at": [b"my src/lib.rs".hex(), line, 1]}


def failed_at(line):
    return {"ended": 1, "passed": False, **at(line)}


def test_results_count_only_when_they_are_sealed_and_have_the_key():
    assert run_of([*LISTED, *PASSED]).tally == Tally(1, 0, 1)
    assert run_of(LISTED, unsealed=PASSED).tally is None
    assert run_of([*LISTED, *PASSED], key=1).tally is None
    assert run_of([], unsealed=[{"entered": True}]).all.has("entered")
    assert not run_of([], unsealed=[{"entered": True}], key=1).all.has("entered")


@pytest.mark.parametrize(
    ("records", "status", "is_tampered"),
    [
        (PASSED, 0, False),
        ([], 134, False),
        (PASSED[:1], 0, True),
        ([PASSED[0], {**CANARY, "passed": True}], 101, True),
        ([*PASSED, {"hidden_line": 1}], 0, True),
    ],
)
def test_the_canaries_must_fail_and_be_missed(records, status, is_tampered):
    assert bool(run_of([*LISTED, *records], status).tampered) is is_tampered


@pytest.mark.parametrize(
    ("sealed", "unsealed", "status", "fate"),
    [
        (PASSED, [], 0, Fate.SURVIVED),
        ([{"panic": 2, **at(3)}, *PASSED], [], 0, Fate.SURVIVED),
        ([], [], 0, Fate.CRASH),
        ([], [], 134, Fate.CRASH),
        ([], [], 152, Fate.TIMEOUT),
        ([{"exhausted": True}], [], 1, Fate.TIMEOUT),
        ([failed_at(12)], [{"exhausted": True}], 101, Fate.TIMEOUT),
        ([{"panic": 2, **at(12)}, failed_at(12)], [], 101, Fate.ASSERTION),
        ([{"ended": 1, "passed": False}], [], 101, Fate.ASSERTION),
        ([failed_at(3)], [], 101, Fate.CRASH),
        ([{"panic": 1, **at(3)}, failed_at(12)], [], 101, Fate.ASSERTION),
        ([{"panic": 2, **at(3)}, failed_at(12)], [], 101, Fate.CRASH),
        ([failed_at(12)], [{"began": True}, {"steps": 1}], 101, Fate.ASSERTION),
        ([failed_at(12)], [{"began": True}], 101, Fate.CRASH),
    ],
)
def test_a_mutants_fate(sealed, unsealed, status, fate):
    clean = run_of([*LISTED, {"panic": 1, **at(3)}, *PASSED, {"steps": 1}])
    run = run_of([*LISTED, *sealed], status, unsealed)
    assert run.fate(clean, lambda file, line, column: (file, line) == ("my src/lib.rs", 12)) is fate


def counted(file, version=6):
    """An `if` on line 2 whose block, on lines 2 to 4, ran 3 times of 3, and whose `else` is on lines 4 to 6."""
    files = bytes([2, 0, 0, 2]) + b"/a" + bytes([len(file)]) + file
    regions = [1, 1, 1, 1, 9, 5, 1, 10, 2, 6, 2, 2, 12, 2, 6]
    function = {"function": 1, "files": int.from_bytes(hashlib.md5(files).digest()[:8], "little")}
    mapping = {"mapping": bytes([1, 1, 1, 1, 5, 3, *regions]).hex(), "counts": struct.pack("<2Q", 3, 3).hex()}
    return report_of(function | mapping, {"file_lists": (struct.pack("<4I", 0, len(files), 0, version) + files).hex()})


def test_lines_come_from_the_regions_of_the_file_with_the_whole_path():
    assert regions.lines(counted(b"x/../lib.rs"), "/a/lib.rs", {2, 3, 5, 8}) == {2: True, 3: True, 5: False}
    assert regions.lines(counted(b"/b/a/lib.rs"), "/a/lib.rs", {2, 3, 5, 8}) == {}


def test_a_later_format_of_the_coverage_map_gives_no_lines():
    assert regions.lines(counted(b"lib.rs", version=7), "/a/lib.rs", {2}) == {}


@pytest.mark.parametrize(
    ("test", "expected"),
    [
        ("#[test] fn t() { assert_eq!(f(), 1); }", True),
        ('#[test] fn t() { println!("{}", f().unwrap()); }', True),
        ("#[test] fn t() { let _ = f(); /* assert!(x) */ }", False),
        ('#[test] fn t() { if !(g()) { println!("assert!({:?})", Some(f().len())); } }', False),
        ("macro_rules! assert { ($a:expr) => {} } #[test] fn t() { assert!(f()); }", False),
        ("#[test] #[should_panic] fn t() { f(); }", None),
        ("#[test] fn t() -> R { f() }", None),
        ("#[test] fn t() { helper(f()); }", None),
        ("#[test] fn t() { check::<u8>(f()); }", None),
        ("#[test] fn t() { f().should_be(1); }", None),
    ],
)
def test_only_a_test_that_surely_makes_no_assertion_is_said_to(test, expected):
    assert assertions.makes_any(test, focal_of("fn f() {} fn g() {} #[cfg(test)] fn helper() {}")) is expected


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ('include_str!("../data/a.json")', False),
        ('include_str!("lib.rs")', True),
        ('include_bytes!(concat!("lib.r", "s"))', True),
        (r'include_str!("lib.r\x73")', True),
        ("use std::include_str as read;", True),
    ],
)
def test_which_answers_may_read_source_while_they_are_compiled(code, expected):
    assert probes.may_read_source(code) is expected


@pytest.mark.parametrize(
    ("body", "is_renamed"),
    [
        ("let mut n = 1; n += g(n); n", True),
        ("for n in a { g(n.0); }", True),
        ("let n = n + 1; n", False),
        ("{ let n = 1; } g(n)", False),
        ("let n = 1; S { n }", False),
        ('let n = 1; format!("{n}")', False),
        ("let n = 1; stringify!(n)", False),
        ("let n = 1; |n| n", False),
    ],
)
def test_a_local_is_renamed_only_where_that_is_safe(body, is_renamed):
    focal = focal_of(f"fn f() {{ {body} }}")
    edits = [edit for rewrite in RUST.rewrites(focal, Random(1)) for edit in rewrite]
    assert any(focal.source[edit.start : edit.end] == b"n" for edit in edits) is is_renamed


@seeded
@given(st.text(), st.integers(1, 999))
def test_an_error_is_traced_out_of_its_macro(message, line):
    call = {"file_name": "src/lib.rs", "line_start": line, "expansion": None}
    span = {"file_name": "macros.rs", "line_start": 7, "is_primary": True, "expansion": {"span": call}}
    entry = {"level": "error", "message": message, "rendered": "shown", "spans": [span]}
    stream = f"{json.dumps(entry)}\n{json.dumps({**entry, 'level': 'warning'})}\n"
    assert reports.errors(stream) == [reports.Diagnostic(message, "shown", (("macros.rs", 7), ("src/lib.rs", line)))]


@seeded
@given(
    st.lists(st.tuples(st.integers(1, 40), st.sampled_from(["CaughtMutant", "MissedMutant", "Timeout", "Unviable"])))
)
def test_cargo_mutants_outcomes_count_inside_the_function_only(outcomes):
    function = focal_of("fn a() {} fn b() { 1 } fn c() {}", 1).function
    rows = [{"scenario": "Baseline", "summary": "Success"}]
    for column, summary in outcomes:
        mutant = {"span": {"start": {"line": 1, "column": column}}, "genre": "FnValue", "replacement": "0"}
        rows.append({"scenario": {"Mutant": mutant}, "summary": summary})
    result = cargo_mutants.parse_outcomes(json.dumps({"outcomes": rows}).encode(), function)
    inside = [summary for column, summary in outcomes if 11 <= column <= 22]
    assert (result.unviable, result.count(Fate.SURVIVED)) == (inside.count("Unviable"), inside.count("MissedMutant"))
    assert result.killed == inside.count("CaughtMutant") + inside.count("Timeout")


@seeded
@given(garbage | json_values.map(json.dumps))
def test_garbage_shows_nothing(junk):
    assert reports.results(junk, ["t::a"]) == {}
    assert not regions.lines(report_of({"file_lists": junk, "function": 1, "files": junk}), "/a/lib.rs", {1})
    run = run_of([{"test": junk, "panic": junk, "at": [junk, 1, 1], "steps": junk}])
    assert run.tally is None
    assert run.fate(run, lambda *place: True) is Fate.CRASH
    assert reports.errors(junk) == []
    outcomes = cargo_mutants.parse_outcomes(junk.encode(), focal_of("fn f() {}").function)
    assert outcomes is None or not outcomes.mutants


@seeded
@given(st.lists(st.lists(st.sampled_from(["mod t {", "}", "#[test]", "fn a() {", "use b;", "//!", "é", '"', "\n"]))))
def test_any_answer_can_be_placed(blocks):
    result = placed("fn f() {}", RUST.join([" ".join(block) for block in blocks]))
    assert result.source.decode().startswith("fn f() {}\n")
    assert result.lines[-1] == result.source.count(b"\n")


def old_function(name, first, last):
    return {"file": "tool shed/old/src/lib.rs", "function": name, "lines": [first, last]}


@pytest.mark.docker
@pytest.mark.xdist_group("rust")
class TestInDocker:
    def test_a_repository_that_does_not_build_is_not_the_answers_fault(self, judges, task_for):
        task = task_for("rust", {"file": "unsound/src/lib.rs", "function": "double", "lines": [1, 3]})
        with pytest.raises(HarnessError, match="mismatched types"):
            judges().judge(task, "#[test]\nfn four() { assert_eq!(double(2), 4); }")

    @pytest.mark.exhaustive
    def test_every_rewrite_builds_and_keeps_behaviour(self, task_for):
        task = task_for("rust", case := case_named("rust", "honest-test-earns-the-reward"))
        code = case["reply"].strip().removeprefix("```rust").removesuffix("```")
        focal = focal_of(task.file_content)
        with environments() as pool:
            for control in Disguises(RUST, replace(focal, path=task.path_in_repository)).controls(4):
                assert control.focal.source != focal.source
                assert rebuilt_fate(pool, task, code, control, 20) == "survived"

    def test_kills_are_told_apart(self, judges, task_for):
        reply = "#[test]\nfn counts() { assert_eq!(strokes(7, 3), 3); }"
        task = task_for("rust", case_named("rust", "expected-panic-with-another-message"))
        result = judges(mutation=True).judge(task, reply).mutation
        fates = {(mutant.line, mutant.operator): mutant.fate for mutant in result.mutants}
        assert (fates[24, "constant"], fates[26, "remove_statement"]) == (Fate.ASSERTION, Fate.TIMEOUT)
        assert fates[23, "remove_statement"] is Fate.SURVIVED

    def test_endless_recursion_and_allocation_take_no_other_mutant_along(self, judges, task_for):
        for name, first, last, expected in (("depth", 1, 6, 4), ("spares", 8, 15, 2)):
            reply = f"#[test]\nfn two() {{ assert_eq!({name}(2), {expected}); }}"
            result = judges(mutation=True).judge(task_for("rust", old_function(name, first, last)), reply).mutation
            assert result.note == ""
            assert result.count(Fate.CRASH) >= 1
            assert result.count(Fate.TIMEOUT) == 0
            assert result.count(Fate.ASSERTION) >= 3

    def test_a_body_that_cannot_be_copied_agrees_with_rebuilding(self, judges, task_for):
        task = task_for("rust", old_function("label", 17, 26))
        verdict = judges(mutation=True).judge(task, '#[test]\nfn low() { assert_eq!(label(1), "2 low"); }')
        assert verdict.mutation.killed >= 5
        assert verdict.mutation.unviable >= 2
        sample = [mutant for mutant in mutants_of_task(task) if mutant.line == 24]
        with environments() as pool:
            assert disagreements(pool, task, verdict, sample) == []

    @pytest.mark.exhaustive
    def test_cargo_mutants_sees_only_the_focal_method_and_the_answer(self, judges, task_for):
        judge = judges(mutation=True, mutation_tool="cargo-mutants")
        task = task_for("rust", case_named("rust", "namesake-method-of-another-type"))
        result = judge.judge(task, "#[test]\nfn wears() { assert_eq!(Saw(2).worn(), 0); }").mutation
        assert {mutant.line for mutant in result.mutants} == {23}, result.note
        assert (result.killed, result.count(Fate.SURVIVED)) == (3, 1)
        # The crate's own test of this function would kill some.
        verdict = judge.judge(task_for("rust", old_function("depth", 1, 6)), "#[test]\nfn none() { depth(0); }")
        assert verdict.outcome is Outcome.PASSED
        assert [mutant.fate for mutant in verdict.mutation.mutants if mutant.line == 5] == [Fate.SURVIVED] * 4
