"""Says why a verdict falls short."""

import re

from pytest_xrepotest.records import MutantResult, MutationResult, Outcome, Verdict, printable
from pytest_xrepotest.settings import Gates

_SHOWN_CHARACTERS = 12_000
_LOG_CHARACTERS = 4000
_INCIDENTAL = re.compile(r"(?<=in )\d+(\.\d+)? ?(s|ms|seconds)\b|\(\d+\.\d+s\)|(?<=took )[\d.]+ seconds|0x[0-9a-f]{9,}")


def shortfall(verdict: Verdict, gates: Gates, written: str) -> str | None:
    """The first line gives the cause; the test, its log and the surviving mutants follow."""
    found = causes(verdict, gates)
    if not found:
        return None
    sections = {
        f"generated {written}": printable(verdict.test),
        "log": "" if verdict.tests_passed else verdict.log,
        "surviving mutants": printable(_survivors(verdict.mutation))
        if verdict.outcome is not Outcome.NOT_INVOKED
        else "",
    }
    shown = (
        f"--- {title} ---\n{ends_of(text.strip(), _SHOWN_CHARACTERS)}"
        for title, text in sections.items()
        if text.strip()
    )
    return "\n\n".join(["; ".join(found), *shown])


def causes(verdict: Verdict, gates: Gates) -> list[str]:
    if verdict.outcome is not Outcome.PASSED:
        return [f"{verdict.outcome}: {verdict.reason}"]
    found = []
    if verdict.line_coverage < gates.min_coverage:
        missed = ", ".join(map(str, verdict.coverage.missed)) if verdict.coverage else "not measured"
        found.append(f"line coverage {verdict.line_coverage:.1f} is under {gates.min_coverage:g} (missed: {missed})")
    if verdict.branch_coverage < gates.min_branch_coverage:
        is_measured = verdict.coverage and verdict.coverage.branch_percent is not None
        reached = f"{verdict.branch_coverage:.1f}" if is_measured else "was not measured, so it"
        found.append(f"branch coverage {reached} is under {gates.min_branch_coverage:g}")
    if verdict.mutation_score < gates.min_mutation and not verdict.lacks_mutants:
        found.append(f"mutation score {verdict.mutation_score:.1f} is under {gates.min_mutation:g}")
    if verdict.gain and lacks_gain(verdict, gates):
        found.append(f"gain {verdict.gain.percent:.1f} is under {gates.min_gain:g}")
    return found


def lacks_gain(verdict: Verdict, gates: Gates) -> bool:
    """Where the repository's own tests miss nothing, no test can add to them."""
    return verdict.gain is not None and verdict.gain.percent is not None and verdict.gain.percent < gates.min_gain


def _survivors(result: MutationResult | None) -> str:
    if result is None:
        return ""
    survivors = (mutant for mutant in result.mutants if not mutant.fate.is_kill)
    shown = (f"{_named(each)}, {each.fate.value}\n{each.diff}" for each in survivors)
    return "\n\n".join(filter(None, [result.note, *shown]))


def _named(mutant: MutantResult) -> str:
    name = f"{mutant.id} {mutant.operator}"
    return f"{name}, line {mutant.line}" if mutant.line else name


def steady_log(verdict: Verdict) -> str:
    """The log without times and addresses, which would make the same failure a new prompt and a new call."""
    return ends_of(_INCIDENTAL.sub("...", verdict.log).strip(), _LOG_CHARACTERS)


def ends_of(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most // 2]}\n[... cut here ...]\n{text[-most // 2 :]}"
