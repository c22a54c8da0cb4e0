"""Reads Rust source files."""

import re
from collections.abc import Iterator

import tree_sitter_rust
from tree_sitter import Node

from pytest_xrepotest.languages.kit.grammar import Grammar
from pytest_xrepotest.languages.kit.syntax import body_of, field_text, parts, spliced, text, walk
from pytest_xrepotest.languages.rust import gaps
from pytest_xrepotest.protocols import Function

COMMENTS = ("line_comment", "block_comment")
#: `#[test]`, `#[tokio::test]`, and the marks of the common test crates.
TEST_ATTRIBUTE = re.compile(r"#\s*\[\s*(\w+\s*::\s*)*(test|rstest|test_case|quickcheck|proptest)\s*[\](]")

FOR_TESTS_ONLY = re.compile(r"#\s*\[\s*cfg\s*\(\s*(all\s*\(\s*)?test\s*[,)]")
_NOT_EXECUTABLE = {"{", "}", "(", ")", "[", "]", ";", ",", "?", "else"}


def _as_function(node: Node) -> Function | None:
    if node.type != "function_item":
        return None
    owner = node.parent.parent if node.parent else None
    name = header = ""
    if owner and owner.type in ("impl_item", "trait_item"):
        type_name = field_text(owner, "type" if owner.type == "impl_item" else "name")
        name, header = re.sub(r"^&\s*('\w+\s+)?(mut\s+)?", "", type_name).partition("<")[0], _header(owner)
    return Function(field_text(node, "name"), node, _header(node), {"class_name": name, "class_signature": header})


def _header(item: Node) -> str:
    return " ".join((item.text or b"")[: body_of(item).start_byte - item.start_byte].decode(errors="replace").split())


def preamble(item: Node) -> list[Node]:
    """The attributes and comments directly before an item, nearest first."""
    found = []
    earlier = item.prev_sibling
    while earlier and earlier.type in ("attribute_item", *COMMENTS) and not is_inner(earlier):
        found.append(earlier)
        earlier = earlier.prev_sibling
    return found


def attributes(item: Node) -> list[str]:
    return [text(node) for node in preamble(item) if node.type == "attribute_item"]


def start_with_attributes(item: Node) -> int:
    marks = (node for node in preamble(item) if node.type == "attribute_item" or node.child_by_field_name("outer"))
    return min(node.start_byte for node in (item, *marks))


def is_inner(node: Node) -> bool:
    """Whether it is a `#![...]` or a `//!`, which must come first in their block."""
    return node.type == "inner_attribute_item" or (node.type in COMMENTS and bool(node.child_by_field_name("inner")))


def inside_start(block: Node) -> int:
    """The first byte of a block at which a statement may stand."""
    ends = [child.end_byte for child in block.children if is_inner(child)]
    return max(ends, default=block.start_byte + 1)


def is_test(node: Node) -> bool:
    return node.type == "function_item" and any(map(TEST_ATTRIBUTE.match, attributes(node)))


def items(root: Node) -> Iterator[Node]:
    """What a file and its inline modules declare."""
    waiting = parts(root)[::-1]
    while waiting:
        item = waiting.pop()
        yield item
        if item.type == "mod_item" and (body := item.child_by_field_name("body")):
            waiting += parts(body)[::-1]


def inline_tests(root: Node) -> Iterator[Node]:
    return (item for item in items(root) if is_test(item) or _is_for_tests(item))


def without_tests(source: str) -> str:
    content = source.encode(errors="replace")
    kept = spliced(
        content, ((start_with_attributes(item), item.end_byte, b"") for item in inline_tests(recover(content)))
    )
    return source if kept == content else kept.decode().rstrip() + "\n"


def _is_for_tests(item: Node) -> bool:
    return item.type != "attribute_item" and any(map(FOR_TESTS_ONLY.match, attributes(item)))


def code_lines(function: Function) -> set[int]:
    """The lines of the body that hold more than comments and brackets."""
    body = body_of(function.node)
    nodes = walk(body, skip=(*COMMENTS, "attribute_item", "inner_attribute_item", "function_item"))
    tokens = (node for node in nodes if not node.child_count and node.type not in _NOT_EXECUTABLE)
    return {token.start_point.row + 1 for token in tokens}


GRAMMAR = Grammar(tree_sitter_rust.language(), _as_function, gaps.LEXICON, gaps.REWRITES, skip=("token_tree",))
parse, recover, functions = GRAMMAR.parse, GRAMMAR.recover, GRAMMAR.functions
