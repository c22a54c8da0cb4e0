"""The pieces that languages make their mutation operators from."""

from collections.abc import Iterator, Mapping

from tree_sitter import Node

from pytest_xrepotest.languages.kit.syntax import text
from pytest_xrepotest.protocols import Edit

# The operators' names, as reports show them.
ARITHMETIC = "arithmetic"
COMPARISON = "comparison"
BOUNDARY = "boundary"
LOGIC = "logic"
NEGATION = "negation"
CONSTANT = "constant"
RETURN_VALUE = "return_value"
REMOVE_STATEMENT = "remove_statement"
REMOVE_BRANCH = "remove_branch"
REPLACE_BODY = "replace_body"

#: For each operator token, the operators that apply to it and what they put in its place.
Swaps = Mapping[str, Mapping[str, str]]

#: The tokens that the C family shares. A language adds its own to these.
COMMON_SWAPS: Swaps = {
    "+": {ARITHMETIC: "-"},
    "-": {ARITHMETIC: "+"},
    "*": {ARITHMETIC: "/"},
    "/": {ARITHMETIC: "*"},
    "%": {ARITHMETIC: "*"},
    "<<": {ARITHMETIC: ">>"},
    ">>": {ARITHMETIC: "<<"},
    "&": {ARITHMETIC: "|"},
    "|": {ARITHMETIC: "&"},
    "+=": {ARITHMETIC: "-="},
    "-=": {ARITHMETIC: "+="},
    "*=": {ARITHMETIC: "/="},
    "/=": {ARITHMETIC: "*="},
    "|=": {ARITHMETIC: "&="},
    "&=": {ARITHMETIC: "|="},
    "==": {COMPARISON: "!="},
    "!=": {COMPARISON: "=="},
    "<": {BOUNDARY: "<=", COMPARISON: ">="},
    "<=": {BOUNDARY: "<", COMPARISON: ">"},
    ">": {BOUNDARY: ">=", COMPARISON: "<="},
    ">=": {BOUNDARY: ">", COMPARISON: "<"},
    "&&": {LOGIC: "||"},
    "||": {LOGIC: "&&"},
}


def replace(node: Node, operator: str, replacement: str) -> Edit:
    return Edit(operator, node.start_byte, node.end_byte, replacement)


def swap_token(token: Node | None, swaps: Swaps = COMMON_SWAPS) -> Iterator[Edit]:
    if token is not None:
        for operator, replacement in swaps.get(text(token), {}).items():
            yield replace(token, operator, replacement)


def next_integer(literal: Node) -> Iterator[Edit]:
    """N becomes N + 1, for literals in base 2, 8, 10 or 16 without a suffix."""
    digits = text(literal).replace("_", "")
    try:
        value = int(digits, 0)
    except ValueError:
        return
    if digits[:2].lower() in ("0x", "0b", "0o"):
        # Base and width are kept, since some languages take a literal's type from them.
        yield replace(literal, CONSTANT, f"{digits[:2]}{value + 1:0{len(digits) - 2}{digits[1].lower()}}")
    else:
        yield replace(literal, CONSTANT, str(value + 1))


def flip_boolean(literal: Node) -> Edit:
    return replace(literal, CONSTANT, "false" if text(literal).lower() == "true" else "true")
