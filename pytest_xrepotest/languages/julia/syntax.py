"""Finds Julia's methods in a syntax tree."""

import tree_sitter_julia
from tree_sitter import Node

from pytest_xrepotest.languages.julia import gaps
from pytest_xrepotest.languages.kit.grammar import Grammar
from pytest_xrepotest.languages.kit.syntax import ancestors, field_text, parts, text
from pytest_xrepotest.protocols import Function

COMMENTS = ("line_comment", "block_comment")


def macro_name(node: Node) -> str:
    """The name of the macro that a node calls, without the `@` and the module. Empty for any other node."""
    if node.type != "macrocall_expression":
        return ""
    name = text(next((child for child in node.children if child.type == "macro_identifier"), None))
    return "." if name == "@." else name.removeprefix("@").rpartition(".")[2]


def as_function(node: Node) -> Function | None:
    """Reads both forms of a method: `function f(x) ... end` and `f(x) = ...`."""
    if node.type not in ("function_definition", "assignment") or not (children := parts(node)):
        return None
    signature = children[0]
    name = _name_in(signature)
    if name is None:
        return None
    modules = [field_text(outer, "name") for outer in ancestors(node) if outer.type == "module_definition"]
    metadata = {"class_name": "", "class_signature": "", "module": modules[0] if modules else ""}
    return Function(name, node, text(signature), metadata)


def body_of(method: Node) -> list[Node]:
    """The statements of a method."""
    return parts(method)[1:] if method.type == "function_definition" else parts(method)[-1:]


def _name_in(signature: Node) -> str | None:
    node = signature
    while node.type in ("signature", "where_expression", "typed_expression") and node.named_children:
        node = node.named_children[0]
    if node.type == "call_expression":
        return text(node.named_children[0])
    if node.type in ("binary_expression", "unary_expression"):
        return text(next((child for child in node.children if child.type == "operator"), None))
    return None


GRAMMAR = Grammar(tree_sitter_julia.language(), as_function, gaps.LEXICON, gaps.REWRITES, corrections=gaps.CORRECTIONS)
parse, recover, functions = GRAMMAR.parse, GRAMMAR.recover, GRAMMAR.functions
