"""Ruby's mutation operators."""

from collections.abc import Iterator
from dataclasses import replace as with_fields

from tree_sitter import Node

from pytest_xrepotest.languages.kit import operators as op
from pytest_xrepotest.languages.kit.syntax import ancestors, field_text, text, walk
from pytest_xrepotest.languages.ruby.syntax import statements
from pytest_xrepotest.protocols import Edit, Focal

_SWAPS: op.Swaps = {
    **op.COMMON_SWAPS,
    "**": {op.ARITHMETIC: "*"},
    "^": {op.ARITHMETIC: "&"},
    "%=": {op.ARITHMETIC: "*="},
    "=~": {op.COMPARISON: "!~"},
    "!~": {op.COMPARISON: "=~"},
    "and": {op.LOGIC: "or"},
    "or": {op.LOGIC: "and"},
    "||=": {op.LOGIC: "&&="},
    "&&=": {op.LOGIC: "||="},
    "..": {op.BOUNDARY: "..."},
    "...": {op.BOUNDARY: ".."},
}
#: Methods that Ruby code uses where other languages have an operator.
_METHOD_SWAPS: op.Swaps = {
    "min": {op.COMPARISON: "max"},
    "max": {op.COMPARISON: "min"},
    "any?": {op.LOGIC: "all?"},
    "all?": {op.LOGIC: "any?"},
    "select": {op.NEGATION: "reject"},
    "reject": {op.NEGATION: "select"},
}
_BRANCHES = ("if", "elsif", "if_modifier", "unless", "unless_modifier", "conditional")
_LOOPS = ("while", "until", "while_modifier", "until_modifier")
_SEQUENCES = ("body_statement", "block_body", "then", "else", "do", "begin", "ensure")
_CLAUSES = ("rescue", "else", "ensure")
_LITERALS = ("nil", "true", "false")
_MESSAGES = ("raise", "fail", "warn")


def edits(focal: Focal) -> Iterator[Edit]:
    body = focal.function.node.child_by_field_name("body")
    if body is None:
        return
    heredocs = [node for node in walk(focal.function.node) if node.type in ("heredoc_beginning", "heredoc_body")]
    for edit in _all_edits(body, focal.function.name):
        inside = [node.type for node in heredocs if edit.start <= node.start_byte < edit.end]
        # A heredoc's text lies outside its statement, and must go with it or not at all.
        if 2 * inside.count("heredoc_body") == len(inside):
            yield _keeping_lines(edit, focal.source)


def _all_edits(body: Node, name: str) -> Iterator[Edit]:
    for value in ("true", "false") if name.endswith("?") else ("nil",):
        yield op.replace(body, op.REPLACE_BODY, value)
    # What these return is thrown away, so their last statement is one like any other.
    if name != "initialize" and not (name.endswith("=") and name[0].isalpha()):
        for result in _results(body):
            yield from _to_nil(result)
    assigned: set[str] = set()
    for node in walk(body):
        if node.is_named:
            yield from _operator_edits(node)
            yield from _constant_edits(node)
            yield from _control_edits(node)
            if _is_removable(node, assigned):
                yield op.replace(node, op.REMOVE_STATEMENT, "nil")
            if node.type == "assignment":
                assigned.add(field_text(node, "left"))


def _operator_edits(node: Node) -> Iterator[Edit]:
    token = node.child_by_field_name("operator")
    right = node.child_by_field_name("right")
    if node.type == "binary" and text(token) == "<=>":
        yield op.replace(node, op.COMPARISON, f"({text(right)}) <=> ({field_text(node, 'left')})")
    elif node.type == "binary" and text(token) == "<<" and right and right.type != "integer":
        return  # It appends, and `>>` would only raise.
    elif node.type in ("binary", "operator_assignment") or (node.type == "range" and node.child_by_field_name("end")):
        yield from op.swap_token(token, _SWAPS)
    elif node.type == "unary" and text(token) in ("!", "not"):
        yield op.replace(node, op.NEGATION, field_text(node, "operand"))
    elif node.type == "unary" and text(token) == "-" and not field_text(node, "operand")[:1].isdigit():
        yield op.replace(node, op.ARITHMETIC, field_text(node, "operand"))
    elif node.type == "call" and node.child_by_field_name("receiver"):
        yield from op.swap_token(node.child_by_field_name("method"), _METHOD_SWAPS)


def _constant_edits(node: Node) -> Iterator[Edit]:
    if node.type == "integer":
        yield from op.next_integer(node)
    elif node.type == "float":
        yield op.replace(node, op.CONSTANT, repr(float(text(node).replace("_", "")) + 1))
    elif node.type in ("true", "false"):
        yield op.flip_boolean(node)
    elif node.type == "string" and not _is_message(node):
        yield op.replace(node, op.CONSTANT, '""' if node.named_child_count else '"mutant"')
    elif node.type == "simple_symbol" and node.parent and node.parent.type not in ("block_argument", "argument_list"):
        yield op.replace(node, op.CONSTANT, ":mutant")


def _control_edits(node: Node) -> Iterator[Edit]:
    condition = node.child_by_field_name("condition")
    if condition and node.type in (*_BRANCHES, *_LOOPS):
        keyword = condition.prev_sibling
        gap = " " if keyword and keyword.end_byte == condition.start_byte else ""
        # A comparison or a `!` gets negated by its own operator.
        token = field_text(condition, "operator")
        if token not in ("!", "not") and op.COMPARISON not in _SWAPS.get(token, {}):
            yield op.replace(condition, op.NEGATION, f"{gap}!({text(condition)})")
        if node.type in _BRANCHES:
            for value in ("true", "false"):
                yield op.replace(condition, op.REMOVE_BRANCH, gap + value)
    elif node.type in ("when", "in_clause", "rescue"):
        inside = statements(node.child_by_field_name("body"))
        if inside and text(inside[0]) != "nil":
            yield Edit(op.REMOVE_BRANCH, inside[0].start_byte, inside[-1].end_byte, "nil")
    elif node.type == "return" and len(values := statements(node.named_child(0) if node.named_children else None)) == 1:
        yield from _to_nil(values[0])


def _results(body: Node) -> Iterator[Node]:
    """The expressions whose value the method returns by reaching its end."""
    waiting = [body]
    while waiting:
        node = waiting.pop()
        inside = statements(node)
        if node.type in _SEQUENCES:
            waiting += [each for each in inside if each.type not in _CLAUSES][-1:]
        elif node.type in _BRANCHES:
            waiting += filter(None, map(node.child_by_field_name, ("consequence", "alternative", "body")))
        elif node.type in ("case", "case_match", "when", "in_clause"):
            waiting += [each for each in inside if each.type in ("when", "in_clause", "then", "else")]
        elif node.type not in ("return", *_LOOPS) and field_text(node, "method") not in _MESSAGES:
            yield node


def _to_nil(value: Node) -> Iterator[Edit]:
    if value.type not in _LITERALS:
        yield op.replace(value, op.RETURN_VALUE, "nil")


def _is_removable(node: Node, assigned: set[str]) -> bool:
    """Statements that are there for their effect. Under a modifier, removing the branch does the same."""
    if node.parent is None or node.parent.type not in _SEQUENCES:
        return False
    if node.type == "assignment":
        left = node.child_by_field_name("left")
        # Without its first assignment a local variable is only a NameError.
        return left is not None and (left.type not in ("identifier", "left_assignment_list") or text(left) in assigned)
    if node.type == "binary":
        return field_text(node, "operator") == "<<"
    return node.type in ("call", "operator_assignment", "yield", "super", "break", "next")


def _is_message(string: Node) -> bool:
    return any(each.type == "call" and field_text(each, "method") in _MESSAGES for each in ancestors(string))


def _keeping_lines(edit: Edit, source: bytes) -> Edit:
    """Padding after the edit would part it from the rest of its last line, so it goes inside brackets."""
    lost = source.count(b"\n", edit.start, edit.end) - edit.replacement.count("\n")
    rest = source[edit.end :].partition(b"\n")[0].strip()
    if lost and rest and not rest.startswith(b"#"):
        return with_fields(edit, replacement="(" + edit.replacement + "\n" * lost + ")")
    return edit
