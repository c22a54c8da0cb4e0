"""Scores a passing test against its task's mutants."""

import json
import random
import secrets
from collections.abc import Sequence
from dataclasses import replace

from pytest_xrepotest.mutation.mutants import diff
from pytest_xrepotest.protocols import Cache, Edit, Evidence, Focal, Mutant, Runner
from pytest_xrepotest.records import Fate, MutantResult, MutationResult
from pytest_xrepotest.store.digests import digest


def viable_mutants(runner: Runner, focal: Focal, mutants: Sequence[Mutant], cache: Cache, scope: str) -> list[Mutant]:
    """`scope` names the toolchain and the repository's content."""
    key = digest(scope, focal.path, focal.function.node.start_byte, [mutant.id for mutant in mutants])
    if (kept := cache.get("mutants", key)) is None:
        kept = json.dumps(sorted(runner.viable(focal, mutants)) if mutants else [])
        cache.put("mutants", key, kept)
    ids = set(json.loads(kept))
    return [mutant for mutant in mutants if mutant.id in ids]


def score(
    runner: Runner, focal: Focal, code: str, mutants: Sequence[Mutant], clean: Evidence, timeout: float
) -> MutationResult:
    reached = [mutant for mutant in mutants if _may_be_reached(focal, mutant, clean)]
    outcomes, note = _run_among_controls(runner, focal, code, reached, clean, timeout) if reached else ({}, "")
    results = (_result(focal, mutant, outcomes.get(mutant.id, Fate.UNREACHED)) for mutant in mutants)
    return MutationResult(mutants=tuple(results), note=note)


def _may_be_reached(focal: Focal, mutant: Mutant, clean: Evidence) -> bool:
    if not clean.invoked:
        return False
    lines = clean.lines or {}
    last = mutant.line + focal.source.count(b"\n", mutant.edit.start, mutant.edit.end)
    # Where the edit starts on a line that coverage does not know, only a run can tell.
    return lines.get(mutant.line, True) or any(lines.get(line) for line in range(mutant.line, last + 1))


def _run_among_controls(
    runner: Runner, focal: Focal, code: str, mutants: Sequence[Mutant], clean: Evidence, timeout: float
) -> tuple[dict[str, Fate], str]:
    """A control changes nothing, so a test that fails on one is reacting to something other than behaviour."""
    start = focal.function.node.start_byte
    control = Mutant("control", Edit("control", start, start, ""), focal.function.start_line, focal)
    order = list(mutants)
    order.insert(random.SystemRandom().randrange(len(order) + 1), control)
    order.append(control)
    # Under random names, a test cannot tell a control from a mutant by the switch.
    renamed = {secrets.token_hex(5): mutant for mutant in order}
    outcomes = runner.run_mutants(
        focal, code, [replace(mutant, id=name) for name, mutant in renamed.items()], clean, timeout
    )
    if any(outcomes[name].is_kill for name, mutant in renamed.items() if mutant is control):
        note = "the test also fails with no mutant switched on, so it earns no kills"
        return {mutant.id: Fate.SURVIVED for mutant in mutants}, note
    return {mutant.id: outcomes[name] for name, mutant in renamed.items()}, ""


def _result(focal: Focal, mutant: Mutant, fate: Fate) -> MutantResult:
    change = "" if fate.is_kill else diff(focal, mutant)
    return MutantResult(id=mutant.id, operator=mutant.edit.operator, line=mutant.line, fate=fate, diff=change)
