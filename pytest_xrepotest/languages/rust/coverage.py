"""Measures a function's lines with a probe before each statement. LLVM loses the lines that a macro rewrote."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from tree_sitter import Node

from pytest_xrepotest.languages.kit.syntax import Splice, ancestors, body_of, walk
from pytest_xrepotest.languages.rust import syntax
from pytest_xrepotest.protocols import Function

# The compiler's own attributes, which leave a body as it is.
_INERT = re.compile(
    r"#\[(cfg|doc|inline|cold|must_use|track_caller|deprecated|allow|warn|deny|forbid|expect|no_mangle|export_name"
    r"|link_section|target_feature|unsafe|macro_use|path|naked|proc_macro\w*|(rustfmt|clippy|diagnostic)::\w+)\b"
)
_CONDITION = re.compile(r"(?<=#\[)cfg_attr\(([^(),]|\(([^()]|\([^()]*\))*\))*,")
_NOT_RUN = (*syntax.COMMENTS, "label", "empty_statement", "macro_definition", "use_declaration", "const_block")
_PUNCTUATION = {"{", "}", "(", ")", "[", "]", ";", ",", "?", "else"}


@dataclass(frozen=True)
class Probed:
    splices: list[Splice]
    #: For each executable line, the numbers of the statements that have a part of it.
    owners: dict[int, set[int]]

    def lines(self, reached: Collection[int]) -> dict[int, bool]:
        return {line: not numbers.isdisjoint(reached) for line, numbers in self.owners.items()}


def is_under_macro(function: Function) -> bool:
    marks = (mark for holder in (function.node, *ancestors(function.node)) for mark in syntax.attributes(holder))
    return not all(_INERT.match(_CONDITION.sub("", "".join(mark.split()))) for mark in marks)


def probed(function: Function, probe: str) -> Probed:
    """It adds no line. The entry probe must come first, as it declares the crate."""
    splices: list[Splice] = []
    owners: dict[int, set[int]] = {}
    waiting: list[tuple[Node, int | None]] = [(body_of(function.node), None)]
    while waiting:
        node, owner = waiting.pop()
        if _is_left_out(node):
            continue
        if added := _probe_for(node, f" {probe}::reach({len(splices)}); ".encode()):
            owner = len(splices)
            splices += added
        if not node.child_count and node.type not in _PUNCTUATION and owner is not None:
            owners.setdefault(node.start_point.row + 1, set()).add(owner)
        waiting += ((child, owner) for child in node.children)
    return Probed(splices, owners)


def _is_left_out(node: Node) -> bool:
    """Whether code under a `cfg` is compiled is not known here."""
    is_item = node.type in _NOT_RUN or node.type.endswith("_item") or node.type == "extern_crate_declaration"
    return is_item or (node.is_named and any(re.match(r"#\s*\[\s*cfg\s*\(", each) for each in syntax.attributes(node)))


def _probe_for(node: Node, call: bytes) -> list[Splice]:
    holder = node.parent.type if node.parent and node.is_named else ""
    if holder == "block":
        start = syntax.start_with_attributes(node)
        return [(start, start, call)]
    if holder == "else_clause" and node.type == "if_expression":
        return _wrapped(node, call)
    if node.type == "match_arm" and (value := node.child_by_field_name("value")):
        return _wrapped(value, call)
    if holder == "closure_expression" and node.parent and node == body_of(node.parent):
        return [] if any(each.type == "block" for each in walk(node)) else _wrapped(node, call)
    return []


def _wrapped(expression: Node, call: bytes) -> list[Splice]:
    start, end = expression.byte_range
    return [(start, start, b"{" + call), (end, end, b" }")]
