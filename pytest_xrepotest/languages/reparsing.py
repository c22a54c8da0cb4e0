"""Parses a run of similar sources, such as the mutants of one file."""

import threading
from bisect import bisect_left

from tree_sitter import Language, Node, Parser


class Reparser:
    """Most of the last tree is used again."""

    def __init__(self, grammar: Language) -> None:
        self._grammar = grammar
        self._latest = threading.local()

    def parse(self, source: bytes) -> Node:
        old, tree = getattr(self._latest, "parsed", (b"", None))
        parser = Parser(self._grammar)
        if tree is not None:
            lengths = range(1, min(len(source), len(old)) + 1)
            start = bisect_left(lengths, True, key=lambda size: source[:size] != old[:size])
            kept = bisect_left(lengths[: len(lengths) - start], True, key=lambda size: source[-size:] != old[-size:])
            old_end, new_end = len(old) - kept, len(source) - kept
            tree = tree.copy()
            tree.edit(start, old_end, new_end, _point(source, start), _point(old, old_end), _point(source, new_end))
            tree = parser.parse(source, tree)
        # Recovery from an error can depend on the old tree, and a task's mutants must not.
        if tree is None or tree.root_node.has_error:
            tree = parser.parse(source)
        self._latest.parsed = (source, tree)
        root: Node = tree.root_node
        return root


def _point(source: bytes, offset: int) -> tuple[int, int]:
    return source.count(b"\n", 0, offset), offset - source.rfind(b"\n", 0, offset) - 1
