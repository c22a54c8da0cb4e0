"""Mutants and control mutants, all rewritten in the same way, so that only behaviour tells them apart."""

import re
from collections.abc import Sequence
from dataclasses import replace
from random import SystemRandom

from pytest_xrepotest.mutation.mutants import edited
from pytest_xrepotest.protocols import Edit, Focal, Language, Mutant

#: The chance that a version gets any one rewrite. Among several controls, hardly a place stays as it was in all.
_SHARE = 0.7
_WORD = re.compile(rb"[^\W\d]\w*")
_CHANCE = SystemRandom()


class Disguises:
    """The rewritten versions of one function. They are drawn at random, so that no test can know them by heart."""

    def __init__(self, language: Language, focal: Focal) -> None:
        self._language, self._focal = language, focal
        node = focal.function.node
        offered = language.rewrites(focal, _CHANCE) if focal.function.is_sound else ()
        self._rewrites = [
            each for each in offered if each and all(node.start_byte < edit.start <= node.end_byte for edit in each)
        ]
        self._mutants: dict[str, Focal] = {}
        self._controls: list[Focal] = []

    def of(self, mutant: Mutant) -> Mutant:
        if mutant.id not in self._mutants:
            self._mutants[mutant.id] = self._rewritten([mutant.edit]) or mutant.focal
        return replace(mutant, focal=self._mutants[mutant.id], without_rewrites=mutant.focal)

    def controls(self, count: int) -> list[Mutant]:
        while len(self._controls) < count:
            self._controls.append(self._rewritten([]) or self._focal)
        return [control(self._focal, version) for version in self._controls[:count]]

    def drop(self) -> None:
        """From now on, every version is as it was written."""
        self._rewrites, self._mutants, self._controls = [], {}, []

    def _rewritten(self, edits: Sequence[Edit]) -> Focal | None:
        fitting = self._rewrites
        for edit in edits:
            # A mutant's new text may also use a name that a rewrite changes.
            used = set(_WORD.findall(edit.replacement.encode()))
            fitting = [each for each in fitting if not any(self._disturbs(one, edit, used) for one in each)]
        chosen = [each for each in fitting if _CHANCE.random() < _SHARE] or fitting
        taken: set[int] = set()
        added: list[Edit] = []
        for rewrite in chosen:
            if taken.isdisjoint(places := {place for edit in rewrite for place in _places(edit)}):
                taken |= places
                added += rewrite
        return edited(self._language, self._focal, [*edits, *added]) if added else None

    def _disturbs(self, rewriting: Edit, mutating: Edit, used: set[bytes]) -> bool:
        ours, theirs = _places(rewriting), _places(mutating)
        overlap = ours.start < theirs.stop and theirs.start < ours.stop
        return overlap or self._focal.source[rewriting.start : rewriting.end] in used


def control(focal: Focal, version: Focal) -> Mutant:
    start = focal.function.node.start_byte
    edit = Edit("control", start, start, "")
    return Mutant("control", edit, focal.function.start_line, version, is_control=True, without_rewrites=focal)


def _places(edit: Edit) -> range:
    """Odd places are bytes, and even ones lie between them. Two insertions at one place clash, since order matters."""
    is_insertion = edit.start == edit.end
    return range(2 * edit.start, 2 * edit.start + 1) if is_insertion else range(2 * edit.start + 1, 2 * edit.end)
