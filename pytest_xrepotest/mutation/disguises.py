"""Mutants and control mutants, all rewritten in the same way, so that only behaviour tells them apart."""

import re
from collections.abc import Sequence
from dataclasses import replace
from random import Random
from typing import NamedTuple

from pytest_xrepotest.mutation.mutants import edited
from pytest_xrepotest.protocols import Edit, Focal, Language, Mutant, Rewrite

#: The chance that a version gets any one rewrite. Among several controls, hardly a place stays as it was in all.
_SHARE = 0.7
_WORD = re.compile(rb"[^\W\d]\w*")


class _Rewrite(NamedTuple):
    edits: Rewrite
    places: int
    replaced: set[bytes]


class Disguises:
    """The rewritten versions of one function. They are drawn at random, so that no test can know them by heart."""

    def __init__(self, language: Language, focal: Focal) -> None:
        self._language, self._focal, self._chance = language, focal, Random()
        node = focal.function.node
        offered = language.rewrites(focal, self._chance) if focal.function.is_sound else ()
        inside = (each for each in offered if all(node.start_byte < edit.start <= node.end_byte for edit in each))
        self._rewrites = [
            _Rewrite(each, self._places(each), {focal.source[edit.start : edit.end] for edit in each})
            for each in filter(None, inside)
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

    def fullest(self) -> Focal:
        """With every rewrite that fits. A version that stands alone must not keep its bytecode by chance."""
        return self._rewritten([], share=1) or self._focal

    def drop(self) -> None:
        """From now on, every version is as it was written."""
        self._rewrites, self._mutants, self._controls = [], {}, []

    def _rewritten(self, edits: Sequence[Edit], share: float = _SHARE) -> Focal | None:
        taken = self._places(edits)
        # A mutant's new text may also use a name that a rewrite changes.
        used = {word for edit in edits for word in _WORD.findall(edit.replacement.encode())}
        fitting = [each for each in self._rewrites if not each.places & taken and each.replaced.isdisjoint(used)]
        added: list[Edit] = []
        for rewrite in [each for each in fitting if self._chance.random() < share] or fitting:
            if not rewrite.places & taken:
                taken |= rewrite.places
                added += rewrite.edits
        return edited(self._language, self._focal, [*edits, *added]) if added else None

    def _places(self, edits: Sequence[Edit]) -> int:
        """A bit for each byte that they replace, and for each gap between two bytes that they replace or insert at."""
        places = 0
        for edit in edits:
            at, length = 2 * (edit.start - self._focal.function.node.start_byte), 2 * (edit.end - edit.start)
            places |= ((1 << length) - 2 if length else 1) << at
        return places


def control(focal: Focal, version: Focal) -> Mutant:
    start = focal.function.node.start_byte
    edit = Edit("control", start, start, "")
    return Mutant("control", edit, focal.function.start_line, version, is_control=True, without_rewrites=focal)
