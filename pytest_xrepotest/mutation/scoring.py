"""Scores a passing test against its task's mutants. `docs/mutation.md` gives the reasons for the numbers here."""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from random import SystemRandom

from pytest_xrepotest.mutation.disguises import Disguises, control
from pytest_xrepotest.mutation.mutants import diff, mutants_of
from pytest_xrepotest.protocols import Evidence, Focal, Language, Mutant, Runner
from pytest_xrepotest.records import Fate, MutantResult, MutationResult

_CONTROLS, _DECOYS = 6, 4
_CONTROLS_IN_REPEAT = 3
#: Fewer kills than this, or kills of under half of the mutants that ran, may be luck. They must happen twice.
_CONVINCING_KILLS = 4
#: A task's answers come one after another, so few functions need to be kept.
_FUNCTIONS_KEPT = 8
_BRITTLE = "the test depends on the function's text, and fails on a version that behaves the same, so it earns no kills"
_UNSTEADY = "the test also fails with no mutant switched on, so it earns no kills"
_CHANCE = SystemRandom()


def versions_of(language: Language, focal: Focal) -> tuple[Sequence[Mutant], Disguises]:
    return _versions_at(language, focal.path, focal.source, focal.function.node.start_byte, focal.test_file)


@lru_cache(_FUNCTIONS_KEPT)
def _versions_at(
    language: Language, path: str, source: bytes, start: int, test_file: str | None
) -> tuple[Sequence[Mutant], Disguises]:
    function = next(each for each in language.functions(source) if each.node.start_byte == start)
    focal = Focal(path, source, function, test_file=test_file)
    return mutants_of(language, focal), Disguises(language, focal)


class _ControlKilled(Exception):
    def __init__(self, killed: Mutant) -> None:
        self.control = killed


@dataclass(frozen=True)
class Scoring:
    """One test, which has just passed its clean run."""

    runner: Runner
    focal: Focal
    code: str
    clean: Evidence
    timeout: float

    def score(self, mutants: Sequence[Mutant], disguises: Disguises) -> MutationResult:
        reached = [disguises.of(mutant) for mutant in mutants if self._may_be_reached(mutant)]
        try:
            return self._result(mutants, self._fates(reached, disguises) if reached else {})
        except _ControlKilled as error:
            killed = error.control
        if killed.focal.source != self.focal.source and not self.runner.viable(self.focal, [killed]):
            # Our rewrite is at fault, and not the test.
            disguises.drop()
            return self.score(mutants, disguises)
        brittle = self._is_brittle(killed)
        result = self._result(mutants, {mutant.id: Fate.SURVIVED for mutant in reached})
        return result.model_copy(update={"note": _BRITTLE if brittle else _UNSTEADY, "brittle": brittle})

    def score_trusted(self, mutants: Sequence[Mutant]) -> MutationResult:
        """For tests that were written with no score in mind. Each mutant runs once, as it is."""
        reached = list(filter(self._may_be_reached, mutants))
        try:
            unchanged = control(self.focal, self.focal)
            return self._result(mutants, self._among_controls(reached, [unchanged]) if reached else {})
        except _ControlKilled:
            return self._result(mutants, {}).model_copy(update={"note": _UNSTEADY})

    def _may_be_reached(self, mutant: Mutant) -> bool:
        if not self.clean.invoked:
            return False
        lines = self.clean.lines or {}
        last = mutant.line + self.focal.source.count(b"\n", mutant.edit.start, mutant.edit.end)
        # Where the edit starts on a line that coverage does not know, only a run can tell.
        return lines.get(mutant.line, True) or any(lines.get(line) for line in range(mutant.line, last + 1))

    def _fates(self, mutants: Sequence[Mutant], disguises: Disguises) -> dict[str, Fate]:
        controls = disguises.controls(_CONTROLS)
        fates = self._among_controls(mutants, _with_decoys(controls[:_DECOYS], mutants) + controls[_DECOYS:])
        kills = [mutant for mutant in mutants if fates[mutant.id].is_kill]
        if kills and len(kills) < max(_CONVINCING_KILLS, len(mutants) / 2):
            again = self._among_controls(kills, _with_decoys(controls[-_CONTROLS_IN_REPEAT:], kills))
            fates |= {name: fate for name, fate in again.items() if not fate.is_kill}
        return fates

    def _among_controls(self, mutants: Sequence[Mutant], controls: Sequence[Mutant]) -> dict[str, Fate]:
        """One control runs last, so that a test which spoils the runs after its own earns nothing by that."""
        last, *others = _CHANCE.sample(controls, len(controls))
        order = [*_CHANCE.sample([*mutants, *others], len(mutants) + len(others)), last]
        fates = self._run(order)
        for mutant, fate in zip(order, fates, strict=True):
            if mutant.is_control and fate and fate.is_kill:
                raise _ControlKilled(mutant)
        return {mutant.id: fate for mutant, fate in zip(order, fates, strict=True) if fate and not mutant.is_control}

    def _is_brittle(self, killed: Mutant) -> bool:
        """Whether that control fails every time and the function as written never does, which chance hardly gives."""
        unchanged, suspect = (replace(each, is_control=False) for each in (control(self.focal, self.focal), killed))
        kills = [bool(fate and fate.is_kill) for fate in self._run([unchanged, suspect] * 3)]
        return kills == [False, True] * 3

    def _run(self, order: Sequence[Mutant]) -> list[Fate | None]:
        # Under random names, a test cannot tell a control from a mutant by the switch.
        renamed = [replace(mutant, id=secrets.token_hex(5)) for mutant in order]
        fates = self.runner.run_mutants(self.focal, self.code, renamed, self.clean, self.timeout)
        return [fates.get(mutant.id) for mutant in renamed]

    def _result(self, mutants: Sequence[Mutant], fates: Mapping[str, Fate]) -> MutationResult:
        results = []
        for mutant in mutants:
            fate, operator = fates.get(mutant.id, Fate.UNREACHED), mutant.edit.operator
            change = "" if fate.is_kill else diff(self.focal, mutant)
            results.append(MutantResult(id=mutant.id, operator=operator, line=mutant.line, fate=fate, diff=change))
        return MutationResult(mutants=tuple(results))


def _with_decoys(controls: Sequence[Mutant], mutants: Sequence[Mutant]) -> list[Mutant]:
    shown = _CHANCE.sample(mutants, min(len(mutants), len(controls)))
    return [replace(each, decoy=shown[index % len(shown)].focal.source) for index, each in enumerate(controls)]
