"""Finds the methods in Ruby source."""

import tree_sitter_ruby
from tree_sitter import Node

from pytest_xrepotest.languages.kit.grammar import Grammar
from pytest_xrepotest.languages.kit.syntax import ancestors, field_text, text
from pytest_xrepotest.languages.ruby import gaps
from pytest_xrepotest.protocols import Function

METHODS = ("method", "singleton_method")


def statements(body: Node | None) -> list[Node]:
    skipped = ("comment", "heredoc_body", "empty_statement")
    return [child for child in body.named_children if child.type not in skipped] if body else []


def _as_function(node: Node) -> Function | None:
    if node.type not in METHODS or not node.is_named:
        return None
    outside_in = list(ancestors(node))[::-1]
    # As in XRepoTest's records: the outermost class.
    owner = next((each for each in outside_in if each.type == "class"), None)
    name = field_text(node, "name")
    header_end = node.child_by_field_name("parameters") or node.child_by_field_name("name") or node
    return Function(
        name=name,
        node=node,
        signature=(node.text or b"")[: header_end.end_byte - node.start_byte].decode(errors="replace"),
        metadata={
            "class_name": field_text(owner, "name") if owner else "",
            "class_signature": _class_signature(owner) if owner else "",
            "module": "::".join(field_text(each, "name") for each in outside_in if each.type == "module"),
        },
    )


def _class_signature(node: Node) -> str:
    return f"class {field_text(node, 'name')} {text(node.child_by_field_name('superclass'))}".strip()


GRAMMAR = Grammar(tree_sitter_ruby.language(), _as_function, gaps.LEXICON, gaps.REWRITES)
parse = GRAMMAR.parse
