"""What is particular to Go. The verdicts that every language must get right are in test_contract.py."""

from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_xrepotest import HarnessError, build_prompt, load_tasks
from pytest_xrepotest.languages.go import answers, coverage, language, mutation
from pytest_xrepotest.languages.go.assertions import may_assert
from pytest_xrepotest.languages.go.command import COMPILE_FLAG
from pytest_xrepotest.languages.go.reports import outcome_of, panics_in, tally_of
from pytest_xrepotest.languages.kit.reports import Report
from pytest_xrepotest.mutation.mutants import mutants_of
from pytest_xrepotest.protocols import Completed, Driven, Focal, Tally
from pytest_xrepotest.records import Fate, Outcome
from tests.support.cases import case_named, write_jsonl
from tests.support.rebuilding import disagreements, environments, mutants_of_task
from tests.support.reports import ENDED, jsonl, report_of

GO = language()
seeded = settings(derandomize=True, database=None, deadline=None)
results = st.lists(st.sampled_from(["passed", "failed", "skipped"]), max_size=8)


def focal_of(function):
    source = f"package p\n\n{function}\n".encode()
    return Focal("p.go", source, GO.functions(source)[0])


def mutated(function, operator):
    mutants = mutants_of(GO, focal_of(function))
    return [mutant.focal.function.text for mutant in mutants if mutant.edit.operator == operator]


def events(text):
    """The probe's records, from `KEY NUMBER` for each."""
    return [{key: int(number)} for key, number in map(str.split, text.splitlines())]


def whole_run(ends):
    return [{"tests": len(ends)}, *({end: number} for number, end in enumerate(ends))]


def test_functions_know_their_receiver_and_package():
    source = b"package p\nfunc inAssembly(n int)\nfunc (s *Set[T]) Has(v T) bool { return true }\nfunc Map[T any]() {}"
    assert [(each.name, each.signature, each.metadata["class_name"]) for each in GO.functions(source)] == [
        ("Has", "func (s *Set[T]) Has(v T) bool", "Set"),
        ("Map", "func Map[T any]()", ""),
    ]
    assert GO.function_at(source, source.index(b"func Map")).metadata["package"] == "p"


def test_prompt_names_the_package_rather_than_the_folder(task_for):
    prompt = build_prompt(task_for("go", case_named("go", "endless-loop"))).user
    assert "`package shipping`" in prompt
    assert "`TestBand`" in prompt


@pytest.mark.parametrize(
    ("code", "found"),
    [("x := box.Volume()", True), ("run(Volume)", True), ("f := Volume", False), ('print("Volume") // Volume', False)],
)
def test_static_invocation_is_a_name_below_a_call(code, found):
    assert GO.calls_by_name(f"package p\nfunc f() {{\n{code}\n}}", "Volume") is found


@pytest.mark.parametrize(
    ("line", "opens"),
    [
        ("package shipping", True),
        ("import (", True),
        ("func TestBand(t *testing.T) {", True),
        ("var limit = 3", True),
        ("type fake struct {", True),
        ("type assertions are checked too", False),
        ("package names matter here", False),
        ("import the package first", False),
    ],
)
def test_prose_does_not_open_code(line, opens):
    assert GO.opens_code(line) is opens


def test_join_drops_only_the_imports_of_a_replaced_version():
    first = 'package p\nimport ("fmt"; "os"; "testing")\nfunc TestA(t *testing.T) { fmt.Println() }'
    second = 'package p\nimport "testing"\n// Better.\nfunc TestA(t *testing.T) {}'
    assert GO.join([first, second]) == (
        'package p\n\nimport (\n\t"os"\n\t"testing"\n)\n\n// Better.\nfunc TestA(t *testing.T) {}'
    )


@pytest.mark.parametrize("draft", ["package p\nfunc TestA(t *testing.T) {", "package q\nfunc TestA(t *testing.T) {}"])
def test_join_drops_a_redone_draft_that_cannot_be_merged(draft):
    final = "package p\nfunc TestA(t *testing.T) {}"
    assert GO.join([draft, final]) == final


def test_join_keeps_namesake_methods_and_a_blocks_own_mistake():
    joined = GO.join(["package p\nfunc (a A) Run() {}\nfunc twice() {}\nfunc twice() {}", "func (b B) Run() {}"])
    assert [each.name for each in GO.functions(joined.encode())] == ["Run", "twice", "twice", "Run"]


@seeded
@given(st.lists(st.sampled_from(["package p\n", "package p_test\n", "func TestMain(", "m *testing.M) {", "}\n", "é"])))
def test_splitting_into_files_loses_nothing(pieces):
    code = "".join(pieces)
    assert b"".join(answers.split_files(code)) == code.encode()


@seeded
@given(results)
def test_report_round_trip(ends):
    expected = Tally(ends.count("passed"), ends.count("failed"), ends.count("skipped"))
    assert tally_of(report_of(*whole_run(ends))) == expected


@seeded
@given(results, st.data())
def test_cut_report_is_incomplete(ends, data):
    whole = jsonl(*whole_run(ends)).strip()
    assert tally_of(Report.parse(ENDED, whole[: data.draw(st.integers(0, len(whole) - 1))])) is None


@pytest.mark.parametrize(
    ("content", "tally"),
    [
        ("tests 3\npassed 0\npanicked 1\n", Tally(1, 1, 1)),
        ("tests 1\nfailed 0\npassed 0\n", Tally(0, 1, 0)),
        ("tests 2\nreturned 0\n", Tally(0, 0, 2)),
        ("tests 1\npassed 1\n", None),
        ("tests 2\ntests 1\npassed 0\n", None),
        (f"tests {10**30}", None),
    ],
    ids=["panic", "run-twice", "never-run", "unknown-test", "two-totals", "huge-number"],
)
def test_unusual_reports(content, tally):
    assert tally_of(report_of(*events(content))) == tally


@seeded
@given(st.lists(st.binary(max_size=9) | st.sampled_from([jsonl({"passed": 0}), jsonl({"returned": 0})])))
def test_garbage_is_no_pass_no_survivor_and_no_coverage(pieces):
    garbage = b"".join(pieces)
    report = Report.parse(ENDED, garbage)
    assert tally_of(report) is None
    assert outcome_of(Driven(ENDED, garbage), 1) is not Fate.SURVIVED
    assert coverage.read_instrumented(focal_of("func f() {}").function, garbage) is None


#: A run's events, its CPU seconds under a limit of 2, its status, and its fate.
RUNS = [
    ("tests 1\npassed 0\n", 0, 0, Fate.SURVIVED),
    ("tests 1\nskipped 0\n", 0, 0, Fate.SURVIVED),
    ("tests 2\nfailed 0\n", 0, 1, Fate.ASSERTION),
    ("tests 1\npanicked 0\n", 0, 2, Fate.CRASH),
    ("tests 1\n", 0, 0, Fate.CRASH),
    ("tests 1\n", 1, 137, Fate.CRASH),
    ("tests 1\n", 2, 137, Fate.TIMEOUT),
    ("tests 1\nexhausted 200001\n", 0, 1, Fate.TIMEOUT),
]


@pytest.mark.parametrize(("text", "seconds", "status", "fate"), RUNS)
def test_outcome_of_a_mutants_run(text, seconds, status, fate):
    assert outcome_of(Driven(Completed(status, "", 1), jsonl(*events(text)), cpu_seconds=seconds), 2) is fate


def test_failure_after_a_new_kind_of_panic_is_a_crash():
    unsealed = jsonl({"mark": 7, "panic": "index"}, {"mark": 8, "panic": "guessed"})
    driven = Driven(Completed(1, "", 1), jsonl(*whole_run(["failed"])), unsealed=unsealed)
    assert panics_in(driven, 7) == {"index"}
    assert (outcome_of(driven, 2, {"index"}), outcome_of(driven, 2)) == (Fate.CRASH, Fate.ASSERTION)


def test_unsealed_lines_decide_no_result():
    assert outcome_of(Driven(ENDED, unsealed=jsonl(*whole_run(["failed"]))), 2) is Fate.CRASH


@pytest.mark.parametrize(
    ("code", "may"),
    [
        ('func TestF(t *testing.T) { t.Run("a", func(t *testing.T) { t.Log(F()) }) } // t.Error', False),
        ("func TestF(t *testing.T) { t.Fatalf(F()) }", True),
        ("func TestF(t *testing.T) { if F() { panic(1) } }", True),
        ("func TestF(t *testing.T) { Check(t, F()) }", True),
        ("func TestF(t *testing.T) { s := Suite{T: t}; s.Check() }", True),
        ("func TestF(t *testing.T) { helper(F()) }", True),
        ("func helper() { F() }\nfunc TestF(t *testing.T) { helper() }", False),
        ('import "example.org/is"\nfunc TestF(t *testing.T) { is.True(F()) }', True),
        ("func ExampleF() { F()\n// Output: 1\n}", True),
    ],
)
def test_only_a_test_that_cannot_fail_makes_no_assertion(code, may):
    assert may_assert(f"package p\n{code}\n", "example.org/p", {"helper"}) is may


def test_renaming_leaves_fields_keys_and_outer_names_alone():
    focal = focal_of("func f(a, key int) T { g(outer); outer := a; b := x.b; return T{key: b + key + outer} }")
    renamed = [
        [focal.source[edit.start : edit.end].decode() for edit in rewrite]
        for rewrite in GO.rewrites(focal, Random(1))
        if rewrite[0].replacement.isalpha()
    ]
    assert renamed == [["a", "a"], ["b", "b"]]


positions = st.tuples(st.integers(1, 10**6), st.integers(1, 0xFFFF))


@seeded
@given(st.lists(st.tuples(positions, positions)))
def test_block_table_round_trip(blocks):
    rows = (
        f"\t\t{start[0]}, {end[0]}, {end[1] << 16 | start[1]:#x}, // [{number}]\n"
        for number, (start, end) in enumerate(blocks)
    )
    in_a_string = "`\n1, 2, 0x3, // [99]\n`"
    output = f"{in_a_string}\nvar {coverage.COUNTERS} = struct {{\n{''.join(rows)}}}"
    assert coverage.parse_blocks(output) == dict(enumerate(blocks))


@pytest.mark.parametrize(
    ("function", "operator", "expected"),
    [
        ("func f() { n++ }", "arithmetic", ["func f() { n-- }"]),
        ('func f() { g(s + "x") }', "arithmetic", []),
        ("func f() { g(a < b) }", "boundary", ["func f() { g(a <= b) }"]),
        ("func f() { g(a == b) }", "comparison", ["func f() { g(a != b) }"]),
        ("func f() { g(a && b) }", "logic", ["func f() { g(a || b) }"]),
        ("func f() { if ok {} }", "negation", ["func f() { if !(ok) {} }"]),
        ("func f() { g(0644, make([]T, n, 8)) }", "constant", ["func f() { g(0645, make([]T, n, 8)) }"]),
        ("func f(n int) int { return n }", "return_value", ["func f(n int) int { return 0 }"]),
        ("func f() any { g(); return io.EOF }", "return_value", ["func f() any { g(); return nil; return io.EOF }"]),
        ("func f() { for ; ; i++ { g() } }", "remove_statement", ["func f() { for ; ; i++ { if false { g() } } }"]),
        ("func f() { switch { case a: break } }", "remove_statement", []),
        ("func f() { for range a {} }", "remove_branch", ["func f() { for range a { break;} }"]),
        ("func f() int { switch { default: return 1 } }", "remove_branch", []),
        ("func f() (a, b T) { g() }", "replace_body", ["func f() (a, b T) { return *new(T), *new(T); g() }"]),
    ],
)
def test_operators(function, operator, expected):
    assert mutated(function, operator) == expected


def test_copies_of_a_body_keep_its_results_and_get_their_own_labels():
    focal = focal_of("func f() (err error) { n, err := g(); again: use(n); goto again }")
    function = mutation.with_switch(focal, mutants_of(GO, focal)[:1], "probe")
    assert not GO.parse(function.encode()).has_error
    assert "n, err :=" not in function
    assert (function.count("probeCopy0again"), function.count("probeCopy1again")) == (2, 2)


def test_image_warms_the_cache_with_the_runners_flag():
    assert f"warm-cache {COMPILE_FLAG} " in (GO.recipe / "Dockerfile").read_text()


@pytest.mark.docker
@pytest.mark.xdist_group("go")
class TestInDocker:
    FUNCTION = "func Double(n int) int { return 2 * n }"
    ANSWER = 'package p\nimport "testing"\nfunc TestDouble(t *testing.T) { Double(1) }'

    @pytest.mark.parametrize(
        ("files", "message"),
        [
            ({"go.mod": None}, "no Go module"),
            ({"other.go": 'package p\nimport _ "example.org/missing"'}, "does not build, even without the test"),
            ({"p.go": f"//go:build plan9\n\npackage p\n{FUNCTION}"}, "build constraints"),
        ],
    )
    def test_broken_repository_is_not_the_answers_fault(self, judges, tmp_path, files, message):
        files = {"go.mod": "module p", "p.go": f"package p\n{self.FUNCTION}", **files}
        (tmp_path / "repo").mkdir()
        for name in filter(files.get, files):
            (tmp_path / "repo" / name).write_text(files[name])
        record = {
            "task_id": 0,
            "language": "go",
            "function_name": "Double",
            "file_path": "repo/p.go",
            "focal_code": self.FUNCTION,
            "file_content": files["p.go"],
            "function_component": {"name": "Double", "signature": "", "start_line": 2, "end_line": 2},
        }
        task = load_tasks(write_jsonl(tmp_path / "tasks.jsonl", [record]), repos=tmp_path)[0]
        with pytest.raises(HarnessError, match=message):
            judges().judge(task, self.ANSWER)

    def test_kills_have_their_cause(self, judges, task_for):
        case = case_named("go", "mutants-that-never-end")
        task = task_for("go", case)
        verdict = judges(mutation=True).judge(task, case["reply"])
        fates = {each.id: each.fate for each in verdict.mutation.mutants}
        by_edit = {mutant.edit.replacement: fates[mutant.id] for mutant in mutants_of_task(task)}
        assert by_edit["if false { have += 10 }"] is Fate.TIMEOUT
        assert by_edit["if false { done.Done() }"] is Fate.CRASH
        assert by_edit["11"] is Fate.ASSERTION

    def test_mutant_that_does_not_build_is_a_compile_error_even_in_a_new_sandbox(self, judges, task_for):
        case = case_named("go", "mutants-with-labels-and-named-results")
        task = task_for("go", case)
        verdict = judges(mutation=True).judge(task, case["reply"])
        viable = {each.id for each in verdict.mutation.mutants}
        unviable = [mutant for mutant in mutants_of_task(task) if mutant.id not in viable]
        assert verdict.outcome is Outcome.PASSED
        assert unviable
        with environments() as pool:
            assert disagreements(pool, task, verdict, unviable[:2]) == []
