"""Julia's tokens, and the valid Julia that its grammar lacks."""

import re
import unicodedata

from pytest_xrepotest.languages.kit.grammar import overwritten, swap
from pytest_xrepotest.languages.kit.lexicon import CHARACTER, CLOSERS, OPENERS, TRIPLE_QUOTED, Lexicon

_STRING = r'"(?:\\[\s\S]|\$\((?:[^()\n]|\([^()\n]*\)){0,200}\)|[^\\"])*"?'
LEXICON = Lexicon(r"#=[\s\S]*?(?:=#|\Z)|#.*", rf"{TRIPLE_QUOTED}|{_STRING}|`[^`]*`|(?<![\w)\]']){CHARACTER}")

_KEYWORDS = (
    "abstract|baremodule|begin|break|catch|const|continue|do|else|elseif|end|export|finally|for|function|global|if"
    "|import|in|isa|let|local|macro|module|mutable|outer|primitive|public|quote|return|struct|try|using|where|while"
)
_BEFORE_OPERAND = re.compile(rb"(?:\b(?:function|const|return|import|export|local|global|if)|@\w+) +\Z")


def _with_plain_ranges(source: bytes) -> bytes:
    """A `:` between spaces that answers no `?` makes a range."""
    pieces, questions = [], [0]
    for token in LEXICON.tokens(source):
        if token[0] in OPENERS:
            questions.append(0)
        elif token[0] in CLOSERS and len(questions) > 1:
            questions.pop()
        elif token[0] == b"?":
            questions[-1] += 1
        elif token[0] == b":" and re.fullmatch(rb"\s:\s", source[token.start() - 1 : token.end() + 1]):
            if questions[-1]:
                questions[-1] -= 1
            else:
                pieces.append((token.start(), b"|"))
    return overwritten(source, pieces)


def _with_plain_signs(source: bytes) -> bytes:
    """Many signs can be names, and an operator can have a suffix or be defined like any function."""

    def plain(found: re.Match[bytes]) -> bytes:
        signs = found[0].decode(errors="replace")
        if not any(unicodedata.category(each)[0] == "S" for each in signs):
            return found[0]
        before = source[max(found.start() - 20, 0) : found.start()]
        after = source[found.end() : found.end() + 20]
        has_left = re.search(rb"""[\w)\]}'"!\x80-\xff][ \t]*\.?\Z""", before)
        if (
            (has_left or re.match(rb" \w", after))
            and not _BEFORE_OPERAND.search(before)
            and not re.match(rb"[ \t]*[,)\]}]", after)
        ):
            is_suffixed = unicodedata.category(signs[0]) == "Sm" and not re.search(rb"\w\Z", before) and signs[1:]
            return b"|".ljust(len(found[0])) if is_suffixed and after[:1].isspace() else found[0]
        is_operator = (signs[0] in "√∛∜¬" and re.match(rb"\w", after)) or after[:1] == b"="
        return found[0] if is_operator else b"x" * len(found[0])

    return re.sub(rb"[\x80-\xff]+", plain, source)


CORRECTIONS = (
    # `a!=b` compares, and assigns nothing to `a!`.
    swap(r"(!)(?<=\w!)=(?!=)", "="),
    # After a macro, these start a call or a method.
    swap(r"@\w+ (isa|in)\(", "k", "_"),
)

REWRITES = (
    # Short escapes, a quote as a character, and a space that does not break.
    swap(r"('\\[xuU][0-9a-fA-F]{1,7}')|('{3})", "c", "_"),
    swap(r"\\(?:\\|(\$|x[0-9a-fA-F](?![0-9a-fA-F])|u(?![0-9a-fA-F]{4})|U(?![0-9a-fA-F]{8})))", "n", "n"),
    swap(r"(\xc2\xa0)", ""),
    # Interpolation within interpolation, and as the name of a function or of its parameter.
    swap(r"(\$)(?=\$)", "-"),
    swap(r"(\$)\w{1,80} ?->|\bfunction (\$)[\w!]+ end\b", "_"),
    # Symbols of keywords and of macros, and keywords as names.
    swap(rf"(?<![\w:)\]<>]):({_KEYWORDS})\b(?!!)", "k", "_"),
    swap(r"(?<![\w:]):(@)(?=\w)", "_"),
    swap(r"\b(public|where|in|isa)(?=\.[a-zA-Z_]|[,)]|::| = )|(?<=\S)[ (](public)\b", "k", "_"),
    swap(r'\b(var"[^"\n]{1,100}")', "v", "_"),
    swap(r"\bfunction ([^\s\w(][^\s(]{0,20}) end\b", "f", "_"),
    # `begin` as an index.
    swap(r"[\[,:] ?(begin)(?= ?[-+:,\]])", "first"),
    # Declarations.
    swap(r"^[ \t]*(const) (?=global |[^\s=(#]+(?: ?::[^=#\n]*|[ \t\r]*)(?:#.*)?$)", "@con"),
    swap(r"\b(primitive type) ", "struct"),
    swap(r"(?<=[\w ])(\.+@)(?=\w+(?:,|\r?$))", "m", "_"),
    swap(r"\babstract type [^;\n]{1,200}(;) ?end\b", ""),
    # The parameters of anonymous functions.
    swap(r"(@nospecialize)\([^()\n]{0,200}\) ?->|\bdo (@nospecialize)\b|[(,] ?(::)\w+ ?->", ""),
    swap(r"\bdo \w+( )(?=[\w@])", ";"),
    # A product can lack its sign, and `~` is an operator like any other.
    swap(
        r"\)(?!(?:end|do|for|if|in|isa|where|else)\b)([a-zA-Z]\w*|[\xce\xcf][\x80-\xbf])(?![\w(\[{.\x80-\xff])",
        "'",
        "'",
    ),
    swap(r" \.?(~) ", "|"),
    # Separators with nothing between them, and an assignment as the value of a broadcast one.
    swap(r"\[(;+)\]|(,)\s{0,200};(?!;)|\w(,) += | (\.)= \w+ = ", ""),
    # A block that holds only a semicolon.
    swap(r"^[ \t]*(?:if|elseif|else|for|while|try|catch)\b.*\n[ \t]*(;)[ \t\r]*$", ""),
    _with_plain_ranges,
    _with_plain_signs,
)
