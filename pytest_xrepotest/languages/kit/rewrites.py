"""The pieces that languages make their rewrites from. A rewrite changes a function's text and keeps its behaviour."""

import string
from collections.abc import Collection, Iterable, Iterator
from itertools import pairwise
from random import Random

from tree_sitter import Node

from pytest_xrepotest.languages.kit.syntax import body_of, is_comment, text
from pytest_xrepotest.protocols import Edit, Focal, Rewrite

#: Rewrites for one place exclude each other, so a version gets one of this many, and hardly ever none.
IDLE_VERSIONS = 6
REWRITE = "rewrite"
#: A node whose type has one of these words keeps its text, since the program may see it.
_LITERAL = ("string", "heredoc", "nowdoc", "regex", "char", "symbol", "command", "subshell", "macro", "quote", "text")


def insert(at: int, new: str) -> Edit:
    return Edit(REWRITE, at, at, new)


def respell(node: Node, new: str) -> Edit:
    return Edit(REWRITE, node.start_byte, node.end_byte, new)


def wrap(node: Node, before: str, after: str) -> Rewrite:
    """Leaves the node's own text free for other rewrites, and for a mutant's edit."""
    return insert(node.start_byte, before), insert(node.end_byte, after)


def new_name(focal: Focal, chance: Random) -> str:
    """A name in lower case that the file does not hold."""
    while (name := "".join(chance.choices(string.ascii_lowercase, k=chance.randint(7, 10)))).encode() in focal.source:
        pass
    return name


def rename(focal: Focal, uses: Iterable[Node], chance: Random) -> Rewrite:
    name = new_name(focal, chance)
    return [respell(node, name) for node in uses]


def as_difference(literal: Node, chance: Random) -> Iterator[Rewrite]:
    """Writes a small decimal integer as the difference of two others."""
    digits = text(literal)
    if digits.isascii() and digits.isdigit() and len(digits) < 9 and digits == str(int(digits)):
        less = chance.randint(2, 60)
        yield [respell(literal, f"({int(digits) + less} - {less})")]


def wider_gaps(focal: Focal, chance: Random, skip: Collection[str] = ()) -> Iterator[Rewrite]:
    """Adds spaces only where a line has some between two tokens, since to add the first can change how it is read."""
    waiting = [body_of(focal.function.node)]
    while waiting:
        node = waiting.pop()
        if node.type in skip or is_comment(node) or any(word in node.type for word in _LITERAL):
            continue
        waiting += node.children
        for left, right in pairwise(node.children):
            gap = focal.source[left.end_byte : right.start_byte]
            line_so_far = focal.source[focal.source.rfind(b"\n", 0, right.start_byte) + 1 : right.start_byte]
            if gap and not gap.strip(b" ") and line_so_far.strip():
                yield [insert(left.end_byte, " " * chance.randint(1, 3))]
