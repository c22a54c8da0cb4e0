"""Reads syntax trees, and changes the text that they stand for."""

from collections.abc import Collection, Iterable, Iterator

from tree_sitter import Node

#: The bytes from a start to an end, and what takes their place.
Splice = tuple[int, int, bytes | str]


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
    """The nodes around a node, from its parent to the root."""
    parent = node.parent
    while parent is not None:
        yield parent
        parent = parent.parent


def text(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def field_text(node: Node, name: str) -> str:
    return text(node.child_by_field_name(name))


def is_comment(node: Node) -> bool:
    return node.type.endswith("comment")


def parts(node: Node | None) -> list[Node]:
    """The named children that are not comments."""
    return [child for child in node.named_children if not is_comment(child)] if node else []


def body_of(node: Node) -> Node:
    return node.child_by_field_name("body") or node


def spliced(source: bytes, splices: Iterable[Splice], start: int = 0, end: int | None = None) -> bytes:
    """Insertions at one place keep their order. A splice that starts inside an earlier one is dropped."""
    pieces = []
    for first, last, new in sorted(splices, key=lambda splice: splice[:2]):
        if first >= start:
            pieces += [source[start:first], new.encode() if isinstance(new, str) else new]
            start = last
    return b"".join([*pieces, source[start:end]])


def name_below_call(root: Node, name: str, *, calls: Collection[str], identifiers: Collection[str]) -> bool:
    """Whether an identifier anywhere below a call, its arguments and blocks included, is `name`."""
    waiting = [(root, False)]
    while waiting:
        node, in_call = waiting.pop()
        if in_call and node.type in identifiers and text(node) == name:
            return True
        waiting.extend((child, in_call or node.type in calls) for child in node.children)
    return False
