"""Go's syntax trees: functions, their statements, and changes to their text."""

from collections.abc import Iterable, Iterator

import tree_sitter_go
from tree_sitter import Node

from pytest_xrepotest.languages.go import gaps
from pytest_xrepotest.languages.kit.grammar import Grammar
from pytest_xrepotest.languages.kit.syntax import field_text, text, walk
from pytest_xrepotest.protocols import Function

_GRAMMAR = Grammar(tree_sitter_go.language(), gaps.LEXICON, gaps.REWRITES)
FUNCTIONS = ("function_declaration", "method_declaration")
CLAUSES = ("expression_case", "type_case", "communication_case", "default_case")
# Older grammars have no node for a list of statements.
_HOLDERS = ("statement_list", "block", "labeled_statement", *CLAUSES)

#: The bytes from a start to an end, and what takes their place.
Splice = tuple[int, int, str]


def parse(source: bytes) -> Node:
    return _GRAMMAR.parse(source)


def recover(source: bytes) -> Node:
    return _GRAMMAR.recover(source)


def functions(source: bytes) -> list[Function]:
    return _GRAMMAR.functions(source, _functions_in)


def function_at(source: bytes, start: int) -> Function | None:
    return _GRAMMAR.function_at(source, start, _function_at)


def _functions_in(root: Node) -> list[Function]:
    package = package_name(root)
    return [_function(node, package) for node in _declarations(root)]


def _function_at(root: Node, start: int) -> Function | None:
    node = next((node for node in _declarations(root) if node.start_byte == start), None)
    return _function(node, package_name(root)) if node else None


def package_clause(root: Node) -> Node | None:
    return next((node for node in root.children if node.type == "package_clause"), None)


def package_name(root: Node) -> str:
    clause = package_clause(root)
    return text(parts(clause)[0]) if clause and parts(clause) else ""


def body_of(function: Node) -> Node:
    return function.child_by_field_name("body") or function


def parts(node: Node | None) -> list[Node]:
    return [child for child in node.named_children if child.type != "comment"] if node else []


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


def spliced(source: bytes, splices: Iterable[Splice], start: int = 0, end: int | None = None) -> bytes:
    """Part of a source after changes that do not overlap. Insertions at one place keep their order."""
    pieces = []
    for first, last, replacement in sorted(splices, key=lambda splice: splice[:2]):
        pieces += [source[start:first], replacement.encode()]
        start = last
    return b"".join([*pieces, source[start:end]])


def _declarations(root: Node) -> Iterator[Node]:
    # Syntax that the grammar does not know can leave good functions below an error.
    nodes = walk(root, skip=("block",)) if root.has_error else root.children
    return (node for node in nodes if node.type in FUNCTIONS and node.child_by_field_name("body"))


def _function(node: Node, package: str) -> Function:
    receiver = node.child_by_field_name("receiver")
    owners = (each for each in walk(receiver) if each.type == "type_identifier") if receiver else iter(())
    signature = (node.text or b"")[: body_of(node).start_byte - node.start_byte].decode(errors="replace").strip()
    metadata = {"class_name": text(next(owners, None)), "class_signature": "", "package": package}
    return Function(field_text(node, "name"), node, signature, metadata)
