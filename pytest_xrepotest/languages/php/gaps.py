"""PHP's tokens, and the valid PHP that its grammar lacks."""

from pytest_xrepotest.languages.kit.grammar import swap
from pytest_xrepotest.languages.kit.lexicon import DOUBLE_QUOTED, SINGLE_QUOTED, SLASH_COMMENTS, Lexicon

_HEREDOC = r"""<<<[ \t]*['"]?(?P<word>\w+)[\s\S]*?(?:^[ \t]*(?P=word)\b|\Z)"""

LEXICON = Lexicon(
    rf"{SLASH_COMMENTS}|#(?!\[).*",
    f"{_HEREDOC}|{DOUBLE_QUOTED}|{SINGLE_QUOTED}",
    prefix=r"#\[",
    opening=b"<?php\n",
)

REWRITES = (
    swap(r"(\(void\))", ""),
    swap(r"(?<![\w$>:])(exit|readonly)\((?!\))", "call", "_"),
    # A promoted property can be final.
    swap(r"[(,]\s*(final) (?=public|protected|readonly)", ""),
    swap(r"\binsteadof [\w\\]+((?:, ?[\w\\]+)+)", ""),
)
