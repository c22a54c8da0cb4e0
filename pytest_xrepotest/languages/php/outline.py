"""What PHP's source files declare."""

from collections.abc import Iterator

from tree_sitter import Node

from pytest_xrepotest.languages.php.syntax import CLASSES, FUNCTIONS
from pytest_xrepotest.languages.syntax import field_text, text, walk
from pytest_xrepotest.protocols import Declaration, Function, Outline


def _is_public(function: Function) -> bool:
    modifiers = (text(child).lower() for child in function.node.children if child.type == "visibility_modifier")
    return next(modifiers, "public") == "public"


def _declarations(root: Node) -> Iterator[Declaration]:
    for node in walk(root, skip=FUNCTIONS):
        if node.type in CLASSES:
            yield Declaration(field_text(node, "name"), node, is_type=True)
        elif node.type == "const_declaration" and node.parent and "declaration_list" not in node.parent.type:
            yield from (
                Declaration(text(each.child(0)), node) for each in node.children if each.type == "const_element"
            )


OUTLINE = Outline(
    suffixes=(".php",),
    test_files=r"(Test|TestCase|Spec|Cest)\.php$|(^|/)spec/",
    is_public=_is_public,
    declarations=_declarations,
    names=("name",),
    opaque=("variable_name",),
    aliases=("namespace_use_clause",),
    constructors=("__construct",),
)
