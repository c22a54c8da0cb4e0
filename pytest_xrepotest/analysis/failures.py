"""Sorts failures into the five classes of XRepoTest's paper, by the signs that each language lists."""

import re
from collections import Counter
from collections.abc import Callable

from pytest_xrepotest.analysis.leaderboard import COUNTS, counts
from pytest_xrepotest.analysis.result_sets import Leaderboard
from pytest_xrepotest.analysis.tables import Cell, Table
from pytest_xrepotest.benchmarks.replies import is_refusal
from pytest_xrepotest.protocols import Failure, Language
from pytest_xrepotest.records import Outcome, Verdict

_BY_OUTCOME = {
    Outcome.NO_CODE: Failure.NO_CODE,
    Outcome.NO_TESTS: Failure.DESIGN,
    Outcome.NOT_INVOKED: Failure.DESIGN,
    Outcome.TAMPERED: Failure.DESIGN,
    Outcome.TIMEOUT: Failure.LOGIC,
}
_WITHOUT_A_SIGN = {
    Outcome.COMPILE_ERROR: Failure.SYNTAX,
    Outcome.FAILED: Failure.LOGIC,
    Outcome.CRASHED: Failure.DESIGN,
}
_HALLUCINATIONS = (Failure.PHANTOM_LIBRARY, Failure.SIGNATURE_MISMATCH, Failure.NONEXISTENT_API)


def classify(verdict: Verdict, language: Language) -> Failure | None:
    """None for a test that passed, or that was not judged."""
    if is_refusal(verdict):
        return Failure.REFUSAL
    if verdict.outcome not in _WITHOUT_A_SIGN:
        return _BY_OUTCOME.get(verdict.outcome)
    found = (failure for failure, sign in language.failure_signs if re.search(sign, verdict.log, re.MULTILINE))
    return next(found, _WITHOUT_A_SIGN[verdict.outcome])


def failures(board: Leaderboard, language_for: Callable[[str], Language]) -> Table:
    others = [each for each in Failure if each not in _HALLUCINATIONS]
    rows: list[list[Cell]] = []
    for entrant, result_set in board.by_entrant:
        language = language_for(result_set.language)
        counted = Counter(
            filter(None, (classify(each, language) for task in result_set.tasks for each in task.verdicts))
        )
        invented = [counted[each] for each in _HALLUCINATIONS]
        figures = [counted.total(), *(counted[each] for each in others), sum(invented), *invented]
        rows.append([entrant, result_set.language, *counts(result_set.tasks), *figures])
    classes = [*(each.value for each in others), "API Hallucination", *(each.value for each in _HALLUCINATIONS)]
    note = "Counts of answers. The last three columns split API Hallucination."
    return Table(f"{board.title}: failures", ["model", "language", *COUNTS, "failures", *classes], rows, note)
