"""Go's mutation operators.

Go refuses unused variables and imports, so code that an edit takes out stays in the text, where it never runs.
"""

import re
from collections.abc import Iterator

from tree_sitter import Node

from pytest_xrepotest.languages.go.syntax import CLAUSES, FUNCTIONS, is_statement, parameter_names, statements_in
from pytest_xrepotest.languages.kit import operators as shared
from pytest_xrepotest.languages.kit.operators import replace
from pytest_xrepotest.languages.kit.syntax import ancestors, body_of, field_text, parts, text, walk
from pytest_xrepotest.protocols import Edit, Focal

_SWAPS: shared.Swaps = {
    **shared.COMMON_SWAPS,
    "^": {shared.ARITHMETIC: "&"},
    "&^": {shared.ARITHMETIC: "&"},
    "%=": {shared.ARITHMETIC: "*="},
    "^=": {shared.ARITHMETIC: "&="},
    "&^=": {shared.ARITHMETIC: "&="},
    "<<=": {shared.ARITHMETIC: ">>="},
    ">>=": {shared.ARITHMETIC: "<<="},
    "++": {shared.ARITHMETIC: "--"},
    "--": {shared.ARITHMETIC: "++"},
}
_STRINGS = ("interpreted_string_literal", "raw_string_literal")
_REMOVABLE = tuple(
    f"{kind}_statement"
    for kind in ("expression", "assignment", "inc", "dec", "send", "go", "defer", "break", "continue")
)
_NILABLE = tuple(f"{kind}_type" for kind in ("pointer", "slice", "map", "channel", "function", "interface"))
_NUMBER = re.compile(r"u?int(8|16|32|64|ptr)?|float(32|64)|complex(64|128)|byte|rune")
#: A type's zero value, then another one where that is easy to write.
_VALUES = {"bool": ("false", "true"), "string": ('""', '"mutant"'), "error": ("nil",), "any": ("nil",)}


def edits(focal: Focal) -> Iterator[Edit]:
    function = focal.function.node
    yield from _replace_body(function)
    for node in walk(body_of(function)):
        yield from _change_operator(node)
        yield from _change_constant(node)
        yield from _change_branch(node)
        if node.type == "return_statement":
            yield from _change_return(node)
        elif node.type in _REMOVABLE and is_statement(node) and not _does_nothing(node):
            yield replace(node, shared.REMOVE_STATEMENT, f"if false {{ {text(node)} }}")


def _does_nothing(statement: Node) -> bool:
    holder = next(outer for outer in ancestors(statement) if outer.type != "statement_list")
    ends_a_case = holder.type in CLAUSES and statement == list(statements_in(holder))[-1]
    return text(statement).startswith("_ =") or (ends_a_case and text(statement) == "break")


def _change_operator(node: Node) -> Iterator[Edit]:
    if node.type in ("binary_expression", "assignment_statement"):
        operands = (
            each for part in parts(node) for each in (parts(part) if part.type == "expression_list" else [part])
        )
        joins_text = field_text(node, "operator") in ("+", "+=") and any(each.type in _STRINGS for each in operands)
        if not joins_text:
            yield from shared.swap_token(node.child_by_field_name("operator"), _SWAPS)
    elif node.type in ("inc_statement", "dec_statement"):
        yield from shared.swap_token(node.children[-1], _SWAPS)
    elif node.type == "unary_expression" and field_text(node, "operator") in ("!", "-", "^"):
        yield replace(node, shared.NEGATION, field_text(node, "operand"))


def _change_constant(node: Node) -> Iterator[Edit]:
    if node.type in ("true", "false"):
        yield shared.flip_boolean(node)
    elif node.type == "int_literal" and not _is_capacity(node):
        if re.fullmatch(r"0[0-7]+", text(node)):
            yield replace(node, shared.CONSTANT, f"0{int(text(node), 8) + 1:o}")
        else:
            yield from shared.next_integer(node)
    elif node.type in ("float_literal", "rune_literal"):
        yield replace(node, shared.CONSTANT, f"({text(node)} + 1)")
    elif node.type in _STRINGS and node.parent and node.parent.type != "field_declaration":
        yield replace(node, shared.CONSTANT, '"mutant"' if len(text(node)) == 2 else '""')


def _is_capacity(literal: Node) -> bool:
    """The room that `make` reserves changes no result."""
    for outer in ancestors(literal):
        if outer.type == "call_expression" and field_text(outer, "function") == "make":
            arguments = parts(outer.child_by_field_name("arguments"))
            return bool(arguments) and (
                arguments[0].type == "map_type" or any(each.start_byte <= literal.start_byte for each in arguments[2:])
            )
    return False


def _change_branch(node: Node) -> Iterator[Edit]:
    condition = node.child_by_field_name("condition") if node.type == "if_statement" else None
    if condition:
        yield replace(condition, shared.REMOVE_BRANCH, f"false && ({text(condition)})")
        if node.child_by_field_name("alternative"):
            yield replace(condition, shared.REMOVE_BRANCH, f"true || ({text(condition)})")
        # A comparison and a `!` are already negated by their own operators.
        if field_text(condition, "operator") in ("", "&&", "||"):
            yield replace(condition, shared.NEGATION, f"!({text(condition)})")
    elif node.type in CLAUSES and node.parent and not _must_return(node.parent):
        statements = list(statements_in(node))
        if statements and (len(statements) > 1 or statements[0].type not in _REMOVABLE):
            yield Edit(shared.REMOVE_BRANCH, statements[0].start_byte, statements[0].start_byte, "break; ")
    elif node.type == "for_statement" and not _must_return(node):
        yield _first_in(body_of(node), shared.REMOVE_BRANCH, "break")


def _must_return(statement: Node) -> bool:
    """Whether a statement is the last of a function with results, and so does not build with a `break`."""
    function = _function_around(statement)
    return bool(_result_types(function)) and statement in list(statements_in(body_of(function)))[-1:]


def _function_around(node: Node) -> Node:
    return next(outer for outer in ancestors(node) if outer.type in (*FUNCTIONS, "func_literal"))


def _change_return(statement: Node) -> Iterator[Edit]:
    function = _function_around(statement)
    types, values = _result_types(function), [each for part in parts(statement) for each in parts(part)]
    if not types:
        yield replace(statement, shared.REMOVE_STATEMENT, "if false { return }")
        return
    if len(values) != len(types):
        # A bare return, or a call that gives all the results.
        yield Edit(shared.RETURN_VALUE, statement.start_byte, statement.start_byte, f"return {_zeros(types)}; ")
        return
    parameters = parameter_names(function, "receiver", "parameters", "result")
    for value, kind in zip(values, types, strict=True):
        # Literals have their own operator.
        if value.type in ("true", "false", "nil", "int_literal", *_STRINGS):
            continue
        if value.type == "composite_literal" and not parts(value.child_by_field_name("body")):
            continue
        needed = any(each.type.endswith("identifier") and text(each) not in parameters for each in walk(value))
        for other in _values(kind)[: 2 if text(kind) == "bool" else 1]:
            if not needed:
                yield replace(value, shared.RETURN_VALUE, other)
            elif not any("\n" in text(each) for each in values if each is not value):
                changed = ", ".join(other if each is value else text(each) for each in values)
                yield Edit(shared.RETURN_VALUE, statement.start_byte, statement.start_byte, f"return {changed}; ")


def _replace_body(function: Node) -> Iterator[Edit]:
    types, body = _result_types(function), body_of(function)
    if parts(body):
        yield _first_in(body, shared.REPLACE_BODY, f"return {_zeros(types)}".strip())
        if any(len(_values(kind)) > 1 for kind in types):
            yield _first_in(body, shared.REPLACE_BODY, f"return {', '.join(_values(kind)[-1] for kind in types)}")


def _first_in(block: Node, operator: str, statement: str) -> Edit:
    return Edit(operator, block.start_byte + 1, block.start_byte + 1, f" {statement};")


def _result_types(function: Node) -> list[Node]:
    result = function.child_by_field_name("result")
    if result is None or result.type != "parameter_list":
        return [result] if result else []
    return [
        each.child_by_field_name("type") or each
        for each in parts(result)
        for _ in range(len(each.children_by_field_name("name")) or 1)
    ]


def _zeros(types: list[Node]) -> str:
    return ", ".join(_values(kind)[0] for kind in types)


def _values(kind: Node) -> tuple[str, ...]:
    if kind.type in _NILABLE:
        return ("nil",)
    if _NUMBER.fullmatch(text(kind)):
        return ("0", "1")
    one_line = text(kind).replace("{\n", "{").replace("\n", ";")
    return _VALUES.get(text(kind), (f"*new({one_line})",))
