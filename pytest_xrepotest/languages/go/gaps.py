"""Go's tokens, and the valid Go that its grammar lacks."""

from pytest_xrepotest.languages.kit.grammar import swap
from pytest_xrepotest.languages.kit.lexicon import CHARACTER, SLASH_COMMENTS, Lexicon

LEXICON = Lexicon(SLASH_COMMENTS, rf'"(?:\\.|[^\\"\n])*"?|`[^`]*`|{CHARACTER}', clause=r"case\b|\w+:\s")

REWRITES = (
    # The grammar wants a type as the first argument of whatever is called `new`. Go 1.26 takes a value too.
    swap(r"\b(new)\((?![\[*(<]|(?:map|chan|func|struct|interface)\b)", "wen"),
)
