"""TestSuiteBench's definitions of a valid test and of a kill."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from pytest_xrepotest.benchmarks.suite.runner import Run


@dataclass(frozen=True)
class Validity:
    #: The tests that any usable trial lists.
    tests: frozenset[str]
    #: The tests that passed in every usable trial.
    valid: frozenset[str]
    #: The tests that passed in only some.
    flaky: frozenset[str]
    #: The tests that some usable trial did not skip.
    ran: frozenset[str]

    @property
    def percent(self) -> float:
        return 100 * len(self.valid) / len(self.tests) if self.tests else 0.0


def status_in(statuses: Mapping[str, str], test: str) -> str | None:
    """Frameworks list a subtest, `parent (values)`, only where it fails."""
    parent, marked, _ = test.rpartition(" (")
    return statuses.get(test) or (statuses.get(parent) if marked and test.endswith(")") else None)


def is_usable(trial: Run) -> bool:
    return not trial.errors and bool(trial.statuses)


def validity_of(trials: Sequence[Run]) -> Validity:
    usable = [trial.statuses for trial in trials if is_usable(trial)]
    passes = {test: [status_in(each, test) == "passed" for each in usable] for test in set().union(*usable)}
    valid = frozenset(test for test, passed in passes.items() if all(passed))
    flaky = frozenset(test for test, passed in passes.items() if any(passed)) - valid
    ran = frozenset(test for each in usable for test, status in each.items() if status != "skipped")
    return Validity(frozenset(passes), valid, flaky, ran)


def killers(run: Run, validity: Validity) -> frozenset[str]:
    """A run without a report kills nothing. In one with a report, a skipped or missing test does.

    But a suite that fails no test and passes others in their place has only written the tool's output into its report.
    """
    found = frozenset(test for test in validity.valid if not run.errors and status_in(run.statuses, test) != "passed")
    passes_others = any(status == "passed" and test not in validity.ran for test, status in run.statuses.items())
    # Flaky tests may be those whose names differ in each run.
    return frozenset() if passes_others and not validity.flaky and not fails_any(run, found) else found


def fails_any(run: Run, tests: Collection[str]) -> bool:
    return any(status_in(run.statuses, test) not in ("passed", "skipped", None) for test in tests)


def function_of(test: str) -> str:
    """A test's name without its parameters or its xdist group."""
    return re.split(r"\[| \(|@", test, maxsplit=1)[0]


def unskipped(tests: Collection[str], skipped: Collection[str]) -> list[str]:
    functions = set(map(function_of, skipped))
    return [test for test in tests if function_of(test) not in functions]
