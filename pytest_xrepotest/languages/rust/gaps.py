"""Rust's tokens, and the valid Rust that its grammar lacks."""

from pytest_xrepotest.languages.kit.grammar import swap
from pytest_xrepotest.languages.kit.lexicon import CHARACTER, DOUBLE_QUOTED, SLASH_COMMENTS, Lexicon

_RAW = r'\b[bc]?r(?P<hashes>#*)"[\s\S]*?(?:"(?P=hashes)|\Z)'
LEXICON = Lexicon(SLASH_COMMENTS, f"{_RAW}|{DOUBLE_QUOTED}|{CHARACTER}", prefix=r"#\[")

_ATTRIBUTE = r"#\[[^\[\]\n]{1,200}\]"

REWRITES = (
    # Tokens that only macros take, and macros with the name of a keyword or a type.
    swap(r"(~)(?!const\b)|(\$)(?=[)\]}])", "-"),
    swap(r"\b(try|str|bool|char|[iuf](?:8|16|32|64|128|size))!(?=[(\[{])", "m", "_"),
    # What an `unsafe extern` block declares.
    swap(r"\b(safe) (?=fn\b|static\b)|\b(unsafe) (?=static\b)", ""),
    # Attributes on a field of a pattern, on a closure and on its parameters.
    swap(
        rf"[|=] ?({_ATTRIBUTE})|({_ATTRIBUTE})(?=\s+(?:ref |mut )*[a-z_]\w*(?:: (?:ref |mut )*[a-z_]\w*)?\s*[,}}])", ""
    ),
    swap(r"\b(for<[\w', ]+>) ?(?=\||move\b)", ""),
    swap(r"\bdyn ('\w+ \+)", ""),
    # A bound on the unit type.
    swap(r"(?:\bwhere|,|^)[ \t]*(\(\)):", "T"),
    # A negative number as a generic argument, and a field's number in a pattern.
    swap(r"(?:::<|, ?)(-)\d+>", ""),
    swap(r"[{,] (\d+): ", "f", "_"),
    # An assignment that takes a struct apart.
    swap(r", (\.\.) \} = ", ""),
)
