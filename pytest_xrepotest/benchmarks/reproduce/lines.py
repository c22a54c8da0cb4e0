"""The lines and the functions that a fix changes, and how much of them a test runs."""

import re
from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from tree_sitter import Node

from pytest_xrepotest.benchmarks.reproduce.runs import Runs
from pytest_xrepotest.benchmarks.reproduce.versions import Pair, Versions
from pytest_xrepotest.languages.kit.syntax import is_comment, spliced, walk
from pytest_xrepotest.protocols import Files, Function, Language, SuiteRun

#: How often each listed line ran, by `PATH:LINE`: first for the removed lines, then for the added ones.
#: A side is None if its run gave no counts.
Counts = Sequence[Mapping[str, int] | None]
UNCOUNTED: Counts = (None, None)


class Hunk(NamedTuple):
    """The rows of a change in each version, from 0."""

    old: range
    new: range


def hunks(old: bytes, new: bytes) -> list[Hunk]:
    steps = _matcher(old, new).get_opcodes()
    return [Hunk(range(*rows[:2]), range(*rows[2:])) for kind, *rows in steps if kind != "equal"]


def without_comments(node: Node) -> bytes:
    """Each line keeps its number."""
    source, start = node.text or b"", node.start_byte
    comments = ((each.start_byte - start, each.end_byte - start) for each in walk(node) if is_comment(each))
    return spliced(source, ((first, last, b"\n" * source.count(b"\n", first, last)) for first, last in comments))


def changed_functions(language: Language, old: bytes, new: bytes) -> list[Function]:
    """Those of the old version whose code the new one lacks. One that is inside another of them is left out."""
    kept = {_identity(each) for each in language.functions(new)}
    found: list[Function] = []
    for function in language.functions(old):
        if _identity(function) not in kept and not (found and function.node.start_byte < found[-1].node.end_byte):
            found.append(function)
    return found


def counts_in(runs: Runs, ran: Pair, versions: Versions) -> Counts:
    """Tests that stand inside a source file move its lines, so they are numbered as they are without them."""
    plain = versions.plain
    sides = ((runs.before, ran.before, plain.before, plain.after), (runs.after, ran.after, plain.after, plain.before))
    return [None if _is_uncounted(side[0]) else dict(_changed_lines(versions, *side)) for side in sides]


def shares(answer: Counts, reference: Counts, base: Counts) -> dict[str, float | None]:
    """SWT-bench's five figures. A line counts if the reference's run or the base's lists it."""

    def share(own: Counts, over: Counts = ({}, {})) -> float | None:
        gains = [
            counted.get(line, 0) > below.get(line, 0)
            for counted, below, *listings in zip(own, over, reference, base, strict=True)
            if counted is not None and below is not None
            for line in {line for each in listings for line in each or ()}
        ]
        return sum(gains) / len(gains) if gains else None

    return {
        "coverage_pred": share(answer),
        "coverage_gold": share(reference),
        "coverage_base": share(base),
        "coverage_delta_pred": share(answer, base),
        "coverage_delta_gold": share(reference, base),
    }


def _is_uncounted(run: SuiteRun) -> bool:
    """Tests that do not build have run no line."""
    return run.hits is None and run.compiled and (bool(run.tests) or run.status != 0)


def _changed_lines(
    versions: Versions, run: SuiteRun, ran: Files, plain: Files, other: Files
) -> Iterator[tuple[str, int]]:
    for path in versions.sources:
        if not (hits := (run.hits or {}).get(path)) or path not in plain:
            continue
        source, root = plain[path], versions.language.parse(plain[path])
        code = (b"\n" * root.start_point.row + without_comments(root)).split(b"\n")
        moved = _rows_in(ran[path], source)
        for row in (row for hunk in hunks(source, other.get(path, b"")) for row in hunk.old):
            # Some tools list every line of a block, even a comment or a closing bracket.
            if row in moved and moved[row] + 1 in hits and re.search(rb"\w", b"".join(code[row : row + 1])):
                yield f"{path}:{row + 1}", hits[moved[row] + 1]


def _rows_in(ran: bytes, source: bytes) -> dict[int, int]:
    """Where each row of the source is in the version that ran. Most often that is the same text, and needs no diff."""
    blocks = [(0, 0, source.count(b"\n") + 1)] if ran == source else _matcher(source, ran).get_matching_blocks()
    return {own + step: there + step for own, there, size in blocks for step in range(size)}


def _matcher(old: bytes, new: bytes) -> SequenceMatcher[bytes]:
    return SequenceMatcher(None, old.split(b"\n"), new.split(b"\n"), autojunk=False)


def _identity(function: Function) -> tuple[object, ...]:
    return function.metadata.get("class_name"), *without_comments(function.node).split()
