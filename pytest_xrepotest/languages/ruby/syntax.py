"""Finds the methods in Ruby source."""

from collections import deque
from dataclasses import replace

import tree_sitter_ruby
from tree_sitter import Node, Parser, Range

from pytest_xrepotest.languages.kit.grammar import Grammar
from pytest_xrepotest.languages.kit.syntax import ancestors, field_text, text, walk
from pytest_xrepotest.languages.ruby import gaps
from pytest_xrepotest.protocols import Function

METHODS = ("method", "singleton_method")
_GRAMMAR = Grammar(tree_sitter_ruby.language(), gaps.LEXICON, gaps.REWRITES)
_FILES_KEPT = 16


def parse(source: bytes) -> Node:
    return _GRAMMAR.parse(source)


def statements(body: Node | None) -> list[Node]:
    skipped = ("comment", "heredoc_body", "empty_statement")
    return [child for child in body.named_children if child.type not in skipped] if body else []


class RecentFiles:
    """Keeps the methods of the last few files, since each verdict and each mutant asks again."""

    def __init__(self) -> None:
        self._files: deque[tuple[bytes, list[Function]]] = deque(maxlen=_FILES_KEPT)

    def functions(self, source: bytes) -> list[Function]:
        found = next((functions for known, functions in self._files.copy() if known == source), None)
        if found is None:
            found = _GRAMMAR.functions(source, _functions_in)
            if found:
                self._files.appendleft((source, found))
        return list(found)

    def edited_function(self, source: bytes, start: int) -> Function | None:
        """Parse only the method, where `source` is a recent file with an edit inside that method."""
        for known, functions in self._files.copy():
            original = next((each for each in functions if each.node.start_byte == start), None)
            if original is None:
                continue
            tail = known[original.node.end_byte :]
            end = len(source) - len(tail)
            if start < end and source.startswith(known[:start]) and source.endswith(tail):
                end_point = (source.count(b"\n", 0, end), end - source.rfind(b"\n", 0, end) - 1)
                only = Range(original.node.start_point, end_point, start, end)
                root = Parser(_GRAMMAR.language, included_ranges=[only]).parse(source).root_node
                if not root.has_error and [node.type for node in statements(root)] == [original.node.type]:
                    return replace(original, node=statements(root)[0])
        return None


def _functions_in(root: Node) -> list[Function]:
    return [_function(node) for node in walk(root) if node.type in METHODS and node.is_named]


def _function(node: Node) -> Function:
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
