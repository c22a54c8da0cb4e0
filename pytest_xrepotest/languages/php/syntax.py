"""Reading PHP source: its tree, its functions and its classes."""

import functools

import tree_sitter_php
from tree_sitter import Node

from pytest_xrepotest.languages.kit.grammar import Grammar
from pytest_xrepotest.languages.kit.syntax import ancestors, field_text, walk
from pytest_xrepotest.languages.php import gaps
from pytest_xrepotest.protocols import Function

CLASSES = frozenset({"class_declaration", "trait_declaration", "interface_declaration", "enum_declaration"})
FUNCTIONS = frozenset({"function_definition", "method_declaration"})
CLOSURES = frozenset({"anonymous_function", "arrow_function"})
LOOPS = frozenset({"while_statement", "do_statement", "for_statement", "foreach_statement"})
BLOCKS = frozenset({"compound_statement", "colon_block"})

_GRAMMAR = Grammar(tree_sitter_php.language_php(), gaps.LEXICON, gaps.REWRITES, incremental=True)


def parse(source: bytes) -> Node:
    return _GRAMMAR.parse(source)


@functools.lru_cache(maxsize=32)
def functions(source: bytes) -> tuple[Function, ...]:
    return tuple(_GRAMMAR.functions(source, _functions_in))


def function_at(source: bytes, start: int) -> Function | None:
    return _GRAMMAR.function_at(source, start, _function_at)


def _functions_in(root: Node) -> list[Function]:
    return list(filter(None, (_function(node) for node in walk(root) if node.type in FUNCTIONS)))


def _function_at(root: Node, start: int) -> Function | None:
    node = root.descendant_for_byte_range(start, start + 1)
    while node is not None and node.start_byte == start:
        if node.type in FUNCTIONS:
            return _function(node)
        node = node.parent
    return None


@functools.lru_cache(maxsize=32)
def declared_classes(source: bytes) -> tuple[str, ...]:
    """Full names."""
    classes = (node for node in walk(_GRAMMAR.recover(source), skip={"declaration_list"}) if node.type in CLASSES)
    return tuple(f"{namespace_of(node)}\\{field_text(node, 'name')}".lstrip("\\") for node in classes)


def without_other_bodies(source: bytes, function: Function) -> tuple[bytes, bytes]:
    """What stands before and after a function, with nothing left in the bodies of the others."""
    start, end = function.node.start_byte, function.node.end_byte
    bodies = [body_of(each) for each in functions(source)]
    sides = []
    for done, limit in ((0, start), (end, len(source))):
        pieces = []
        for body in bodies:
            if done <= body.start_byte and body.end_byte <= limit:
                pieces.append(source[done : body.start_byte])
                done = body.end_byte
        sides.append(b"{}".join([*pieces, source[done:limit]]))
    return sides[0], sides[1]


def namespace_of(node: Node) -> str:
    *_, top, root = node, *ancestors(node)
    earlier = (each for each in reversed(root.children) if each.start_byte <= top.start_byte)
    return next((field_text(each, "name") for each in earlier if each.type == "namespace_definition"), "")


def body_of(function: Function) -> Node:
    return function.node.child_by_field_name("body") or function.node


def code_children(node: Node) -> list[Node]:
    return [child for child in node.named_children if child.type != "comment"]


def _function(node: Node) -> Function | None:
    body = node.child_by_field_name("body")
    if body is None:
        return None
    owner = node.parent.parent if node.type == "method_declaration" and node.parent else None
    metadata = {
        "class_name": field_text(owner, "name") if owner else "",
        "class_signature": _header(owner) if owner else "",
        "namespace": namespace_of(node),
    }
    return Function(field_text(node, "name"), node, _header(node), metadata)


def _header(node: Node) -> str:
    """A declaration without its attributes and its body, on one line."""
    parts = [child for child in node.children if child.type not in ("attribute_list", "comment")]
    written = (node.text or b"")[parts[0].start_byte - node.start_byte : parts[-1].start_byte - node.start_byte]
    return " ".join(written.decode(errors="replace").split())
