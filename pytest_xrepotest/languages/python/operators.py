"""Python's mutation operators."""

from collections.abc import Iterator
from dataclasses import replace as with_fields

from tree_sitter import Node

from pytest_xrepotest.languages.kit import operators as op
from pytest_xrepotest.languages.kit.syntax import ancestors, field_text, text, walk
from pytest_xrepotest.languages.python.syntax import definition_in, docstring, parts, statements
from pytest_xrepotest.protocols import Edit, Focal

_SWAPS: op.Swaps = {
    **op.COMMON_SWAPS,
    "//": {op.ARITHMETIC: "*"},
    "**": {op.ARITHMETIC: "*"},
    "^": {op.ARITHMETIC: "&"},
    "//=": {op.ARITHMETIC: "*="},
    "%=": {op.ARITHMETIC: "*="},
    "and": {op.LOGIC: "or"},
    "or": {op.LOGIC: "and"},
    "is": {op.COMPARISON: "is not"},
    "is not": {op.COMPARISON: "is"},
    "in": {op.COMPARISON: "not in"},
    "not in": {op.COMPARISON: "in"},
}
#: Built-in functions that Python code uses where other languages have an operator.
_CALL_SWAPS: op.Swaps = {
    "min": {op.COMPARISON: "max"},
    "max": {op.COMPARISON: "min"},
    "any": {op.LOGIC: "all"},
    "all": {op.LOGIC: "any"},
}
_SCOPES = ("function_definition", "lambda", "class_definition")
# Annotations and patterns are no ordinary expressions, and an assertion's failure is no behaviour.
_UNTOUCHED = ("type", "case_pattern", "assert_statement", "format_specifier", "decorator")
_STRINGS = ("string", "concatenated_string")


def edits(focal: Focal) -> Iterator[Edit]:
    body = statements(focal.function)
    if body:
        yield from (_keeping_lines(edit, focal.source) for edit in _all_edits(focal.function.node, body))


def _all_edits(function: Node, body: list[Node]) -> Iterator[Edit]:
    last = body[-1].end_byte
    is_generator = any(node.type == "yield" for each in body for node in walk(each, skip=_SCOPES))
    returns_truth = field_text(definition_in(function), "return_type") == "bool"
    nothing = ("return True", "return False") if returns_truth else ("return None",)
    for replacement in ("return; yield",) if is_generator else nothing:
        yield Edit(op.REPLACE_BODY, body[0].start_byte, last, replacement)
    assigned = {text(node) for node in walk(definition_in(function).child_by_field_name("parameters") or function)}
    for node in (node for statement in body for node in walk(statement, skip=_UNTOUCHED) if node.is_named):
        yield from _operator_edits(node)
        yield from _constant_edits(node)
        yield from _control_edits(node)
        if _is_removable(node, assigned):
            yield op.replace(node, op.REMOVE_STATEMENT, "pass")
        if node.type == "assignment":
            assigned.add(field_text(node, "left"))


def _operator_edits(node: Node) -> Iterator[Edit]:
    if node.type == "comparison_operator":
        for token in node.children_by_field_name("operators"):
            yield from op.swap_token(token, _SWAPS)
    elif node.type in ("binary_operator", "boolean_operator", "augmented_assignment"):
        left = node.child_by_field_name("left")
        # After a string, `%` formats, and any other operator would only raise.
        if not (left and left.type in _STRINGS and field_text(node, "operator") == "%") and not _is_message(node):
            yield from op.swap_token(node.child_by_field_name("operator"), _SWAPS)
    elif node.type == "not_operator":
        yield op.replace(node, op.NEGATION, f"({field_text(node, 'argument')})")
    elif node.type == "unary_operator" and text(node)[0] != "+" and not field_text(node, "argument")[:1].isdigit():
        yield op.replace(node, op.ARITHMETIC, f"({field_text(node, 'argument')})")
    elif node.type == "call":
        yield from op.swap_token(node.child_by_field_name("function"), _CALL_SWAPS)


def _constant_edits(node: Node) -> Iterator[Edit]:
    if node.type == "integer":
        yield from op.next_integer(node)
    elif node.type == "float" and text(node)[-1] not in "jJ":
        yield op.replace(node, op.CONSTANT, f"({text(node)} + 1)")
    elif node.type in ("true", "false"):
        yield op.replace(node, op.CONSTANT, str(node.type == "false"))
    elif node.type in _STRINGS and _is_data(node):
        first = node if node.type == "string" else parts(node)[0]
        prefix = "b" if "b" in text(first.children[0]).lower() else ""
        has_text = any(each.type in ("string_content", "interpolation") for each in walk(node))
        yield op.replace(node, op.CONSTANT, f'{prefix}""' if has_text else f'{prefix}"mutant"')


def _control_edits(node: Node) -> Iterator[Edit]:
    condition = _condition(node)
    if condition:
        # A comparison or a `not` gets negated by its own operator.
        if condition.type not in ("comparison_operator", "not_operator"):
            yield op.replace(condition, op.NEGATION, f"(not ({text(condition)}))")
        for fixed in ("(False)",) if node.type == "while_statement" else ("(True)", "(False)"):
            yield op.replace(condition, op.REMOVE_BRANCH, fixed)
    elif node.type == "for_statement" and node.children[0].type != "async":
        yield op.replace(node.child_by_field_name("right") or node, op.REMOVE_BRANCH, "()")
    elif node.type in ("return_statement", "yield") and not any(each.type == "from" for each in node.children):
        for value in parts(node):
            if value.type not in ("none", "true", "false") and not _yields(value):
                yield op.replace(value, op.RETURN_VALUE, "(None)")


def _condition(node: Node) -> Node | None:
    if node.type in ("if_statement", "elif_clause", "while_statement"):
        return node.child_by_field_name("condition")
    if node.type in ("conditional_expression", "if_clause"):
        return parts(node)[node.type == "conditional_expression"]
    return None


def _is_removable(node: Node, assigned: set[str]) -> bool:
    """Statements that are there for their effect."""
    if node.type != "expression_statement":
        return node.type in ("raise_statement", "delete_statement", "break_statement", "continue_statement")
    inner = parts(node)[0]
    if inner.type == "assignment" and (left := inner.child_by_field_name("left")):
        # Without its first assignment a local variable is only a NameError.
        is_known = left.type in ("attribute", "subscript") or text(left) in assigned
        return is_known and inner.child_by_field_name("right") is not None and not _yields(inner)
    return inner.type in ("call", "await", "augmented_assignment") and not _yields(inner)


def _yields(node: Node) -> bool:
    return any(each.type == "yield" for each in walk(node))


def _is_data(string: Node) -> bool:
    """Whether a string is neither a docstring, nor a message, nor a part of another string."""
    holders = list(ancestors(string))
    is_docstring = len(holders) > 2 and docstring(holders[2]) == holders[0]
    return not (is_docstring or _is_message(string) or any(each.type in _STRINGS for each in holders))


def _is_message(node: Node) -> bool:
    called = (field_text(each, "function") for each in ancestors(node) if each.type == "call")
    logs = any(name.endswith((".warn", ".warning", ".debug", ".info", ".error", ".exception")) for name in called)
    return logs or any(each.type == "raise_statement" for each in ancestors(node))


def _keeping_lines(edit: Edit, source: bytes) -> Edit:
    """Lines that an edit loses go inside brackets, since more of the statement may follow it."""
    lost = "\n" * (source.count(b"\n", edit.start, edit.end) - edit.replacement.count("\n"))
    if not lost or edit.operator == op.REPLACE_BODY:
        return edit
    return with_fields(edit, replacement=f"({'None' if edit.replacement == 'pass' else edit.replacement}{lost})")
