"""Each test's status in each run: short in a verdict, and spelled out in TestSuiteBench's files."""

import csv
import io
import json
from collections.abc import Mapping, Sequence
from typing import Any

from pytest_xrepotest.benchmarks.suite.runner import Run
from pytest_xrepotest.benchmarks.suite.scoring import status_in
from pytest_xrepotest.records import Outcome, Verdict, inert_cell, printable
from pytest_xrepotest.store.jsonl import Record

_MARKS = {"passed": ".", "failure": "F", "error": "E", "system_error": "S", "skipped": "K", "not_run": "N", None: "-"}
_STATUSES = {mark: status for status, mark in _MARKS.items() if status}
_TOOL = "ground_truth"


def matrix_of(trials: Sequence[Run], mutants: Mapping[str, Run]) -> Record:
    """List the tests' names once, and give each run a string with one character for each test."""
    names = sorted({name for run in (*trials, *mutants.values()) for name in run.statuses})

    def column(run: Run) -> Record:
        return {"marks": "".join(_MARKS[run.statuses.get(name)] for name in names), "errors": run.errors}

    runs = {"trials": list(map(column, trials)), "mutants": {name: column(run) for name, run in mutants.items()}}
    # Going through JSON gives the same types that a verdict has when it comes from the cache or a worker.
    return dict(json.loads(json.dumps({"names": names, **runs})))


def suite_files(task_id: str, verdict: Verdict) -> dict[str, bytes]:
    trials, mutants = _runs(verdict)
    binaries = {**({_TOOL: trials[0]} if trials else {}), **mutants}
    evaluation = {
        "binary_results": [_binary(name, run) for name, run in binaries.items()],
        "ground_truth_trials": [_binary(_TOOL, run) for run in trials],
        "n_assertions": None,
        **_error(None if trials else (_code_of(verdict, "no_test_suite"), verdict.reason)),
    }
    return {f"{task_id}.test_eval.json": _json(evaluation), f"{task_id}.failure_matrix.csv": _csv(binaries)}


def tool_files(task_id: str, verdict: Verdict) -> dict[str, bytes]:
    trials, _ = _runs(verdict)
    run = trials[0] if trials else Run()
    has_branches = verdict.details.get("has_branches")
    split = [name.split("/", 1) if has_branches else ["reference", name] for name in run.statuses]
    tests = [_test(name, branch, status) for (branch, name), status in zip(split, run.statuses.values(), strict=True)]
    evaluation = {
        "test_results": tests,
        **_error(None if verdict.compiled else (_code_of(verdict, "no_submission"), verdict.reason)),
        "log": [],
        "solution_branch": None,
        "test_branches": sorted({branch for branch, _ in split}),
        "test_branch_errors": {branch or "reference": [_error(error)] for branch, error in run.errors.items()},
        "executable_hash": verdict.details.get("executable_hash"),
        "warnings": [],
    }
    return {f"{task_id}.eval.json": _json(evaluation)}


def _code_of(verdict: Verdict, absent: str) -> str:
    codes = {Outcome.NO_CODE: absent, Outcome.BAD_ARCHIVE: "unpack_failed", Outcome.HARNESS_ERROR: "harness_failed"}
    return codes.get(verdict.outcome, "compile_failed")


def _runs(verdict: Verdict) -> tuple[list[Run], dict[str, Run]]:
    matrix = verdict.details.get("matrix") or matrix_of([], {})

    def run(column: Record) -> Run:
        marks = zip(matrix["names"], column["marks"], strict=True)
        return Run(statuses={name: _STATUSES[mark] for name, mark in marks if mark != "-"}, errors=column["errors"])

    return list(map(run, matrix["trials"])), {name: run(column) for name, column in matrix["mutants"].items()}


def _binary(name: str, run: Run) -> Record:
    return {
        "binary_id": name,
        "role": _TOOL if name == _TOOL else "candidate",
        "test_results": [_test(test, "generated", status) for test, status in run.statuses.items()],
        **_error(run.error),
        "log": [],
        "warnings": [],
    }


def _test(name: str, branch: str, status: str) -> Record:
    return {"name": name, "branch": branch, "status": status, "extra": {}}


def _error(error: tuple[str, str] | None) -> Record:
    return dict(zip(("error_code", "error_details"), error or (None, None), strict=True))


def _csv(binaries: Mapping[str, Run]) -> bytes:
    def cell(text: str) -> str:
        return inert_cell(printable(text))

    rows = [["test_function", *map(cell, binaries)]]
    for test in sorted({name for run in binaries.values() for name in run.statuses}):
        rows.append([cell(test), *(_MARKS[status_in(run.statuses, test)] for run in binaries.values())])
    if errors := [[cell(name), run.error[0]] for name, run in binaries.items() if run.error]:
        rows += [[], ["binary_id", "error_code"], *errors]
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode()


def _json(content: Any) -> bytes:
    return json.dumps(content).encode() + b"\n"
