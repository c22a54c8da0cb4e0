"""What can be read off a function in any language, with the help of its outline."""

import re
from collections.abc import Iterable, Iterator, Sequence

from tree_sitter import Node

from pytest_xrepotest.languages.kit.syntax import is_comment, text, walk
from pytest_xrepotest.protocols import Function, Outline

_PLACE = r"[&*]?(mut )?[$@]*\w+((\.|->|::)\$?\w+)?"
_ACCESS = re.compile(rf"(return\b\s*)?({_PLACE}(\s*=\s*{_PLACE})?)?")


def comments_above(node: Node) -> list[Node]:
    """The comments directly above a node, the nearest first."""
    # The comment before the first member of a body can lie outside that body's node.
    while node.prev_sibling is None and node.parent and node.parent.start_byte == node.start_byte:
        node = node.parent
    found: list[Node] = []
    above = node.prev_sibling
    while above and is_comment(above) and above.end_point.row >= [node, *found][-1].start_point.row - 1:
        if (
            above.prev_sibling
            and above.prev_sibling.end_point.row == above.start_point.row
            and above.start_point.column
        ):
            break
        found.append(above)
        above = above.prev_sibling
    return found


def documentation(outline: Outline, function: Function) -> Node | None:
    return outline.documentation(function) if outline.documentation else next(iter(comments_above(function.node)), None)


def body(outline: Outline, function: Function) -> Sequence[Node]:
    if outline.body:
        return outline.body(function)
    return list(filter(None, [function.node.child_by_field_name("body")]))


def code_lines(outline: Outline, function: Function) -> int:
    """Lines with more than comments and documentation."""
    described = outline.documentation(function) if outline.documentation else None
    return len({leaf.start_point.row for leaf in _tokens([function.node], described)})


def is_accessor(outline: Outline, function: Function) -> bool:
    """It only returns or assigns names and fields, or does nothing."""
    lines: dict[int, str] = {}
    end = 0
    for token in _tokens(body(outline, function), None):
        if token.type in ("(", "[", "if"):
            return False
        row = token.start_point.row
        gap = " " if token.start_byte > end else ""
        lines[row] = lines.get(row, "") + gap + text(token)
        end = token.end_byte
    return all(_ACCESS.fullmatch(each.strip()) for line in lines.values() for each in re.split(r"[;{}]", line))


def parameters(outline: Outline, function: Function) -> Iterator[tuple[str, Node]]:
    """Each one's name, with the node of its type where it declares one."""
    if outline.parameters:
        yield from outline.parameters(function)
        return
    definition = function.node.child_by_field_name("definition") or function.node
    for group in filter(None, map(definition.child_by_field_name, ("receiver", "parameters"))):
        for parameter in group.named_children:
            if declared := parameter.child_by_field_name("type"):
                named = parameter.child_by_field_name("name") or parameter.named_children[0]
                yield text(named), declared


def _tokens(roots: Iterable[Node], left_out: Node | None) -> Iterator[Node]:
    skipped = range(left_out.start_byte, left_out.end_byte) if left_out else range(0)
    for root in roots:
        nodes = walk(root, skip=("comment", "line_comment", "block_comment"))
        yield from (node for node in nodes if not node.child_count and node.start_byte not in skipped)
