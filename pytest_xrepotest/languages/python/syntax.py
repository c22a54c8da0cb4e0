"""Finds the functions in Python source."""

import tree_sitter_python
from tree_sitter import Node

from pytest_xrepotest.languages.kit.grammar import Grammar
from pytest_xrepotest.languages.kit.syntax import ancestors, body_of, field_text, text
from pytest_xrepotest.languages.python import gaps
from pytest_xrepotest.protocols import Focal, Function

# No `def` can stand below these, and they hold most of a file's nodes.
_LEAF_STATEMENTS = ("expression_statement", "return_statement", "parameters", "assignment", "call")


def definition_in(node: Node) -> Node:
    """The function or class in a node, without its decorators."""
    return (node.child_by_field_name("definition") if node.type == "decorated_definition" else None) or node


def with_decorators(definition: Node) -> Node:
    return definition.parent if definition.parent and definition.parent.type == "decorated_definition" else definition


def parts(node: Node | None) -> list[Node]:
    return [child for child in node.named_children if not child.is_extra] if node else []


def docstring(definition: Node) -> Node | None:
    first = parts(definition.child_by_field_name("body"))[:1]
    only = parts(first[0]) if first and first[0].type == "expression_statement" else []
    return first[0] if len(only) == 1 and only[0].type in ("string", "concatenated_string") else None


def statements(function: Function) -> list[Node]:
    """The statements of the body, without the docstring."""
    definition = definition_in(function.node)
    return parts(definition.child_by_field_name("body"))[bool(docstring(definition)) :]


def header(definition: Node) -> str:
    colon = next((child for child in definition.children if child.type == ":"), definition)
    return " ".join(
        (definition.text or b"")[: colon.start_byte - definition.start_byte].decode(errors="replace").split()
    )


def edited_function(original: Focal, source: bytes) -> Function | None:
    """This grammar can use little of an old tree again, so only the function and its classes' headers are read."""
    node = original.function.node
    outer = [each for each in ancestors(node) if each.type not in ("module", "block", "decorated_definition")]
    found = None
    if original.function.is_sound and all(each.type == "class_definition" for each in outer):
        headers = [(_line_start(each), _line_start(body_of(each))) for each in reversed(outer)]
        own = _line_start(node), node.end_byte + len(source) - len(original.source)
        found = GRAMMAR.function_within(source, node.start_byte, [*headers, own])
    return found or GRAMMAR.function_at(source, node.start_byte)


def _line_start(node: Node) -> int:
    return node.start_byte - node.start_point.column


def _as_function(node: Node) -> Function | None:
    definition = definition_in(node)
    if definition.type != "function_definition" or with_decorators(definition) != node:
        return None
    scopes = (each for each in ancestors(definition) if each.type in ("class_definition", "function_definition"))
    owner = next(scopes, None)
    owner = owner if owner and owner.type == "class_definition" else None
    metadata = {
        "class_name": text(owner and owner.child_by_field_name("name")),
        "class_signature": header(owner) if owner else "",
    }
    return Function(field_text(definition, "name"), node, header(definition), metadata)


GRAMMAR = Grammar(tree_sitter_python.language(), _as_function, gaps.LEXICON, gaps.REWRITES, skip=_LEAF_STATEMENTS)
parse, recover, functions = GRAMMAR.parse, GRAMMAR.recover, GRAMMAR.functions
