"""Which lines of a function are executable, and which of them ran.

PCOV and Xdebug report the lines of opcodes, which differ between the two and between versions of PHP.
So a statement counts once, on its first line, and ran if the extension saw any of its lines.
"""

from collections.abc import Collection, Iterator

from tree_sitter import Node

from pytest_xrepotest.languages.kit.syntax import body_of, parts
from pytest_xrepotest.languages.php.syntax import BLOCKS
from pytest_xrepotest.protocols import Function

_SEQUENCES = BLOCKS | {"case_statement", "default_statement"}
_JUMPS = frozenset({"return_statement", "break_statement", "continue_statement", "goto_statement", "exit_statement"})
_EXECUTABLE = _JUMPS | {
    "echo_statement",
    "else_if_clause",
    "expression_statement",
    "for_statement",
    "foreach_statement",
    "function_static_declaration",
    "global_declaration",
    "if_statement",
    "match_conditional_expression",
    "match_default_expression",
    "switch_statement",
    "unset_statement",
    "while_statement",
}


def covered_lines(function: Function, hits: Collection[int]) -> dict[int, bool]:
    lines: dict[int, bool] = {}
    for node in filter(None, map(_executable_part, live_nodes(body_of(function.node)))):
        first, last = node.start_point.row + 1, node.end_point.row + 1
        lines[first] = lines.get(first, False) or any(line in hits for line in range(first, last + 1))
    # A function with an empty body is fully covered by entering it.
    return lines or {function.start_line: True}


def live_nodes(root: Node) -> Iterator[Node]:
    """Every node in source order, but for statements that follow a jump, such as a `break` after a `return`."""
    waiting = [root]
    while waiting:
        node = waiting.pop()
        yield node
        children = node.named_children
        waiting.extend(reversed(list(_reachable(children)) if node.type in _SEQUENCES else children))


def _reachable(statements: list[Node]) -> Iterator[Node]:
    reachable = True
    for statement in statements:
        reachable = reachable or statement.type == "named_label_statement"
        if reachable:
            yield statement
            reachable = not _jumps(statement)


def _jumps(statement: Node) -> bool:
    if statement.type == "expression_statement":
        return any(child.type == "throw_expression" for child in parts(statement))
    return statement.type in _JUMPS


def _executable_part(node: Node) -> Node | None:
    if node.type == "do_statement":
        return node.child_by_field_name("condition")
    return node if node.type in _EXECUTABLE else None
