"""The report reader and the mutant loops that all languages share."""

import json
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_xrepotest.languages.kit.mutants import run_on_disk, run_trials
from pytest_xrepotest.languages.kit.reports import Report
from pytest_xrepotest.protocols import Completed, Driven, Edit, Fate, Focal, Mutant, Tally
from tests.support.reports import ENDED, jsonl, report_of

seeded = settings(derandomize=True, database=None, deadline=None)
tallies = st.tuples(*[st.integers(0, 10**6)] * 3)
own_lines = st.integers(10, 20)
any_json = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
)
FUNCTION = SimpleNamespace(start_line=10, end_line=20)
FOCAL = Focal("f", b"original", FUNCTION)


def mutants(*sources):
    return [
        Mutant(each, Edit("constant", 0, 0, ""), 10, Focal("f", each.encode(), FUNCTION), each == "original")
        for each in sources
    ]


@seeded
@given(
    tallies,
    st.booleans(),
    st.dictionaries(own_lines, st.booleans()),
    st.dictionaries(st.tuples(own_lines, st.integers(-9, 20)), st.booleans()),
)
def test_a_report_becomes_evidence_about_the_function_alone(tally, entered, lines, branches):
    evidence = report_of(
        {"entered": entered},
        *({"ran": line} for line, ran in lines.items() if ran),
        {"tally": tally},
        {"executable": [9, *lines, 21], "ran": [9, 21]},
        {"branches": [*branches, (9, 10)], "taken": [jump for jump, taken in branches.items() if taken]},
    ).evidence(FUNCTION)
    assert (evidence.compiled, evidence.invoked, evidence.tally) == (True, entered, Tally(*tally))
    assert (evidence.lines, evidence.branches) == (lines, branches)


def test_a_syntax_error_counts_only_if_nothing_ran():
    assert not report_of({"syntax_error": True}).evidence(FUNCTION).compiled
    assert report_of({"entered": True}, {"syntax_error": True}).evidence(FUNCTION).compiled


@seeded
@given(st.none() | st.binary() | st.sampled_from([b'{"tally":' + b"[" * 200_000, b'{"ran": %s}' % (b"9" * 5000)]))
def test_garbage_shows_nothing(content):
    report = Report.parse(ENDED, content)
    evidence = report.evidence(FUNCTION)
    assert (evidence.tally, evidence.invoked, evidence.lines, evidence.branches) == (None, False, None, None)
    assert report.outcome() is Fate.CRASH


@seeded
@given(any_json)
def test_values_of_the_wrong_type_give_no_tally_no_foreign_line_and_no_survivor(value):
    keys = ("executable", "ran", "branches", "taken", "outcome")
    report = report_of({"tally": [1, 0, [value]], **dict.fromkeys(keys, value)})
    evidence = report.evidence(FUNCTION)
    assert evidence.tally is None
    assert set(evidence.lines or ()) <= set(range(10, 21))
    assert report.outcome() is Fate.CRASH


@seeded
@given(tallies, st.data())
def test_a_tally_that_was_cut_short_does_not_count(tally, data):
    content = json.dumps({"tally": tally}).encode()
    assert Report.parse(ENDED, content[: data.draw(st.integers(0, len(content) - 1))]).tally is None


@pytest.mark.parametrize(
    "written", [[[1, 0]], [[1, 0, -1]], [[True, 0, 0]], [[0, 1, 0], [1, 0, 0]], [[], [1, 0, 0]], [1, 0, 0]]
)
def test_only_one_tally_of_three_counts_is_a_tally(written):
    assert report_of(*({"tally": each} for each in written)).tally is None


@pytest.mark.parametrize(
    ("record", "run", "expected"),
    [
        ({"outcome": "assertion"}, Completed(137, "", 1, timed_out=True), Fate.ASSERTION),
        ({"outcome": "unreached"}, ENDED, Fate.CRASH),
        ({"tally": [1, 0, 0]}, ENDED, Fate.SURVIVED),
        ({"tally": [1, 1, 0]}, ENDED, Fate.CRASH),
        ({"tally": [1, 0, 0]}, Completed(1, "", 1), Fate.CRASH),
        ({"tally": [1, 0, 0]}, Completed(137, "", 1, timed_out=True), Fate.TIMEOUT),
    ],
)
def test_the_outcome_of_a_single_run(record, run, expected):
    assert Report.parse(run, jsonl(record)).outcome() is expected


@pytest.mark.parametrize(("timed_out", "blamed"), [(False, Fate.CRASH), (True, Fate.TIMEOUT)])
def test_a_mutant_that_ends_the_driver_is_blamed_and_the_later_ones_still_run(timed_out, blamed):
    def start(waiting):
        ids = [each.id for each in waiting]
        finished = ids[: ids.index("fatal")] if "fatal" in ids else ids
        begun = [jsonl({"outcome": name}) for name in finished] + [b""] * ("fatal" in ids)
        return Driven(Completed(137, "", 1, timed_out), trials=begun)

    outcomes = run_trials(mutants("survived", "fatal", "assertion"), start)
    assert outcomes == {"survived": Fate.SURVIVED, "fatal": blamed, "assertion": Fate.ASSERTION}


def test_a_mutant_is_not_blamed_for_the_time_that_those_before_it_took():
    def start(waiting):
        return Driven(Completed(137, "", 1, True), trials=[jsonl({"outcome": "survived"}), b""][: len(waiting)])

    assert run_trials(mutants("a", "b", "c"), start) == dict.fromkeys("abc", Fate.SURVIVED)


def test_mutants_on_disk_stop_at_a_failed_control_and_leave_the_original_file():
    written = []
    sandbox = SimpleNamespace(paths=SimpleNamespace(repo="/r"), write=lambda files: written.append(files["/r/f"]))

    def start():
        return report_of({"outcome": "survived" if written[-1] == b"a" else "assertion"})

    outcomes = run_on_disk(sandbox, FOCAL, mutants("a", "b", "original", "c"), start)
    assert (outcomes["a"], outcomes["b"], outcomes["original"]) == (Fate.SURVIVED, Fate.ASSERTION, Fate.ASSERTION)
    assert written == [b"a", b"b", b"original", b"original"]
