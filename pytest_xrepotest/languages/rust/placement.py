"""Puts an answer into the focal file."""

from collections.abc import Iterable
from dataclasses import dataclass

from tree_sitter import Node

from pytest_xrepotest.languages.rust import syntax
from pytest_xrepotest.languages.rust.syntax import Splice
from pytest_xrepotest.languages.syntax import ancestors, field_text, text
from pytest_xrepotest.protocols import Focal


@dataclass(frozen=True)
class Placed:
    source: bytes
    #: The lines that the answer takes, from 1.
    lines: range


def homes(focal: Focal) -> list[Node]:
    """Where an answer may go: the file, as in XRepoTest, then the inline module that holds the function."""
    holders = list(ancestors(focal.function.node))
    return [holders[-1], *[syntax.body_of(node) for node in holders if node.type == "mod_item"][:1]]


def place(source: bytes, home: Node, code: str, changes: Iterable[Splice] = ()) -> Placed:
    """Add the answer to the end of `home`, switch the file's own tests off, and make the other `changes`."""
    root = [home, *ancestors(home)][-1]
    end = len(source) if home == root else home.end_byte - 1
    starts = (syntax.start_with_attributes(item) for item in syntax.items(root) if syntax.is_test(item))
    splices = [*changes, *allow_warnings(root), *((start, start, b"#[cfg(any())] ") for start in starts)]
    before = syntax.spliced(source[:end], (splice for splice in splices if splice[0] <= end)) + b"\n\n"
    after = syntax.spliced(source[end:], ((a - end, b - end, new) for a, b, new in splices if a > end))
    answer = _fitted(code.encode(), home)
    first = before.count(b"\n") + 1
    return Placed(before + answer + b"\n" + after, range(first, first + answer.count(b"\n") + 1))


def allow_warnings(root: Node) -> list[Splice]:
    """A file's `#![deny(warnings)]` outranks the command line, but not a later attribute."""
    inner = [node for node in root.children if node.type == "inner_attribute_item"]
    if not any("deny" in text(node) for node in inner):
        return []
    return [(inner[-1].end_byte, inner[-1].end_byte, b" #![allow(warnings, unused)]")]


def _fitted(answer: bytes, home: Node) -> bytes:
    root = syntax.parse(answer)
    is_module_body = any(syntax.is_test(node) or syntax.is_inner(node) for node in root.children)
    neighbours = [] if is_module_body else syntax.parts(home)
    taken = {field_text(item, "name") for item in neighbours if item.type == "mod_item"}
    renamed = []
    for module in root.children:
        if module.type == "mod_item" and (name := module.child_by_field_name("name")):
            free = text(name)
            while free in taken:
                free += "_xrepotest"
            taken.add(free)
            renamed.append((name.start_byte, name.end_byte, free.encode()))
    answer = syntax.spliced(answer, renamed)
    # The import stands in for being in the file itself. It comes last, as inner attributes must come first.
    return b"#[cfg(test)] mod tests_xrepotest { " + answer + b"\nuse super::*; }" if is_module_body else answer
