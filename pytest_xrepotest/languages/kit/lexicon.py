"""Divides a source into nested statements by its indentation, with no help from a grammar."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

#: Parts for a lexicon's literals. One that is never closed matches too, or each of its quotes would start a new search.
DOUBLE_QUOTED = r'"(?:\\[\s\S]|[^\\"])*"?'
SINGLE_QUOTED = r"'(?:\\[\s\S]|[^\\'])*'?"
TRIPLE_QUOTED = r'"""(?:\\[\s\S]|[^\\])*?(?:"""|\\?\Z)'
CHARACTER = r"'(?:\\.[^'\n]{0,9}|[^\\'\n]|[\x80-\xff]{2,4})'"
SLASH_COMMENTS = r"//.*|/\*[\s\S]*?(?:\*/|\Z)"

OPENERS, CLOSERS = (b"(", b"[", b"{"), (b")", b"]", b"}")
_CLOSES = re.compile(rb"[)\]}]|end(if|for|foreach|while|switch)?\b")
_CONTINUES = re.compile(rb"[{.]|(else|elsif|elseif|elif|catch|except|finally|rescue|ensure|when|in|where)\b")
_LEAVES_OPEN = re.compile(rb"[-+*/%=&,.\\?]|and|or")


@dataclass(frozen=True)
class Lexicon:
    """Patterns that tell a language's tokens apart well enough."""

    comments: str
    strings: str
    #: Starts a line that belongs to the statement below it, as a decorator does.
    prefix: str = r"(?!)"
    #: Starts a line that belongs to the statement above it, at the same margin.
    clause: str = r"(?!)"
    #: What a piece of a file must start with to be code.
    opening: bytes = b""

    def tokens(self, source: bytes) -> Iterator[re.Match[bytes]]:
        """Comments are left out, and a string is one token."""
        return (found for found in self._token.finditer(source) if found["comment"] is None)

    @cached_property
    def _token(self) -> re.Pattern[bytes]:
        pattern = rf"(?P<comment>{self.comments})|{self.strings}|[\w\x80-\xff]+|\S"
        return re.compile(pattern.encode(), re.MULTILINE)


@dataclass(frozen=True)
class Line:
    """A line of source, together with the lines that continue it."""

    start: int
    margin: int
    tokens: list[re.Match[bytes]]

    @property
    def end(self) -> int:
        return self.tokens[-1].end()

    def starts_with(self, pattern: re.Pattern[bytes] | bytes) -> bool:
        return re.compile(pattern).match(self.tokens[0].string, self.tokens[0].start()) is not None


def lines_of(source: bytes, lexicon: Lexicon) -> list[Line]:
    tokens = list(lexicon.tokens(source))
    closers = _closers(tokens)
    lines: list[Line] = []
    closed_at = -1
    for index, token in enumerate(tokens):
        newline = source.rfind(b"\n", lines[-1].end if lines else 0, token.start())
        margin = token.start() - newline - 1
        if not lines or (newline >= 0 and index > closed_at and not _goes_on(lines[-1], token[0], margin)):
            lines.append(Line(newline + 1, margin, []))
        lines[-1].tokens.append(token)
        # Braces hold statements in most languages, and other brackets as a rule do not.
        if token[0] != b"{":
            closed_at = max(closed_at, closers.get(index, -1))
    return lines


def statements_of(lines: Sequence[Line], lexicon: Lexicon) -> list[list[Line]]:
    """The outermost ones, each with the lines that are set further in and with its own clauses."""
    statements: list[list[Line]] = []
    prefix, clause = re.compile(lexicon.prefix.encode()), re.compile(lexicon.clause.encode())
    for line in lines:
        last = statements[-1] if statements else None
        if last and (
            line.margin > last[0].margin
            or any(map(line.starts_with, (_CONTINUES, clause)))
            or (last[-1].margin == line.margin and last[-1].starts_with(prefix))
            or (line.starts_with(_CLOSES) and line.margin == last[0].margin)
        ):
            last.append(line)
        else:
            statements.append([line])
    return statements


def _closers(tokens: Sequence[re.Match[bytes]]) -> dict[int, int]:
    """Maps the index of each opening bracket to that of the bracket which closes it."""
    found, opened = {}, []
    for index, token in enumerate(tokens):
        if token[0] in OPENERS:
            opened.append((index, CLOSERS[OPENERS.index(token[0])]))
        elif opened and token[0] == opened[-1][1]:
            found[opened.pop()[0]] = index
    return found


def _goes_on(line: Line, token: bytes, margin: int) -> bool:
    return margin > line.margin and (token == b"." or bool(_LEAVES_OPEN.fullmatch(line.tokens[-1][0])))
