"""Ruby's tokens, and the valid Ruby that its grammar lacks."""

import re

from pytest_xrepotest.languages.kit.grammar import overwritten, swap
from pytest_xrepotest.languages.kit.lexicon import CLOSERS, DOUBLE_QUOTED, OPENERS, SINGLE_QUOTED, Lexicon

_HEREDOC = r"""<<(?:[~-]|(?=['"]?[A-Z]))['"`]?(?P<word>\w+)[\s\S]*?(?:^[ \t]*(?P=word)\r?$|\Z)"""
_REGEX = r"(?<=[(,~\[ ])/(?![ =])(?:\\.|[^\\/\n])*/"
_PERCENT = r"%[qQwWiIrsx]?(?:\{[^{}]*\}|\([^()]*\)|\[[^\[\]]*\])"
LEXICON = Lexicon(
    r"#.*|^=begin[\s\S]*?(?:^=end|\Z)|^__END__[\s\S]*",
    rf"""{_HEREDOC}|{_REGEX}|{_PERCENT}|\$\S|(?<=\s)\?['"`]|{DOUBLE_QUOTED}|{SINGLE_QUOTED}""",
    clause=r"(?:private|protected|public)[ \t\r]*[#\n]",
)

_LITERAL = re.compile(rb"""[<%/"'].""", re.DOTALL)
_ENDLESS_COMMAND = re.compile(
    rb"\bdef [\w.\x80-\xff]+[?!]?(?:\((?:[^()\n]|\([^()\n]*\))*\))? *=\s+!?[\w@.:&\x80-\xff]*[\w\x80-\xff][?!]?( ) *"
    rb"(?!(?:if|unless|while|until|rescue|and|or|do|in|then|end)\b)(?=[\w\x80-\xff\"'@$\[]|[:!*&%-][^\s=]|\*\*\w)"
    rb"(?:.*,\r?\n)*.*"
)
_NO_COMMAND = re.compile(rb"=\s+(?:if|unless|case|while|until|not|begin|for|defined\?) $")


def _with_endless_commands_as_operands(source: bytes) -> bytes:
    """`def f = puts a, b` has no room for brackets, so it becomes `def f = puts|a| b`."""
    pieces = []
    for found in _ENDLESS_COMMAND.finditer(source):
        if _NO_COMMAND.search(source, found.start(), found.end(1)):
            continue
        start, depth, last = found.end(1), 0, b","
        pieces.append((found.start(1), b"|"))
        for token in LEXICON.tokens(source[start : found.end()]):
            depth += (token[0] in OPENERS) - (token[0] in CLOSERS)
            around = token.string[max(token.start() - 1, 0) : token.end() + 1]
            if depth == 0 and last == b"," and token[0] in (b"*", b"&"):
                pieces.append((start + token.start(), b" "))
                continue
            if depth == 0 and (token[0] == b"," or re.fullmatch(rb"\w: ", around)):
                pieces.append((start + token.start(), b"|"))
            elif depth == 0 and around == b" =>":
                pieces.append((start + token.start(), b"||"))
            last = token[0]
    return overwritten(source, pieces)


_IN_CODE = (
    _with_endless_commands_as_operands,
    # Symbols of the globals that are named by a sign.
    swap(r":(\$[^\w\s-])", "gv"),
    # A character as a pattern.
    swap(r"(?:^[ \t]*in|\|) (\?\S)(?=\s)", ":c"),
    # A lambda's own variables.
    swap(r"-> ?\([\w, ]*\w(;)", ","),
    # A constant whose capital is not in ASCII.
    swap(r"\b(?:class|module) (?:\w+::)*([\xc0-\xff][\x80-\xbf]+)", "C", "_"),
    # An emoji as a symbol.
    swap(r":([\xf0-\xf4][\x80-\xff]+)", "s", "_"),
)


def _outside_literals(source: bytes) -> bytes:
    """The end of `/::$/` looks like the symbol `:$/`, and without it the pattern would swallow the methods below."""
    stand_in = source
    for rewrite in _IN_CODE:
        stand_in = rewrite(stand_in)
    if stand_in == source:
        return source
    literals = (token for token in LEXICON.tokens(source) if _LITERAL.match(token[0]))
    return overwritten(stand_in, ((token.start(), token[0]) for token in literals))


REWRITES = (_outside_literals,)
