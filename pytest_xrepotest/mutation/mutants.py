"""A task's mutants: the same list, with the same ids, for every answer."""

import difflib
from dataclasses import replace

from pytest_xrepotest.protocols import Edit, Focal, Language, Mutant
from pytest_xrepotest.store.digests import digest

#: A longer function gets a fixed sample, since a build holds a copy of it for each mutant.
MOST_MUTANTS = 200


def mutants_of(language: Language, focal: Focal) -> list[Mutant]:
    """Each distinct edit that leaves the function parsable, in source order."""
    edits: dict[bytes, Edit] = {}
    node = focal.function.node
    for edit in language.edits(focal):
        if node.start_byte <= edit.start <= edit.end <= node.end_byte:
            before, after = focal.source[node.start_byte : edit.start], focal.source[edit.end : node.end_byte]
            edits.setdefault(b" ".join((before + edit.replacement.encode() + after).split()), edit)
    edits.pop(b" ".join(focal.source[node.start_byte : node.end_byte].split()), None)
    by_id = {_stable_id(focal, edit): edit for edit in edits.values()}
    mutants = (_apply(language, focal, mutant_id, by_id[mutant_id]) for mutant_id in sorted(by_id)[:MOST_MUTANTS])
    return sorted(filter(None, mutants), key=lambda mutant: (mutant.edit.start, mutant.edit.end, mutant.id))


def diff(focal: Focal, mutant: Mutant) -> str:
    old, new = (_lines(source) for source in (focal.source, mutant.focal.source))
    hunks = list(difflib.unified_diff(old, new, n=0, lineterm=""))[2:]
    return "\n".join(line for line in hunks if line.strip() != "+")


def _lines(source: bytes) -> list[str]:
    return [line.rstrip() for line in source.decode(errors="replace").split("\n")]


def _stable_id(focal: Focal, edit: Edit) -> str:
    """The id does not depend on the rest of the file, or on its line endings."""
    before = focal.source[focal.function.node.start_byte : edit.start]
    texts = (before, focal.source[edit.start : edit.end], edit.replacement.encode())
    return digest(edit.operator, *(text.replace(b"\r", b"").hex() for text in texts))[:10]


def _apply(language: Language, focal: Focal, mutant_id: str, edit: Edit) -> Mutant | None:
    lost_lines = focal.source.count(b"\n", edit.start, edit.end) - edit.replacement.count("\n")
    source = focal.source[: edit.start] + edit.replacement.encode() + b"\n" * lost_lines + focal.source[edit.end :]
    function = language.function_at(source, focal.function.node.start_byte)
    if function is None:
        return None
    # Where the grammar lacks part of the original too, the toolchain will say whether the mutant is valid.
    is_whole = len(source) - function.node.end_byte == len(focal.source) - focal.function.node.end_byte
    if not (function.is_sound if focal.function.is_sound else is_whole):
        return None
    return Mutant(
        mutant_id,
        edit,
        focal.source.count(b"\n", 0, edit.start) + 1,
        replace(focal, source=source, function=function, is_mutant=True),
    )
