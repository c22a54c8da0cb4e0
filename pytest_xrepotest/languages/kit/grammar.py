"""Parses with a tree-sitter grammar, also where the grammar lacks some of its language.

Where a source has errors, a stand-in of the same length is parsed instead. Its tree has the places and the text of the
source, so nothing that reads a tree needs to know.
"""

import functools
import re
import threading
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace

from tree_sitter import Language, Node, Parser, Range

from pytest_xrepotest.languages.kit.lexicon import CLOSERS, OPENERS, Lexicon
from pytest_xrepotest.languages.kit.masking import masks_for
from pytest_xrepotest.languages.kit.syntax import ancestors, walk
from pytest_xrepotest.protocols import Function
from pytest_xrepotest.store.text import shared_ends

#: Puts syntax that the grammar knows in place of some that it lacks. Every byte and line keeps its place.
Rewrite = Callable[[bytes], bytes]

_FILES_KEPT = 16
_LONG_LINE = re.compile(rb"^.{1000,}", re.MULTILINE)
#: Matches text that repeats many times. The second group holds the surplus repeats, which are blanked out.
#: Their number is even and they have no backslash, so every string that was closed stays closed.
_LOOP = re.compile(rb"([^\\]{1,60}?)\1{15}(?:\1\1){8}((?:\1\1)+)")


def swap(pattern: str, new: str, padding: str = " ") -> Rewrite:
    """`new`, padded or cut to the same length, takes the place of whichever group of the pattern matched.

    A match without a group is passed over.
    """
    compiled = re.compile(pattern.encode(), re.MULTILINE)

    def swapped(found: re.Match[bytes]) -> bytes:
        if found.lastindex is None:
            return found[0]
        start, end = (each - found.start() for each in found.span(found.lastindex))
        return overwritten(found[0], [(start, new.encode().ljust(end - start, padding.encode())[: end - start])])

    return functools.partial(compiled.sub, swapped)


def overwritten(source: bytes, pieces: Iterable[tuple[int, bytes]]) -> bytes:
    """Returns the source with each piece written over the bytes that start at its offset."""
    changed = bytearray(source)
    for start, piece in pieces:
        changed[start : start + len(piece)] = piece
    return bytes(changed)


class Grammar:
    def __init__(
        self,
        language: object,
        as_function: Callable[[Node], Function | None],
        lexicon: Lexicon,
        rewrites: Sequence[Rewrite] = (),
        *,
        corrections: Sequence[Rewrite] = (),
        skip: Collection[str] = (),
    ) -> None:
        """`as_function` gives the function that a node defines. None is looked for below the node types in `skip`.

        `corrections` are for what the grammar misreads without an error, so every source gets them.
        """
        self._language = Language(language)
        self.as_function = as_function
        self._lexicon = lexicon
        self._own_corrections = corrections
        self._corrections = (_without_loops, *corrections)
        self._rewrites = (*self._corrections, *rewrites)
        self._skip = skip
        self._incremental = _IncrementalParser(self._language)
        self._recover = functools.lru_cache(_FILES_KEPT)(self._with_masks)
        # Each verdict asks for the functions of its file again.
        self._functions = functools.lru_cache(_FILES_KEPT)(self._find_functions)

    def parse(self, source: bytes) -> Node:
        """Only the syntax that the grammar is known to lack is rewritten, so broken code still has errors."""
        corrected = _rewritten(source, self._corrections)
        root = self._parse_instead(corrected, source)
        if root.has_error and (stand_in := _rewritten(source, self._rewrites)) != corrected:
            return self._parse_instead(stand_in, source)
        return root

    def recover(self, source: bytes) -> Node:
        """Parses code that is known to be valid, and passes over whatever the grammar still cannot read."""
        root = self.parse(source)
        return self._recover(source)[0] if root.has_error else root

    def functions(self, source: bytes) -> list[Function]:
        return list(self._functions(source))

    def function_at(self, source: bytes, start: int) -> Function | None:
        is_read_as_it_is = _rewritten(source, self._own_corrections) == source
        root = self._incremental.parse(source) if is_read_as_it_is else None
        if root is None or root.has_error:
            root = self.parse(source)
        function = self._starting_at(root, start)
        if not root.has_error or (function and function.is_sound):
            return function
        root, masked = self._with_masks(source)
        function = self._starting_at(root, start)
        return function and _marked(function, masked)

    def function_within(self, source: bytes, start: int, spans: Sequence[tuple[int, int]]) -> Function | None:
        """Reads only these spans of bytes, and gives None if they have any error."""
        ranges = [Range(_point(source, first), _point(source, last), first, last) for first, last in spans]
        root = Parser(self._language, included_ranges=ranges).parse(source).root_node
        return None if root.has_error else self._starting_at(root, start)

    def _find_functions(self, source: bytes) -> list[Function]:
        root = self.parse(source)
        found = self._below(root)
        if not root.has_error:
            return found
        root, masked = self._recover(source)
        recovered = [_marked(function, masked) for function in self._below(root)]
        # Where indentation misled the search, the grammar's own recovery can be the better one.
        return max(recovered, found, key=lambda found: (sum(each.is_sound for each in found), len(found)))

    def _below(self, root: Node) -> list[Function]:
        return list(filter(None, map(self.as_function, walk(root, skip=self._skip))))

    def _starting_at(self, root: Node, start: int) -> Function | None:
        token = root.descendant_for_byte_range(start, start + 1) or root
        nodes = (node for node in (token, *ancestors(token)) if node.start_byte == start)
        return next(filter(None, map(self.as_function, nodes)), None)

    def _with_masks(self, source: bytes) -> tuple[Node, list[range]]:
        stand_in = _rewritten(source, self._rewrites)
        masks = masks_for(stand_in, self._lexicon, self._parse)
        root = self._parse_instead(overwritten(stand_in, masks), source)
        return root, [range(start, start + len(mask)) for start, mask in masks]

    def _parse(self, source: bytes | bytearray) -> Node:
        return Parser(self._language).parse(source).root_node

    def _parse_instead(self, stand_in: bytes, source: bytes) -> Node:
        if stand_in == source:
            return self._parse(source)
        # A tree keeps the buffer that it was parsed from, and reads each node's text from there.
        buffer = bytearray(stand_in)
        root = self._parse(buffer)
        buffer[:] = source
        return root


def _without_loops(source: bytes) -> bytes:
    """A model can repeat a few words to the end of its reply, and errors on one line take a parser quadratic time."""
    loops = (loop for line in _LONG_LINE.finditer(source) for loop in _LOOP.finditer(source, *line.span()))
    flat = [loop for loop in loops if sum(map(loop[1].count, OPENERS)) == sum(map(loop[1].count, CLOSERS))]
    return overwritten(source, [(loop.start(2), b" " * len(loop[2])) for loop in flat]) if flat else source


def _rewritten(source: bytes, rewrites: Sequence[Rewrite]) -> bytes:
    for rewrite in rewrites:
        source = rewrite(source)
    return source


def _marked(function: Function, masked: Sequence[range]) -> Function:
    node = function.node
    return replace(function, has_gap=any(each.start < node.end_byte and node.start_byte < each.stop for each in masked))


class _IncrementalParser:
    """Parses a run of similar sources, such as the mutants of one file. Most of the last tree is used again."""

    def __init__(self, grammar: Language) -> None:
        self._grammar = grammar
        self._latest = threading.local()

    def parse(self, source: bytes) -> Node:
        old, tree = getattr(self._latest, "parsed", (b"", None))
        parser = Parser(self._grammar)
        if tree is not None:
            start, kept = shared_ends(source, old)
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
