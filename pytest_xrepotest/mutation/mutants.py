"""A task's mutants: the same list, with the same ids, for every answer."""

import difflib
import json
from collections.abc import Iterable, Sequence
from dataclasses import replace

from pytest_xrepotest.languages.kit.syntax import spliced
from pytest_xrepotest.protocols import Cache, Edit, Focal, Language, Mutant, Runner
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


def viable_mutants(runner: Runner, focal: Focal, mutants: Sequence[Mutant], cache: Cache, scope: str) -> list[Mutant]:
    """`scope` names the toolchain and the repository's content."""
    key = digest(scope, focal.path, focal.function.node.start_byte, [mutant.id for mutant in mutants])
    if (kept := cache.get("mutants", key)) is None:
        kept = json.dumps(sorted(runner.viable(focal, mutants)) if mutants else [])
        cache.put("mutants", key, kept)
    ids = set(json.loads(kept))
    return [mutant for mutant in mutants if mutant.id in ids]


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
    if (version := edited(language, focal, [edit])) is None:
        return None
    return Mutant(mutant_id, edit, focal.source.count(b"\n", 0, edit.start) + 1, version)


def edited(language: Language, focal: Focal, edits: Iterable[Edit]) -> Focal | None:
    """The file after edits that do not overlap, with every line in its place. None if the function is then broken."""
    splices = []
    for edit in edits:
        new = edit.replacement
        if edit.end > edit.start:
            new += "\n" * (focal.source.count(b"\n", edit.start, edit.end) - new.count("\n"))
        splices.append((edit.start, edit.end, new))
    source = spliced(focal.source, splices)
    function = language.edited_function(focal, source)
    if function is None:
        return None
    # Where the grammar lacks part of the original too, the toolchain will say whether the mutant is valid.
    is_whole = len(source) - function.node.end_byte == len(focal.source) - focal.function.node.end_byte
    if not (function.is_sound if focal.function.is_sound else is_whole):
        return None
    return replace(focal, source=source, function=function, is_mutant=True)
