"""Splits a reply into its fenced blocks and its prose."""

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tree_sitter import Node

from pytest_xrepotest.benchmarks.reasoning import ENDS_TURN
from pytest_xrepotest.languages.kit.syntax import ancestors, walk
from pytest_xrepotest.protocols import Language

_FENCE = re.compile(r"`{3,}|~{3,}")
_BEFORE_OPENER = re.compile(r"[^`]*[:.!>\]] ?")
#: A tag or a path, and perhaps attributes, unlike a sentence.
_INFO = re.compile(r" ?(?:[a-z][\w+#/.:-]*(?: +\S*[=./{]\S.*)?|[A-Z]\w*)\s*")
_OPENS_LITERAL = re.compile(r"[\"'`%]|<<|/\*|#=|=begin")
_LITERAL = re.compile(r"string|comment|heredoc|nowdoc|regex")
CLOSES_CODE = re.compile(r"\s*(end\b[\s)\]}]*|[)\]}][\s)\]};,]*|\?>\s*)((#|//).*)?$")
#: Limits on looking past a fence for a block's true end. No real reply meets them, and they keep the time linear.
_MOST_LOOKS, _MOST_VAIN_LOOKS, _MOST_CHARACTERS_AHEAD = 30, 3, 30_000


@dataclass(frozen=True)
class Block:
    tag: str
    code: str
    #: `info` is all that follows the opening fence, and `above` is the last line of prose before it.
    info: str = ""
    above: str = ""


@dataclass(frozen=True)
class _Opener:
    fence: str
    margin: str
    info: str


@dataclass(frozen=True)
class _End:
    """A place where a block may end."""

    #: How many of the block's lines come before this place.
    row: int
    #: What its line holds before and after the fence.
    code: str = ""
    rest: str = ""
    #: Whether the fence has a tag, and so opens another block.
    opens: bool = False


def split(reply: str, language: Language | None = None) -> tuple[list[Block], list[str]]:
    """The fenced blocks, and the lines outside them. A fence that is never closed runs to the end.

    A language's grammar tells which fences lie in strings. Without one, fences in a block must pair up.
    """
    return _Splitter(reply, language).split()


def parse_block(code: str, language: Language) -> Node:
    """The tree has the same row numbers as the block."""
    opening = language.outline.opening if language.outline else ""
    whole = code if opening in code else f"{opening} {code}"
    return language.parse(f"{whole}\n".encode(errors="replace"))


def is_whole(code: str, language: Language) -> bool:
    """Whether it parses, and each fence in it is part of a string or a comment."""
    root, lines = parse_block(code, language), code.split("\n")
    if root.has_error:
        return False
    fences = {row for row, line in enumerate(lines) if line.startswith("```")}
    return not _ends_in_heredoc(root) and (not fences or fences <= rows_in_literals(root))


class _Splitter:
    def __init__(self, reply: str, language: Language | None) -> None:
        self._lines = reply.split("\n")
        self._language = language
        self._vain_looks = 0
        self._looks = _MOST_LOOKS
        self._offsets = list(itertools.accumulate((len(line) + 1 for line in self._lines), initial=0))

    def split(self) -> tuple[list[Block], list[str]]:
        blocks, prose, above, row = [], [], "", 0
        while row < len(self._lines):
            line = self._lines[row]
            if (token := ENDS_TURN.search(line)) and _could_end_code(line[: token.start()], line[token.end() :]):
                prose.append(line[: token.start()])
                break
            opener = _opener(line)
            if opener is None:
                prose.append(line)
                above, row = line if line.strip() else above, row + 1
                continue
            code, end = self._block(row + 1, opener)
            tag = re.split(r"[^\w+#-]", opener.info.strip(" {.").lower(), maxsplit=1)[0]
            blocks.append(Block(tag, code.strip("\n"), opener.info, above))
            row += 1 + end.row
            if end.rest.strip():
                self._lines[row] = end.rest
            else:
                row += 1
        return blocks, prose

    def _block(self, start: int, opener: _Opener) -> tuple[str, _End]:
        lines: list[str] = []
        ends = self._ends(start, opener, lines)
        end = next(ends)
        may_look = self._looks and self._vain_looks < _MOST_VAIN_LOOKS and start + end.row + 1 < len(self._lines)
        if may_look and self._may_go_on(_code(lines, end), end, opener):
            horizon = self._offsets[start + end.row] + _MOST_CHARACTERS_AHEAD
            near = itertools.takewhile(lambda each: self._offsets[start + each.row] < horizon, ends)
            later = self._true_end(lines, [end, *near])
            self._looks -= 1
            self._vain_looks += later is None
            end = later or end
        return _code(lines, end), end

    def _ends(self, start: int, opener: _Opener, lines: list[str]) -> Iterator[_End]:
        """Up to the end of the reply. The lines that are read on the way go in `lines`."""
        for row in range(start, len(self._lines)):
            raw = self._lines[row]
            lines.append(raw.removeprefix(opener.margin) if raw.strip() != opener.margin.strip() else "")
            if end := _end_in(lines[-1], row - start, opener.fence):
                yield end
        yield _End(len(lines))

    def _may_go_on(self, code: str, end: _End, opener: _Opener) -> bool:
        if self._language is None:
            return end.opens or bool(end.rest.strip())
        is_tagged = opener.info.lower().startswith(self._language.fence_tags)
        if not _OPENS_LITERAL.search(code) or not (is_tagged or any(map(self._language.opens_code, code.split("\n")))):
            return False
        root = parse_block(code, self._language)
        return root.has_error or _ends_in_heredoc(root)

    def _true_end(self, lines: Sequence[str], ends: Sequence[_End]) -> _End | None:
        if self._language is None:
            return _unpaired([each for each in ends if each.row < len(lines)])
        quoted = rows_in_literals(parse_block("\n".join(lines[: ends[-1].row + 1]), self._language))
        end = next(each for each in ends if each.row not in quoted or each is ends[-1])
        # A string that a broken draft leaves open would swallow the corrected block as well.
        return end if end is not ends[0] and is_whole(_code(lines, end), self._language) else None


def _opener(line: str) -> _Opener | None:
    fence = _FENCE.search(line)
    if fence is None or "`" in (info := line[fence.end() :]):
        return None
    before = line[: fence.start()]
    if not before.strip(" \t>"):
        return _Opener(fence[0], before, info.strip())
    return _Opener(fence[0], "", info.strip()) if _BEFORE_OPENER.fullmatch(before) else None


def _end_in(line: str, row: int, fence: str) -> _End | None:
    before, found, after = line.partition(fence)
    after = after.lstrip(fence[0])
    if found and not before.strip():
        # A fence set further in is part of the code: a doc comment, or a string that holds Markdown.
        if line.startswith(("    ", "\t")):
            return None
        opens = _INFO.fullmatch(after) is not None
        return _End(row, rest=line if opens else after, opens=opens)
    if found and _could_end_code(before, after):
        return _End(row, before, after)
    token = ENDS_TURN.search(line)
    if token and _could_end_code(line[: token.start()], line[token.end() :]):
        return _End(row, line[: token.start()], line[token.start() :])
    return None


def _could_end_code(before: str, after: str) -> bool:
    """Where indentation makes the blocks, the last line is any statement, but not an open string."""
    if after.strip() and re.search(r"#|//", before):
        return False
    if not before or CLOSES_CODE.match(before):
        return True
    is_statement = re.fullmatch(r"\s+(assert .*|[\w.]+\(.*\))", before.rstrip()) is not None
    return is_statement and not any(before.count(quote) % 2 for quote in "\"'`")


def _unpaired(ends: Sequence[_End]) -> _End | None:
    """The first fence that closes no block inside this one. One that is followed by a quote ends a string."""
    depth = 0
    for end in ends:
        if end.opens:
            depth += 1
        elif depth:
            depth -= 1
        elif not end.rest.startswith(('"', "'", "\\")):
            return end
    return None


def _code(lines: Sequence[str], end: _End) -> str:
    return "\n".join([*lines[: end.row], end.code] if end.code else lines[: end.row])


def rows_in_literals(root: Node) -> set[int]:
    """The rows that start inside a string or a comment."""
    rows: set[int] = set()
    covered = 0
    for node in walk(root):
        if node.start_byte >= covered and _LITERAL.search(node.type) and not node.has_error:
            covered, (last, column) = node.end_byte, node.end_point
            rows.update(range(node.start_point.row + 1, last + (column > 0)))
    return rows


def _ends_in_heredoc(root: Node) -> bool:
    """A grammar may let the end of the text close one."""
    last = root
    while last.child_count:
        last = last.children[-1]
    return last.start_byte == last.end_byte and any("heredoc" in each.type for each in (last, *ancestors(last)))
