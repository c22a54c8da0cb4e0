"""One verdict for a repository's own tests, of which each file is judged as a reply would be."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import TypeVar

from pydantic import TypeAdapter, ValidationError

from pytest_xrepotest.errors import UsageError
from pytest_xrepotest.records import Coverage, Fate, Flag, MutantResult, MutationResult, Outcome, Verdict

NONE_REACHES = Verdict(outcome=Outcome.NO_OWN_TEST, reason="no passing test of the repository reaches the function")
_HEADING = re.compile(r"(?:\A|\n\n)==> (.+) <==\n")
_FILES = TypeAdapter(dict[str, str])
_Measured = TypeVar("_Measured", int, tuple[int, int])


def files_in(text: str) -> dict[str, str]:
    try:
        return _FILES.validate_json(text)
    except ValidationError as error:
        raise UsageError("an answer of the form `files` must be a JSON object of paths and code") from error


def answer_behind(test: str) -> str:
    """The text of the answer that a united verdict's `test` came from."""
    _, *parts = _HEADING.split(test)
    return json.dumps(dict(zip(parts[::2], parts[1::2], strict=True)))


def united(verdicts: Mapping[str, Verdict]) -> Verdict:
    """The tests pass if every file does. The files' covered lines and kills are added together."""
    every = list(verdicts.values())
    file = min(verdicts, key=lambda each: (verdicts[each].tests_passed, verdicts[each].outcome is not Outcome.PASSED))
    deciding = verdicts[file]
    reruns = [each.flaky for each in every if each.flaky is not None]
    mutations = [each.mutation for each in every if each.mutation]
    return deciding.model_copy(
        update={
            "reason": deciding.reason if deciding.tests_passed else f"{file}: {deciding.reason}",
            "test": "\n\n".join(f"==> {path} <==\n{each.test}" for path, each in verdicts.items()),
            "invoked": any(each.invoked for each in every),
            "statically_invoked": any(each.statically_invoked for each in every),
            "coverage": _coverage([each.coverage for each in every if each.coverage]),
            "mutation": _mutation(mutations) if deciding.tests_passed and mutations else None,
            "flags": _flags(every) if deciding.tests_passed else (),
            "flaky": any(reruns) if deciding.tests_passed and reruns else None,
        }
    )


def kills_of(verdict: Verdict) -> set[str]:
    return {each.id for each in verdict.mutation.mutants if each.fate.is_kill} if verdict.mutation else set()


def _flags(verdicts: Sequence[Verdict]) -> tuple[Flag, ...]:
    """One sound file is enough."""
    return tuple(flag for flag in Flag if all(flag in each.flags for each in verdicts))


def _coverage(reports: Sequence[Coverage]) -> Coverage | None:
    if not reports:
        return None
    covered, missed = _split([(each.covered, each.missed) for each in reports])
    if any(each.covered_branches is None for each in reports):
        return Coverage(covered=covered, missed=missed)
    taken, untaken = _split([(each.covered_branches or (), each.missed_branches or ()) for each in reports])
    return Coverage(covered=covered, missed=missed, covered_branches=taken, missed_branches=untaken)


def _split(
    reports: Sequence[tuple[Sequence[_Measured], Sequence[_Measured]]],
) -> tuple[tuple[_Measured, ...], tuple[_Measured, ...]]:
    """Return what any report covered, and what every report missed."""
    covered = {each for ran, _ in reports for each in ran}
    return tuple(sorted(covered)), tuple(sorted({each for _, missed in reports for each in missed} - covered))


def _mutation(results: Sequence[MutationResult]) -> MutationResult:
    best: dict[str, MutantResult] = {}
    for mutant in (each for result in results for each in result.mutants):
        contenders = (best.get(mutant.id, mutant), mutant)
        best[mutant.id] = max(contenders, key=lambda each: (each.fate.is_kill, each.fate is Fate.SURVIVED))
    note = results[0].note if all(each.note for each in results) else ""
    brittle = all(each.brittle for each in results)
    return MutationResult(mutants=tuple(best.values()), unviable=results[0].unviable, note=note, brittle=brittle)
