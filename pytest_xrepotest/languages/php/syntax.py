"""Reading PHP source: its tree, its functions and its classes."""

import functools
from collections.abc import Iterable

import tree_sitter_php
from tree_sitter import Node

from pytest_xrepotest.languages.kit.grammar import Grammar
from pytest_xrepotest.languages.kit.syntax import ancestors, body_of, field_text, spliced, walk
from pytest_xrepotest.languages.php import gaps
from pytest_xrepotest.protocols import Focal, Function

CLASSES = frozenset({"class_declaration", "trait_declaration", "interface_declaration", "enum_declaration"})
FUNCTIONS = frozenset({"function_definition", "method_declaration"})
CLOSURES = frozenset({"anonymous_function", "arrow_function"})
SCOPES = FUNCTIONS | CLOSURES
LOOPS = frozenset({"while_statement", "do_statement", "for_statement", "foreach_statement"})
BLOCKS = frozenset({"compound_statement", "colon_block"})
_HEAD = frozenset({"php_tag", "comment", "declare_statement", "namespace_definition", "namespace_use_declaration"})


@functools.lru_cache(maxsize=32)
def declared_classes(source: bytes) -> tuple[str, ...]:
    """Each name includes its namespace."""
    classes = (node for node in walk(GRAMMAR.recover(source), skip={"declaration_list"}) if node.type in CLASSES)
    return tuple(f"{namespace_of(node)}\\{field_text(node, 'name')}".lstrip("\\") for node in classes)


def without_other_bodies(source: bytes, function: Function) -> tuple[bytes, bytes]:
    """What stands before and after a function, with nothing left in the bodies of the others."""
    start, end = function.node.byte_range
    emptied = [(*body_of(each.node).byte_range, b"{}") for each in functions(source)]
    before = spliced(source, (each for each in emptied if each[1] <= start), 0, start)
    return before, spliced(source, emptied, end)


def never_declaring(focal: Focal, versions: Iterable[Function]) -> bytes:
    """Code for `eval` that has each version compiled, under the file's imports and inside its class, and runs none."""
    node, source = focal.function.node, focal.source
    members = node.parent if node.type == "method_declaration" else None
    header = source[members.parent.start_byte : members.start_byte] if members and members.parent else b""
    imports = source[: end_of_imports(focal.function)].partition(b"<?php")[2]
    return imports + b"".join(b"if (0) { %s {%s\n} }" % (header, each.node.text) for each in versions)


def yields(node: Node) -> bool:
    return b"yield" in (node.text or b"").lower() and any(
        each.type == "yield_expression" for each in walk(node, skip=SCOPES)
    )


def namespace_of(node: Node) -> str:
    *_, top, root = node, *ancestors(node)
    earlier = (each for each in reversed(root.children) if each.start_byte <= top.start_byte)
    return next((field_text(each, "name") for each in earlier if each.type == "namespace_definition"), "")


def end_of_imports(function: Function) -> int:
    """Where the first statement of the function's file starts that runs or declares anything."""
    *_, root = ancestors(function.node)
    return next(each.start_byte for each in root.children if each.type not in _HEAD or each.child_by_field_name("body"))


def _as_function(node: Node) -> Function | None:
    if node.type not in FUNCTIONS or not node.child_by_field_name("body"):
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


GRAMMAR = Grammar(tree_sitter_php.language_php(), _as_function, gaps.LEXICON, gaps.REWRITES)
parse, functions = GRAMMAR.parse, GRAMMAR.functions
