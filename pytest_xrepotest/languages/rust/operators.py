"""Rust's mutation operators."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from pytest_xrepotest.languages.kit import operators as shared
from pytest_xrepotest.languages.kit.operators import replace
from pytest_xrepotest.languages.kit.syntax import body_of, field_text, parts, text
from pytest_xrepotest.languages.rust import syntax
from pytest_xrepotest.protocols import Edit, Focal

_SWAPS: shared.Swaps = {
    **shared.COMMON_SWAPS,
    "^": {shared.ARITHMETIC: "&"},
    "^=": {shared.ARITHMETIC: "&="},
    "%=": {shared.ARITHMETIC: "/="},
    "<<=": {shared.ARITHMETIC: ">>="},
    ">>=": {shared.ARITHMETIC: "<<="},
}
_RANGES: shared.Swaps = {"..": {shared.BOUNDARY: "..="}, "..=": {shared.BOUNDARY: ".."}}
# A macro's arguments are not parsed. The rest are types, or other functions.
_OPAQUE = ("token_tree", "attribute_item", "type_arguments", "array_type", "function_item", "enum_item", "impl_item")
# Their arguments change no result.
_HINTS = re.compile(r"(^|\.|::)(with_capacity|reserve|reserve_exact|expect)$")
_REMOVABLE = (
    *("call_expression", "macro_invocation", "try_expression", "await_expression"),
    *("assignment_expression", "compound_assignment_expr", "break_expression", "continue_expression"),
)
_NUMBER = re.compile(r"(0x[0-9a-fA-F_]+?|[0-9][0-9ob_]*?)(_*[iu](?:8|16|32|64|128|size))?")
_DECIMAL = re.compile(r"([0-9_]+)(\.[0-9_]*)(f32|f64)?")
_VALUES = {
    r"\(\)|": ("()",),
    "bool": ("true", "false"),
    r"[iu](8|16|32|64|128|size)": ("0", "1"),
    "f32|f64": ("0.0", "1.0"),
    "char": ("'?'",),
    "String": ("String::new()",),
    r"&('\w+ )?str": ('""',),
    r"&('\w+ )?\[[^;]*\]": ("&[]",),
    r"Vec<.*>": ("Vec::new()",),
    r"(\w+::)*Option<.*>": ("None",),
    r"(\w+::)*fmt::Result": ("Ok(())",),
}


def edits(focal: Focal) -> Iterator[Edit]:
    function = focal.function.node
    body = body_of(function)
    values = _values(" ".join(field_text(function, "return_type").split()))
    for value in values or ("Default::default()",):
        yield replace(body, shared.REPLACE_BODY, "{}" if value == "()" else f"{{ {value} }}")
    for result in _results(body):
        if values == _VALUES["bool"] and result.type != "boolean_literal":
            yield replace(result, shared.RETURN_VALUE, f"!({text(result)})")
        elif values and values[0] != "()" and not result.type.endswith("_literal"):
            yield replace(result, shared.RETURN_VALUE, values[0])
    for node in _mutable_nodes(body):
        yield from _operator_edits(node)
        yield from _literal_edits(node)
        yield from _control_edits(node)


def _mutable_nodes(body: Node, *, skip: tuple[str, ...] = ()) -> Iterator[Node]:
    waiting = [body]
    while waiting:
        node = waiting.pop()
        # Code under `#[cfg]` may not be compiled at all, and then nothing could kill its mutants.
        is_optional = node.is_named and any("cfg" in mark for mark in syntax.attributes(node))
        if node.type not in (*_OPAQUE, *skip) and not is_optional:
            yield node
            waiting += _mutable_children(node)[::-1]


def _mutable_children(node: Node) -> list[Node]:
    if node.type == "call_expression" and _HINTS.search(field_text(node, "function")):
        return node.named_children[:1]
    # A changed pattern can matter on a line that coverage shows as unreached, so only the guard is mutated.
    return node.children_by_field_name("condition") if node.type == "match_pattern" else node.named_children


def _values(kind: str) -> tuple[str, ...]:
    """Plain values of a type, as far as its name tells."""
    for pattern, values in _VALUES.items():
        if re.fullmatch(pattern, kind):
            return values
    if result := re.fullmatch(r"(?:\w+::)*Result<(\(.*?\)|[^,]*)(,.*)?>", kind):
        return tuple(f"Ok({value})" for value in _values(result[1]))
    if members := re.fullmatch(r"\(([^<(]*,[^<(]*)\)", kind):
        each = [_values(member.strip()) for member in members[1].split(",") if member.strip()]
        return (f"({''.join(f'{values[0]}, ' for values in each).strip()})",) if all(each) else ()
    return ()


def _results(body: Node) -> Iterator[Node]:
    """The expressions whose value the function returns."""
    nodes = _mutable_nodes(body, skip=("closure_expression", "async_block"))
    waiting = [body, *(value for node in nodes if node.type == "return_expression" for value in parts(node))]
    while waiting:
        node = waiting.pop()
        if node.type in ("block", "else_clause", "expression_statement", "unsafe_block"):
            waiting += [last for last in parts(node)[-1:] if not text(last).endswith(";")]
        elif node.type == "if_expression":
            waiting += filter(None, map(node.child_by_field_name, ("consequence", "alternative")))
        elif node.type == "match_expression":
            waiting += filter(None, (arm.child_by_field_name("value") for arm in parts(body_of(node))))
        elif node.type not in ("return_expression", "loop_expression") and not text(node).startswith("unreachable!"):
            yield node


def _operator_edits(node: Node) -> Iterator[Edit]:
    if node.type in ("binary_expression", "compound_assignment_expr"):
        after_cast = re.search(r"\bas\s+\w+$", field_text(node, "left"))
        for edit in shared.swap_token(node.child_by_field_name("operator"), _SWAPS):
            # After a type, `<` opens its arguments.
            if not (after_cast and edit.replacement in ("<", "<<")):
                yield edit
    elif node.type == "range_expression" and len(parts(node)) == 2:
        yield from shared.swap_token(node.children[1], _RANGES)
    elif node.type == "unary_expression" and node.children[0].type in ("!", "-"):
        yield replace(node.children[0], shared.NEGATION, "")


def _literal_edits(node: Node) -> Iterator[Edit]:
    literal = text(node) if node.type.endswith("_literal") else ""
    if not literal or (node.parent and node.parent.type in ("field_expression", "field_initializer_list")):
        return
    if node.type == "boolean_literal":
        yield shared.flip_boolean(node)
    elif node.type == "integer_literal" and (number := _NUMBER.fullmatch(literal)):
        digits = number[1].replace("_", "")
        if not number[2]:
            yield from shared.next_integer(node)
        else:
            yield replace(node, shared.CONSTANT, f"{int(digits, 10 if digits.isdigit() else 0) + 1}{number[2]}")
    elif node.type == "float_literal" and (decimal := _DECIMAL.fullmatch(literal)):
        yield replace(node, shared.CONSTANT, f"{int(decimal[1].replace('_', '')) + 1}{decimal[2]}{decimal[3] or ''}")
    elif node.type == "string_literal" and literal.startswith('"'):
        yield replace(node, shared.CONSTANT, '"?"' if literal == '""' else '""')
    elif node.type == "char_literal" and (character := re.fullmatch(r"(b?)'([ -%(-Z\]-}])'", literal)):
        yield replace(node, shared.CONSTANT, f"{character[1]}'{chr(ord(character[2]) + 1)}'")


def _control_edits(node: Node) -> Iterator[Edit]:
    condition = node.child_by_field_name("condition")
    if node.type == "expression_statement" and text(node).endswith(";"):
        is_check = text(node).startswith(("debug_assert", "unreachable!"))
        if node.children[0].type in _REMOVABLE and not is_check and not syntax.attributes(node):
            yield replace(node, shared.REMOVE_STATEMENT, "")
    elif condition and condition.type not in ("let_condition", "let_chain"):
        yield replace(condition, shared.REMOVE_BRANCH, "false")
        if node.child_by_field_name("alternative"):
            yield replace(condition, shared.REMOVE_BRANCH, "true")
        # Comparisons and `!` are already negated by their own operators.
        if condition.type not in ("binary_expression", "unary_expression"):
            yield replace(condition, shared.NEGATION, f"!({text(condition)})")
    elif node.type in ("if_expression", "while_expression", "for_expression"):
        block = node.child_by_field_name("consequence") or body_of(node)
        if not node.child_by_field_name("alternative"):
            yield replace(block, shared.REMOVE_BRANCH, "{}" if node.type == "if_expression" else "{ break; }")
    elif node.type == "match_block":
        *arms, last = parts(node) or [node]
        if field_text(last, "pattern") == "_":
            yield from (replace(arm, shared.REMOVE_BRANCH, "") for arm in arms if not text(arm).startswith("#"))
