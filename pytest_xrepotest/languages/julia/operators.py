"""Julia's mutation operators."""

from collections.abc import Iterator

from tree_sitter import Node

from pytest_xrepotest.languages.julia.syntax import as_function, body_of, macro_name
from pytest_xrepotest.languages.kit import operators
from pytest_xrepotest.languages.kit.operators import (
    ARITHMETIC,
    BOUNDARY,
    COMPARISON,
    CONSTANT,
    NEGATION,
    REMOVE_BRANCH,
    REMOVE_STATEMENT,
    REPLACE_BODY,
    RETURN_VALUE,
    Swaps,
    replace,
)
from pytest_xrepotest.languages.kit.syntax import parts, text, walk
from pytest_xrepotest.protocols import Edit, Focal

_PLAIN_SWAPS: Swaps = {
    **operators.COMMON_SWAPS,
    "÷": {ARITHMETIC: "*"},
    "//": {ARITHMETIC: "*"},
    "^": {ARITHMETIC: "*"},
    "\\": {ARITHMETIC: "*"},
    ">>>": {ARITHMETIC: "<<"},
    "⊻": {ARITHMETIC: "|"},
    "÷=": {ARITHMETIC: "*="},
    "%=": {ARITHMETIC: "*="},
    "<<=": {ARITHMETIC: ">>="},
    ">>=": {ARITHMETIC: "<<="},
    "===": {COMPARISON: "!=="},
    "!==": {COMPARISON: "==="},
    "≡": {COMPARISON: "≢"},
    "≢": {COMPARISON: "≡"},
    "≠": {COMPARISON: "=="},
    "≈": {COMPARISON: "≉"},
    "in": {COMPARISON: "∉"},
    "∈": {COMPARISON: "∉"},
    "∉": {COMPARISON: "∈"},
    "≤": {BOUNDARY: "<", COMPARISON: ">"},
    "≥": {BOUNDARY: ">", COMPARISON: "<"},
}
SWAPS: Swaps = {
    **_PLAIN_SWAPS,
    **{f".{token}": {name: f".{new}" for name, new in swaps.items()} for token, swaps in _PLAIN_SWAPS.items()},
}
#: These take ordinary code. What any other macro takes need not be an expression, so it is left alone.
PLAIN_MACROS = frozenset(
    {".", "assert", "async", "boundscheck", "fastmath", "inbounds", "inline", "lock", "noinline", "preserve"}
    | {"simd", "spawn", "sync", "threads", "view", "views"}
)
#: Types, quoted code and text, where an edit is nearly always meaningless or equivalent.
_NOT_COMPUTED = frozenset(
    {"curly_expression", "quote_expression", "quote_statement", "signature"}
    | {"string_literal", "prefixed_string_literal", "command_literal"}
)
_BLOCKS = frozenset(
    {"function_definition", "compound_statement", "do_clause", "for_statement", "while_statement", "let_statement"}
    | {"if_statement", "elseif_clause", "else_clause", "try_statement", "catch_clause", "finally_clause"}
)
_REMOVABLE = frozenset(
    {"call_expression", "broadcast_call_expression", "compound_assignment_expression"}
    | {"break_statement", "continue_statement"}
)


def edits(focal: Focal) -> Iterator[Edit]:
    body = body_of(focal.function.node)
    if not body:
        return
    yield Edit(REPLACE_BODY, body[0].start_byte, body[-1].end_byte, "nothing")
    if len(body) > 1 and body[-1].type not in (*_BLOCKS, "return_statement"):
        yield from _other_result(body[-1])
    # The first assignment makes a variable. Without it, any test that gets further would raise.
    known = {text(node) for node in walk(parts(focal.function.node)[0]) if node.type == "identifier"}
    waiting = body[::-1]
    while waiting:
        node = waiting.pop()
        if node.type in _NOT_COMPUTED or (node.type == "macrocall_expression" and macro_name(node) not in PLAIN_MACROS):
            yield from _new_text(node)
            continue
        yield from _expression_edits(node)
        if _is_statement(node) and node != body[-1]:
            yield from _removal(node, known)
        if node.type == "assignment":
            known.add(text(parts(node)[0]))
        waiting.extend(reversed(body_of(node) if as_function(node) else parts(node)))


def _expression_edits(node: Node) -> Iterator[Edit]:
    children = parts(node)
    if node.type in ("binary_expression", "compound_assignment_expression") and len(children) == 3:
        yield from operators.swap_token(children[1], SWAPS)
    elif node.type == "unary_expression" and text(children[0]) in ("!", ".!", "-"):
        yield replace(children[0], ARITHMETIC if text(children[0]) == "-" else NEGATION, "")
    elif node.type == "integer_literal":
        yield from operators.next_integer(node)
    elif node.type == "float_literal":
        yield from _next_float(node)
    elif node.type == "boolean_literal":
        yield operators.flip_boolean(node)
    elif node.type == "return_statement" and children:
        yield from _other_result(children[0])
    elif node.type in ("if_statement", "elseif_clause", "ternary_expression", "if_clause") and children:
        condition = children[0]
        yield replace(condition, NEGATION, f"!({text(condition)})")
        yield replace(condition, REMOVE_BRANCH, "false")
    elif node.type == "while_statement" and children:
        yield replace(children[0], REMOVE_BRANCH, "false")


def _other_result(value: Node) -> Iterator[Edit]:
    """Literals have their own operator, and a `throw` has no result."""
    if not value.type.endswith("_literal") and not text(value).startswith(("throw(", "error(")):
        yield replace(value, RETURN_VALUE, "nothing")


def _next_float(literal: Node) -> Iterator[Edit]:
    digits = text(literal).replace("_", "")
    if digits.replace(".", "", 1).isdecimal():
        yield replace(literal, CONSTANT, repr(float(digits) + 1))


def _new_text(node: Node) -> Iterator[Edit]:
    """A string that is an argument is nearly always a message, which tests rightly leave unchecked."""
    if node.type == "string_literal" and node.parent and not node.parent.type.endswith("argument_list"):
        yield replace(node, CONSTANT, '"mutant"' if text(node) == '""' else '""')


def _is_statement(node: Node) -> bool:
    parent = node.parent
    if parent is not None and parent.type == "macro_argument_list" and parent.parent is not None:
        return macro_name(parent.parent) == "inbounds" and _is_statement(parent.parent)
    return parent is not None and parent.type in _BLOCKS and node != parent.child_by_field_name("condition")


def _removal(statement: Node, known: set[str]) -> Iterator[Edit]:
    children = parts(statement)
    if statement.type == "binary_expression" and len(children) == 3 and text(children[1]) in ("&&", "||"):
        yield replace(statement, REMOVE_BRANCH, "nothing")
    elif statement.type == "assignment":
        target = children[0]
        if target.type in ("index_expression", "field_expression") or text(target) in known:
            yield replace(statement, REMOVE_STATEMENT, "nothing")
    elif statement.type in _REMOVABLE or macro_name(statement) == "assert" or text(statement) == "return":
        yield replace(statement, REMOVE_STATEMENT, "nothing")
