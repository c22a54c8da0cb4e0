"""Go's syntax trees: functions and their statements."""

import re
from collections.abc import Iterator

import tree_sitter_go
from tree_sitter import Node

from pytest_xrepotest.languages.go import gaps
from pytest_xrepotest.languages.kit.grammar import Grammar
from pytest_xrepotest.languages.kit.syntax import ancestors, body_of, field_text, parts, text, walk
from pytest_xrepotest.protocols import Function

FUNCTIONS = ("function_declaration", "method_declaration")
CLAUSES = ("expression_case", "type_case", "communication_case", "default_case")
PREDECLARED = frozenset(
    re.findall(
        r"\w+",
        "any bool byte comparable complex64 complex128 error float32 float64 int int8 int16 int32 int64 rune string "
        "uint uint8 uint16 uint32 uint64 uintptr true false iota nil append cap clear close complex copy delete imag "
        "len make max min new panic print println real recover",
    )
)
# Older grammars have no node for a list of statements.
_HOLDERS = ("statement_list", "block", "labeled_statement", *CLAUSES)


def package_clause(root: Node) -> Node | None:
    # This is asked for each function, and `children` would list the whole file.
    children = map(root.child, range(root.child_count))
    return next((node for node in children if node and node.type == "package_clause"), None)


def package_name(root: Node) -> str:
    clause = package_clause(root)
    return text(parts(clause)[0]) if clause and parts(clause) else ""


def is_statement(node: Node) -> bool:
    """Whether a node is one of a list of statements, unlike the `i++` in a loop's header."""
    return (
        node.type.endswith(("_statement", "_declaration"))
        and node.type not in ("labeled_statement", "empty_statement")
        and node.parent is not None
        and node.parent.type in _HOLDERS
    )


def statements_in(holder: Node) -> Iterator[Node]:
    """The statements directly in a block or a clause."""
    for child in holder.named_children:
        if child.type in ("statement_list", "labeled_statement"):
            yield from statements_in(child)
        elif is_statement(child):
            yield child


def parameter_names(function: Node, *lists: str) -> set[str]:
    """`lists` are among `receiver`, `parameters` and `result`."""
    declarations = (each for name in lists for each in parts(function.child_by_field_name(name)))
    named = (each for each in declarations if each.type.endswith("parameter_declaration"))
    return {text(name) for each in named for name in each.children_by_field_name("name")} - {"_"}


def _as_function(node: Node) -> Function | None:
    if node.type not in FUNCTIONS or not node.child_by_field_name("body"):
        return None
    *_, root = ancestors(node)
    receiver = node.child_by_field_name("receiver")
    owners = (each for each in walk(receiver) if each.type == "type_identifier") if receiver else iter(())
    signature = (node.text or b"")[: body_of(node).start_byte - node.start_byte].decode(errors="replace").strip()
    metadata = {"class_name": text(next(owners, None)), "class_signature": "", "package": package_name(root)}
    return Function(field_text(node, "name"), node, signature, metadata)


GRAMMAR = Grammar(tree_sitter_go.language(), _as_function, gaps.LEXICON, gaps.REWRITES, skip=("block",))
parse, recover, functions = GRAMMAR.parse, GRAMMAR.recover, GRAMMAR.functions
