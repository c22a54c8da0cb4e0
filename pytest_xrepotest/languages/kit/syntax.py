"""Reading syntax trees, for every language."""

from collections.abc import Collection, Iterator

from tree_sitter import Node


def walk(root: Node, *, skip: Collection[str] = ()) -> Iterator[Node]:
    """Every node in source order, but for those of the types in `skip` and all below them."""
    # Not recursive: a reply can nest deeper than Python's stack.
    waiting = [root]
    while waiting:
        node = waiting.pop()
        if node.type not in skip:
            yield node
            waiting.extend(reversed(node.children))


def ancestors(node: Node) -> Iterator[Node]:
    """From the parent outwards."""
    parent = node.parent
    while parent is not None:
        yield parent
        parent = parent.parent


def text(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def field_text(node: Node, name: str) -> str:
    return text(node.child_by_field_name(name))


def name_below_call(root: Node, name: str, *, calls: Collection[str], identifiers: Collection[str]) -> bool:
    """Whether an identifier anywhere below a call, its arguments and blocks included, is `name`."""
    waiting = [(root, False)]
    while waiting:
        node, in_call = waiting.pop()
        if in_call and node.type in identifiers and text(node) == name:
            return True
        waiting.extend((child, in_call or node.type in calls) for child in node.children)
    return False
