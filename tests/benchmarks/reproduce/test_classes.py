"""Classes, outcomes and rates, checked against SWT-bench's definitions on worked examples."""

import json

import pytest

from pytest_xrepotest.benchmarks.reproduce import lines, metrics, swt_bench
from pytest_xrepotest.benchmarks.reproduce.classes import Comparison, classes_of, only_unbuilt, shortfall
from pytest_xrepotest.benchmarks.reproduce.runs import Runs
from pytest_xrepotest.protocols import SuiteRun
from pytest_xrepotest.records import Task, Verdict

OTHER = ("error", "skipped", "absent")
TABLE = {
    "passed": ("PASS_TO_PASS", "PASS_TO_FAIL", "PASS_TO_FAIL"),
    "failed": ("FAIL_TO_PASS", "FAIL_TO_FAIL", "UNMATCHED"),
    "other": ("FAIL_TO_PASS", "FAIL_TO_FAIL", "UNMATCHED"),
}


def run_of(states, **more):
    tests = {name: "failed" if state == "error" else state for name, state in states.items() if state != "absent"}
    return SuiteRun(tests, 0, "", errors={name for name, state in states.items() if state == "error"}, **more)


def runs_of(**tests):
    """Each test is given as its states before and after the fix, with a space between."""
    return Runs(*(run_of({name: states.split()[side] for name, states in tests.items()}) for side in (0, 1)))


def compared(answer, base):
    return Comparison(classes_of(runs_of(**answer)), classes_of(runs_of(**base)))


@pytest.mark.parametrize("before", ["passed", "failed", *OTHER])
@pytest.mark.parametrize("after", ["passed", "failed", *OTHER])
def test_each_cell_of_the_table(before, after):
    expected = TABLE.get(before, TABLE["other"])[{"passed": 0, "failed": 1}.get(after, 2)]
    found = [name for name, tests in classes_of(runs_of(it=f"{before} {after}")).items() if tests]
    assert found == ([] if before == after == "absent" else [expected])


FINDS, KEPT, RED, PINS = "failed passed", "passed passed", "failed failed", "passed failed"


@pytest.mark.parametrize(
    ("answer", "base", "outcome"),
    [
        ({"a": FINDS}, {}, "passed"),
        ({"a": "absent passed", "old": "absent passed"}, {"old": KEPT}, "passed"),
        ({"old": FINDS}, {"old": KEPT}, "passed"),
        ({"a": FINDS, "b": KEPT, "c": "error error", "d": "skipped skipped"}, {}, "passed"),
        ({"a": FINDS, "red": RED, "pins": PINS}, {"red": RED, "pins": PINS}, "passed"),
        ({"a": FINDS}, {"deleted": KEPT}, "passed"),
        ({"old": FINDS}, {"old": FINDS}, "missed"),
        ({"a": KEPT, "old": FINDS}, {"old": FINDS}, "missed"),
        ({"a": FINDS}, {"deleted": FINDS}, "wrong"),
        ({"a": FINDS, "b": RED}, {}, "wrong"),
        ({"a": FINDS, "old": RED}, {"old": KEPT}, "wrong"),
        ({"a": "error error"}, {}, "wrong"),
        ({"a": RED, "after the panic": "passed absent"}, {}, "wrong"),
        ({"a": FINDS, "b": PINS}, {}, "enshrined"),
        ({"a": RED, "b": PINS}, {}, "enshrined"),
        ({"a": "passed absent"}, {}, "enshrined"),
        ({"a": "failed absent"}, {}, "crashed"),
        ({"a": "skipped skipped", "old": KEPT}, {"old": KEPT}, "no_tests"),
    ],
)
def test_success_needs_a_new_test_that_turns_green_and_none_that_ends_red(answer, base, outcome):
    comparison = compared(answer, base)
    assert ("passed" if comparison.is_success else shortfall(runs_of(**answer), comparison)[0]) == outcome


@pytest.mark.parametrize(("left", "applicable"), [(1, False), (2, True)])
def test_an_answer_is_applicable_if_it_leaves_a_tenth_of_the_tests(left, applicable):
    tests = [dict.fromkeys(map(str, range(count)), KEPT) for count in (left, 20)]
    assert compared(*tests).is_applicable is applicable


def test_one_real_failure_keeps_an_answer_from_being_only_unbuilt():
    unbuilt = run_of({"imports": "failed", "asserts": "failed"}, compiled=False, unloaded={"imports"})
    assert (only_unbuilt(unbuilt, ["absent", "imports"]), only_unbuilt(unbuilt, ["absent", "asserts"])) == (True, False)
    assert not only_unbuilt(run_of({}), ["after a crash"])


def test_a_line_is_gained_if_it_runs_more_often_than_without_the_answer():
    reference = [{"a:1": 2, "a:2": 0}, {"a:1": 2, "a:2": 1}]
    base = [{"a:1": 1, "a:2": 0}, {"a:1": 1, "a:2": 0, "a:3": 4}]
    answer = [{"a:1": 1, "a:2": 1, "unlisted:9": 1}, {"a:1": 3, "a:2": 0, "a:3": 4}]
    assert lines.shares(answer, reference, base) == {
        "coverage_pred": 4 / 5,
        "coverage_gold": 3 / 5,
        "coverage_base": 3 / 5,
        "coverage_delta_pred": 2 / 5,
        "coverage_delta_gold": 3 / 5,
    }
    assert lines.shares([None, answer[1]], reference, base)["coverage_pred"] == 2 / 3
    assert set(lines.shares(answer, [{}, {}], [{}, {}]).values()) == {None}


def judged(outcome, share=None, fix_lines=4, **details):
    ran = {"applicable": True, "coverage_pred": share, "coverage_delta_pred": share and share / 2} if details else {}
    return Verdict(outcome=outcome, details={"fix_lines": fix_lines, **ran, **details})


def test_the_rates_count_a_missing_answer_as_a_miss_and_leave_out_what_was_not_measured():
    verdicts = [
        judged("passed", 1.0, finding=["a"], new_pass_to_pass=1),
        judged("passed", None, 0, finding=["a"], only_unbuilt=True),
        judged("wrong", 0.5, finding=["a"], new_fail_to_fail=1),
        judged("wrong", None, new_fail_to_fail=1),
        judged("enshrined", 0.5, new_pass_to_pass=2),
        judged("reads_source", 1.0, finding=[]),
        judged("not_applied"),
        judged("no_code"),
    ]
    assert metrics.rates([[each] for each in verdicts]) == pytest.approx(
        {
            "passed_rate": 25,
            "unbuilt_rate": 12.5,
            "enshrined_rate": 12.5,
            "applicable_rate": 75,
            "fail_to_any_rate": 50,
            "fail_to_pass_rate": 37.5,
            "pass_to_pass_rate": 25,
            "fix_coverage": 200 / 6,
            "coverage_delta": 100 / 6,
            "coverage_delta_at_pass": 50,
            "coverage_delta_at_fail": 10,
        }
    )


@pytest.mark.parametrize(("outcome", "exists"), [("no_code", False), ("not_applied", True)])
def test_a_report_without_runs_has_no_figures(outcome, exists):
    task = Task(task_id="a__b-1", function_name="f", file_path="b/", focal_code="f", language="python")
    assert json.loads(swt_bench.report(task, judged(outcome))) == {
        "a__b-1": {
            "patch_is_None": not exists,
            "patch_exists": exists,
            "patch_successfully_applied": False,
            "resolved": False,
            **dict.fromkeys(swt_bench.COVERAGE_KEYS),
        }
    }
