"""What Rust's source files declare."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from pytest_xrepotest.languages.kit.syntax import body_of, field_text, parts, text
from pytest_xrepotest.languages.rust import syntax
from pytest_xrepotest.protocols import Declaration, Function, Outline

_TYPES = ("struct_item", "enum_item", "union_item", "trait_item", "type_item")
_BESIDE_MODULES = ("attribute_item", "inner_attribute_item", "use_declaration", "empty_statement")


def _is_public(function: Function) -> bool:
    """The methods of a trait carry no `pub` of their own."""
    owner = function.node.parent.parent if function.node.parent else None
    is_of_trait = owner is not None and (owner.type == "trait_item" or bool(owner.child_by_field_name("trait")))
    return is_of_trait or text(function.node.children[0]) == "pub"


def _documentation(function: Function) -> Node | None:
    return next((node for node in syntax.preamble(function.node) if node.child_by_field_name("outer")), None)


def _declarations(root: Node) -> Iterator[Declaration]:
    for item in syntax.items(root):
        members = parts(body_of(item)) if item.type == "impl_item" else []
        for node in (item, *members):
            if node.type in ("const_item", "static_item", "macro_definition") or (node is item and node.type in _TYPES):
                yield Declaration(field_text(node, "name"), node, is_type=node.type in _TYPES)


def _is_runner(root: Node) -> bool:
    """It only names the files that hold the tests, as `mod tests;` does."""
    items = [item for item in syntax.items(root) if item.type not in _BESIDE_MODULES]
    inner = [item for item in items if item.type != "mod_item" or not item.child_by_field_name("body")]
    return bool(inner) and all(item.type == "mod_item" or text(item).startswith("include!") for item in inner)


def _is_benchmark(function: Function) -> bool:
    is_marked = any(re.match(r"#\[(\w+::)?bench\b", each) for each in syntax.attributes(function.node))
    return is_marked or re.search(r"&mut (\w+::)?(Bencher|Criterion)\b", function.signature) is not None


OUTLINE = Outline(
    suffixes=(".rs",),
    test_files=r"(^|/)(tests?|test_\w+|\w+_tests?)\.rs$",
    scripts=r"(^|/)(?<!src/)build\.rs$",
    inline_tests=lambda root: (node for item in syntax.inline_tests(root) for node in (item, *syntax.preamble(item))),
    is_runner=_is_runner,
    is_benchmark=_is_benchmark,
    is_public=_is_public,
    entry_points=("main",),
    documentation=_documentation,
    declarations=_declarations,
    names=("identifier", "type_identifier", "field_identifier"),
    opaque=("attribute_item", "lifetime"),
    aliases=("use_as_clause",),
    constructors=("new",),
)
