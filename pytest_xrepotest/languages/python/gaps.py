"""Python's tokens, and the valid Python that its grammar lacks."""

import re

from pytest_xrepotest.languages.kit.grammar import overwritten, swap
from pytest_xrepotest.languages.kit.lexicon import CLOSERS, OPENERS, TRIPLE_QUOTED, Lexicon

_STRINGS = (TRIPLE_QUOTED, r'"(?:\\[\s\S]|[^\\"\n])*"?')
LEXICON = Lexicon("#.*", "|".join(each.replace('"', quote) for each in _STRINGS for quote in "\"'"), prefix="@")

_TYPE_PARAMETERS = re.compile(rb"\b(?:def|class|type) \w+ ?\[")


def _without_type_defaults(source: bytes) -> bytes:
    """In `def f[T = int]`, the default becomes one more parameter."""
    lists = {found.end() for found in _TYPE_PARAMETERS.finditer(source)}
    signs, depth = [], 0
    for token in LEXICON.tokens(source) if lists else ():
        if depth or token.end() in lists:
            depth += (token[0] in OPENERS) - (token[0] in CLOSERS)
            if depth == 1 and token[0] == b"=":
                signs.append((token.start(), b","))
    return overwritten(source, signs)


def _with_lines_joined(source: bytes) -> bytes:
    """In brackets a line may start left of its block. The grammar takes that for the block's end, after an operator.

    Tabs, which count for eight spaces, move the line in. Where it has no margin, a comma stands for the operator.
    """
    pieces, depth, margin, last, end = [], 0, 0, b"", 0
    for token in LEXICON.tokens(source):
        start = source.rfind(b"\n", end, token.start()) + 1
        if start and not depth:
            margin = token.start() - start
        elif start and token.start() - start < margin:
            pieces.append((start, b"\t" * (token.start() - start)))
            if start == token.start() and last in (b"+", b"-", b"%", b"|", b"&", b"and", b"or"):
                pieces.append((end - len(last), b",".ljust(len(last))))
        depth = max(depth + (token[0] in OPENERS) - (token[0] in CLOSERS), 0)
        last, end = token[0], token.end()
    return overwritten(source, pieces)


REWRITES = (
    _without_type_defaults,
    _with_lines_joined,
    # Outside brackets the grammar unpacks only names.
    swap(r"""(?:[=,]|\breturn|\byield|\bin) (\*)(?=[(\["'{])""", "-"),
)
