"""Finds the least that must be hidden from a grammar for the rest of a source to parse.

A grammar's own recovery can lose all that follows an error. So each statement near an error is parsed by itself, and
then each of its inner statements, down to the one at fault. There a few tokens are replaced by a name or by spaces.
"""

import itertools
import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence

from tree_sitter import Node

from pytest_xrepotest.languages.kit.lexicon import CLOSERS, OPENERS, Lexicon, Line, lines_of, statements_of

#: An offset, and what to write over the bytes from there on.
Mask = tuple[int, bytes]

_SHORT_RUN = 4
_MOST_LONG_SPANS = 40
_MOST_DEPTH = 30
#: A longer statement could be a class, and is better left with its error than hidden whole.
_MOST_LINES = 20
#: Limits on the bytes that are parsed in the search for one statement's mask, and for a whole source.
_MOST_BYTES_A_MASK = 100_000
_MOST_BYTES = 1_000_000
_CLOSERS_OF_BLOCKS = (b"end", b"}")
#: These tokens are never masked, since the statement might then parse as something else.
_STRUCTURE = {*OPENERS, *CLOSERS, *b"begin case class def do end fn for func function if module unless while".split()}


def masks_for(source: bytes, lexicon: Lexicon, parse: Callable[[bytes], Node]) -> list[Mask]:
    search = _Search(source, lexicon, parse)
    statements = statements_of(lines_of(source, lexicon), lexicon)
    ends = [statement[-1].end for statement in statements]
    # An error can show only in the statement after the one that caused it.
    near = {bisect_left(ends, offset) - back for offset in _errors(search.root) for back in (0, 1)}
    suspects = (statement for index, statement in enumerate(statements) if index in near)
    return [mask for statement in suspects for mask in search.outermost(statement)]


class _Search:
    def __init__(self, source: bytes, lexicon: Lexicon, parse: Callable[[bytes], Node]) -> None:
        self._source = source
        self._lexicon = lexicon
        self._parse = parse
        self.root = parse(source)
        self._budget = _MOST_BYTES + 4 * len(source)

    def outermost(self, statement: list[Line]) -> list[Mask]:
        """The body of a module need not be set in, and then its first and its last line seem to stand alone."""
        opening, code = self._lexicon.opening, self._text(statement)
        before = b"" if code.lstrip().startswith(opening.strip()) else opening
        if len(statement) == 1 and any(self._parses(before + code + each) for each in _CLOSERS_OF_BLOCKS):
            return []
        closers = len(list(itertools.takewhile(lambda line: _closes(line, statement[0]), reversed(statement))))
        if closers > 1:
            statement = statement[: 1 - closers]
        elif closers and self._parses(before + self._text(statement[:-1])):
            return []
        return self._masks(statement, before, b"", 0)

    def _masks(self, statement: list[Line], before: bytes, after: bytes, depth: int) -> list[Mask]:
        """`before` and `after` are the lines of the statements around it."""
        # Indentation can mislead, so what the grammar read well in its place is left alone.
        around = self.root.descendant_for_byte_range(statement[0].tokens[0].start(), statement[-1].end)
        if around and not around.has_error and around.child_count:
            return []
        if self._budget < 0 or self._parses(before + self._text(statement) + after):
            return []
        margin = statement[0].margin
        own = [line for line in statement if line.margin <= margin]
        masks = [] if self._parses(before + self._text(own) + after) else self._least(own, before, after)
        if masks is None and len(own) < len(statement):
            # Without its heading and its end, what a class holds may still parse.
            hidden = [(line.start, self._blank(line.start, line.end)) for line in own]
            if self._parses(before + self._text(statement, hidden) + after):
                return hidden
        if masks is not None and depth < _MOST_DEPTH:
            seen = 0
            for is_inner, run in itertools.groupby(statement, lambda line: line.margin > margin):
                if not is_inner:
                    seen += len(list(run))
                    continue
                above, below = before + self._text(own[:seen], masks), self._text(own[seen:], masks) + after
                for inner in statements_of(list(run), self._lexicon):
                    masks = masks + self._masks(inner, above, below, depth + 1)
            if self._parses(before + self._text(statement, masks) + after):
                return masks
        if len(statement) > _MOST_LINES:
            return masks or []
        whole = self._fillings(statement[0].tokens[0].start(), statement[-1].end)
        return self._least(statement, before, after) or self._first_that_helps(whole, statement, before, after) or []

    def _least(self, lines: Sequence[Line], before: bytes, after: bytes) -> list[Mask] | None:
        tries = _MOST_BYTES_A_MASK // len(before + self._text(lines) + after)
        spans = itertools.chain(itertools.islice(_short_spans(lines), tries // 2), _long_spans(lines))
        return self._first_that_helps((mask for span in spans for mask in self._fillings(*span)), lines, before, after)

    def _first_that_helps(
        self, candidates: Iterator[Mask], lines: Sequence[Line], before: bytes, after: bytes
    ) -> list[Mask] | None:
        for mask in candidates:
            if self._budget < 0:
                break
            if self._parses(before + self._text(lines, [mask]) + after):
                return [mask]
        return None

    def _fillings(self, start: int, end: int) -> Iterator[Mask]:
        blank = self._blank(start, end)
        if b"\n" not in blank:
            # Some names must start with a capital, such as that of a class in Ruby.
            yield from ((start, letter * len(blank)) for letter in (b"x", b"X"))
        elif blank.startswith(b"  "):
            yield start, b"(x" + blank[2:-1] + b")"
        yield start, blank

    def _blank(self, start: int, end: int) -> bytes:
        return re.sub(rb"[^\n]", b" ", self._source[start:end])

    def _text(self, lines: Sequence[Line], masks: Sequence[Mask] = ()) -> bytes:
        pieces = []
        for line in lines:
            piece = bytearray(self._source[line.start : line.end])
            for start, mask in masks:
                first, last = max(start, line.start), min(start + len(mask), line.end)
                if first < last:
                    piece[first - line.start : last - line.start] = mask[first - start : last - start]
            pieces += [piece, bytearray(b"\n")]
        return b"".join(pieces)

    def _parses(self, code: bytes) -> bool:
        self._budget -= len(code) + 50
        return not self._parse(code).has_error


def _closes(line: Line, opening: Line) -> bool:
    return line.margin <= opening.margin and len(line.tokens) == 1 and line.tokens[0][0] in _CLOSERS_OF_BLOCKS


def _short_spans(lines: Sequence[Line]) -> Iterator[tuple[int, int]]:
    """What brackets hold, and short runs of tokens. The fewest tokens come first, and of those the last."""
    found = []
    for line in lines:
        tokens, opened = line.tokens, []
        for index, token in enumerate(tokens):
            if token[0] in OPENERS:
                opened.append(index)
            elif token[0] in CLOSERS and opened:
                first = opened.pop()
                found += [tokens[first + 1 : index], tokens[first : index + 1]] if index - first < 500 else []
            else:
                run = itertools.takewhile(lambda each: each[0] not in _STRUCTURE, tokens[index : index + _SHORT_RUN])
                found += [tokens[index : index + size] for size, _ in enumerate(run, 1)]
    ordered = sorted(filter(None, found), key=lambda run: (len(run), -run[0].start()))
    return ((run[0].start(), run[-1].end()) for run in ordered)


def _long_spans(lines: Sequence[Line]) -> Iterator[tuple[int, int]]:
    """Ever more of the end of the longest line, with and without its last token, which may open a block."""
    tokens = max(lines, key=lambda line: len(line.tokens)).tokens
    for first in reversed(tokens[1:-1][:_MOST_LONG_SPANS]):
        yield from ((first.start(), last.end()) for last in tokens[-2:])


def _errors(root: Node) -> Iterator[int]:
    """The offsets of what is missing, and of what the grammar could not fit in."""
    waiting = [root]
    while waiting:
        node = waiting.pop()
        waiting += (child for child in node.children if child.has_error)
        if node.is_error:
            yield from (child.end_byte for child in node.children if not child.child_count)
        if node.is_error or not any(child.has_error for child in node.children):
            yield from (node.start_byte + 1, node.end_byte)
