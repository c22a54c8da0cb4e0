"""PHP's mutation operators."""

from collections.abc import Iterator

from tree_sitter import Node

from pytest_xrepotest.languages.kit import operators as common
from pytest_xrepotest.languages.kit.operators import (
    ARITHMETIC,
    COMPARISON,
    CONSTANT,
    LOGIC,
    NEGATION,
    REMOVE_BRANCH,
    REMOVE_STATEMENT,
    REPLACE_BODY,
    RETURN_VALUE,
    replace,
)
from pytest_xrepotest.languages.kit.syntax import ancestors, body_of, field_text, parts, text, walk
from pytest_xrepotest.languages.php.coverage import live_nodes
from pytest_xrepotest.languages.php.syntax import SCOPES, yields
from pytest_xrepotest.protocols import Edit, Focal

_SWAPS: common.Swaps = {
    **common.COMMON_SWAPS,
    "**": {ARITHMETIC: "*"},
    "^": {ARITHMETIC: "&"},
    "%=": {ARITHMETIC: "*="},
    "<<=": {ARITHMETIC: ">>="},
    ">>=": {ARITHMETIC: "<<="},
    ".=": {ARITHMETIC: "="},
    "++": {ARITHMETIC: "--"},
    "--": {ARITHMETIC: "++"},
    "===": {COMPARISON: "!=="},
    "!==": {COMPARISON: "==="},
    "<>": {COMPARISON: "=="},
    "and": {LOGIC: "or"},
    "or": {LOGIC: "and"},
    "xor": {LOGIC: "or"},
}
_COMPARISONS = frozenset(token for token, swaps in _SWAPS.items() if COMPARISON in swaps)
#: A value of another type would only raise a TypeError, which any test that calls the function sees.
_PLAIN_VALUES = {
    "bool": ("true", "false"),
    "int": ("0",),
    "float": ("0.0",),
    "string": ("''",),
    "array": ("[]",),
    "iterable": ("[]",),
    "false": ("false",),
    "null": ("null",),
    "mixed": ("null",),
    "": ("null",),
}


def edits(focal: Focal) -> Iterator[Edit]:
    body = body_of(focal.function.node)
    yield from _other_bodies(focal.function.node, body)
    spared_until = 0
    for node in live_nodes(body):
        if node.start_byte < spared_until:
            continue
        if _is_spared(node):
            spared_until = node.end_byte
            continue
        yield from _tokens(node)
        yield from _constants(node)
        yield from _conditions(node)
        yield from _statements(node, body)


def _is_spared(node: Node) -> bool:
    """Assertions change no result, and the wording of an exception is rarely part of the contract."""
    if node.type == "expression_statement":
        return (node.text or b"").lstrip(b"\\").startswith(b"assert(")
    creation = node.parent if node.type == "arguments" else None
    return creation is not None and creation.parent is not None and creation.parent.type == "throw_expression"


def _tokens(node: Node) -> Iterator[Edit]:
    if node.type in ("binary_expression", "augmented_assignment_expression"):
        operator = node.child_by_field_name("operator")
        yield from common.swap_token(operator, _SWAPS)
        if text(operator) == "<=>":
            yield replace(node, COMPARISON, f"-({text(node)})")
        elif text(operator) == "instanceof":
            yield replace(node, NEGATION, f"!({text(node)})")
    elif node.type == "update_expression":
        for token in node.children:
            yield from common.swap_token(None if token.is_named else token, _SWAPS)
    elif node.type == "unary_op_expression" and (token := node.children[0]).type in ("!", "-", "~"):
        yield replace(token, NEGATION if token.type == "!" else ARITHMETIC, "")


def _constants(node: Node) -> Iterator[Edit]:
    if node.type not in ("integer", "float", "boolean", "string", "encapsed_string") or _is_label(node):
        return
    if node.type == "integer":
        yield from common.next_integer(node)
    elif node.type == "float":
        yield replace(node, CONSTANT, f"({text(node)} + 1)")
    elif node.type == "boolean":
        yield common.flip_boolean(node)
    elif not _is_pattern(node):
        yield replace(node, CONSTANT, "''" if node.named_children else "'mutant'")


def _is_label(literal: Node) -> bool:
    """A label decides where the run goes even if its own line never runs, and `break 2` is no value."""
    parent = literal.parent
    if parent is not None and parent.type == "unary_op_expression":
        parent = parent.parent
    places = ("case_statement", "match_condition_list", "break_statement", "continue_statement")
    # Within "$row[0]", a literal has a syntax of its own.
    return parent is None or parent.type in places or any(_is_string(outer) for outer in ancestors(literal))


def _is_string(node: Node) -> bool:
    return node.type in ("encapsed_string", "heredoc")


def _is_pattern(literal: Node) -> bool:
    """An empty regular expression is an error, not another behaviour."""
    argument = next((outer for outer in ancestors(literal) if outer.type == "argument"), None)
    if argument is None or argument.prev_named_sibling or not argument.parent or not argument.parent.parent:
        return False
    return field_text(argument.parent.parent, "function").lstrip("\\").startswith("preg_")


def _conditions(node: Node) -> Iterator[Edit]:
    if node.type not in ("if_statement", "else_if_clause", "conditional_expression", "while_statement"):
        if node.type == "foreach_statement":
            yield replace(parts(node)[0], REMOVE_BRANCH, "[]")
        return
    condition = node.child_by_field_name("condition")
    if condition is None:
        return
    yield replace(condition, REMOVE_BRANCH, "(false)")
    if node.type == "while_statement":
        return
    if node.type == "conditional_expression" or node.child_by_field_name("alternative"):
        yield replace(condition, REMOVE_BRANCH, "(true)")
    inner = parts(condition)[0] if condition.type == "parenthesized_expression" else condition
    # These have a mutant of their own that does the same.
    if inner.type != "unary_op_expression" and field_text(inner, "operator") not in (*_COMPARISONS, "instanceof"):
        yield replace(condition, NEGATION, f"(!({text(inner)}))")


def _statements(node: Node, body: Node) -> Iterator[Edit]:
    if node.type == "return_statement":
        scope = next(outer for outer in ancestors(node) if outer.type in SCOPES)
        for value in parts(node):
            # Without its `yield`, a function is no generator, even where that line is never reached.
            if not yields(value):
                yield from (replace(value, RETURN_VALUE, other) for other in plain_values(scope))
        if not parts(node) and node.parent != body:
            yield replace(node, REMOVE_STATEMENT, ";")
    elif _is_removable(node, body):
        yield replace(node, REMOVE_STATEMENT, ";")


def _is_removable(node: Node, body: Node) -> bool:
    if node.type == "break_statement":
        case = node.parent
        return case is None or case.type not in ("case_statement", "default_statement") or bool(case.next_named_sibling)
    if node.type == "expression_statement":
        return not yields(node) and not _introduces_variable(parts(node)[0], body)
    return node.type in ("continue_statement", "echo_statement", "unset_statement")


def _introduces_variable(expression: Node, body: Node) -> bool:
    """Without its first assignment a variable is undefined, which shows nothing about the test."""
    target = expression.child_by_field_name("left") if expression.type == "assignment_expression" else None
    if target is None or target.type != "variable_name" or body.parent is None:
        return False
    uses = (node for node in walk(body.parent) if node.type == "variable_name" and node.text == target.text)
    return next(uses) == target


def _other_bodies(function: Node, body: Node) -> Iterator[Edit]:
    if not parts(body):
        return
    returned = field_text(function, "return_type").lower()
    if yields(body):
        yield replace(body, REPLACE_BODY, "{ yield from []; }")
    elif returned in ("", "void") and field_text(function, "name").lower() != "__tostring":
        yield replace(body, REPLACE_BODY, "{}")
    else:
        yield from (replace(body, REPLACE_BODY, f"{{ return {value}; }}") for value in plain_values(function))


def plain_values(function: Node) -> tuple[str, ...]:
    if field_text(function, "name").lower() == "__tostring":
        return _PLAIN_VALUES["string"]
    if any(child.type == "reference_modifier" for child in function.children):
        return ()
    returned = field_text(function, "return_type").replace("?", "null|").lower()
    kinds = [kind.strip() for kind in returned.split("|")]
    values = tuple(value for kind in kinds for value in _PLAIN_VALUES.get(kind, ()))
    owner = function.parent.parent if function.type == "method_declaration" and function.parent else None
    is_static = any(child.type == "static_modifier" for child in function.children)
    if owner and not is_static and {"self", "static", field_text(owner, "name").lower()} & set(filter(None, kinds)):
        return (*values, "$this")
    return values
