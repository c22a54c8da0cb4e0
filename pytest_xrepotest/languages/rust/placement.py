"""Puts an answer into the focal file."""

import posixpath
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from tree_sitter import Node

from pytest_xrepotest.languages.kit.syntax import Splice, ancestors, body_of, field_text, parts, spliced, text
from pytest_xrepotest.languages.rust import cases, syntax
from pytest_xrepotest.languages.rust.modules import is_for_tests
from pytest_xrepotest.protocols import Files, Focal, Placement, Sandbox


@dataclass(frozen=True)
class Placed:
    source: bytes
    #: The lines that the answer takes, from 1. A repository's own tests take none.
    lines: range = range(0)
    #: Other files that changed, by their absolute path.
    others: Mapping[str, bytes] = field(default_factory=dict)


@dataclass(frozen=True)
class Destination:
    """A test, and where it goes."""

    code: str
    #: Which of the function's `homes` takes a new test.
    depth: int = 0
    #: Where an excerpt of the repository's own tests goes back to, if not the focal file: its path and its content.
    test_file: tuple[str, bytes] | None = None

    def placed(self, focal: Focal, changes: Iterable[Splice] = ()) -> Placed:
        if focal.test_file is None:
            return place(focal.source, homes(focal)[self.depth], self.code, changes)
        changes = [*changes, *allow_warnings(homes(focal)[0])]
        if self.test_file is None:
            return Placed(spliced(focal.source, [*changes, *cases.restored(focal.source, self.code)]))
        path, source = self.test_file
        with_tests = spliced(source, [*allow_warnings(syntax.recover(source)), *cases.restored(source, self.code)])
        return Placed(spliced(focal.source, changes), others={path: with_tests})


def destinations(sandbox: Sandbox, focal: Focal, code: str) -> list[Destination]:
    """The places to try, in this order, until the test builds."""
    if focal.test_file is None:
        return [Destination(code, depth) for depth in range(len(homes(focal)))]
    path = posixpath.normpath(f"{sandbox.paths.repo}/{focal.test_file}")
    return [Destination(code, test_file=None if focal.test_file == focal.path else (path, sandbox.read(path) or b""))]


def unanswered(focal: Focal, changes: Iterable[Splice] = ()) -> Placed:
    return Placed(place(focal.source, homes(focal)[0], "", changes).source)


def homes(focal: Focal) -> list[Node]:
    """Where an answer may go: the file, as in XRepoTest, then the inline module that holds the function."""
    holders = list(ancestors(focal.function.node))
    return [holders[-1], *[body_of(node) for node in holders if node.type == "mod_item"][:1]]


def place(source: bytes, home: Node, code: str, changes: Iterable[Splice] = ()) -> Placed:
    """Add the answer to the end of `home`, take the file's own tests out, and make the other `changes`."""
    root = [home, *ancestors(home)][-1]
    end = len(source) if home == root else home.end_byte - 1
    splices = [*changes, *allow_warnings(root), *cases.blanks(source, list(cases.cases_in(root)))]
    before = spliced(source[:end], (splice for splice in splices if splice[0] <= end)) + b"\n\n"
    after = spliced(source[end:], ((a - end, b - end, new) for a, b, new in splices if a > end))
    answer = _fitted(code.encode(), home)
    first = before.count(b"\n") + 1
    return Placed(before + answer + b"\n" + after, range(first, first + answer.count(b"\n") + 1))


def placement(files: Files, focal: Focal, code: str, label: str) -> Placement:
    source = with_test_module(focal, likely_homes(focal, code)[0], code, f"{label}_tests")
    return Placement({focal.path: source}, posixpath.dirname(focal.path) or ".", f"cargo test {label}_tests")


def likely_homes(focal: Focal, code: str) -> list[Node]:
    outer, *inner = homes(focal)
    named_from_outside = any(f"{field_text(body.parent or body, 'name')}::" in code for body in inner)
    return [outer, *inner] if named_from_outside else [*inner, outer]


def with_test_module(focal: Focal, home: Node, code: str, name: str, marks: Sequence[str] = ()) -> bytes:
    """Adds a test as a developer would: all of it in one module, with these attributes, at the end of `home`."""
    answer = code.strip().encode()
    root = syntax.parse(answer)
    items = [node for node in parts(root) if node.type != "attribute_item"]
    own: list[str] = []
    if [node.type for node in items] == ["mod_item"] and (old := items[0].child_by_field_name("name")):
        answer, own = spliced(answer, [(*old.byte_range, name)]), syntax.attributes(items[0])
    else:
        imports = any("".join(text(node).split()) == "usesuper::*;" for node in items)
        # It stands in for being in the file itself. It comes last, as inner attributes must come first.
        outer = b"" if imports else b"\n#[allow(unused_imports)]\nuse super::*;"
        answer = b"mod %s {\n%s%s\n}" % (name.encode(), answer, outer)
    for_tests = [] if any(map(syntax.FOR_TESTS_ONLY.match, own)) else ["#[cfg(test)]"]
    head = "".join(f"{mark}\n" for mark in dict.fromkeys([*for_tests, *marks]) if mark not in own).encode()
    end = len(focal.source) if home.parent is None else home.end_byte - 1
    return b"%s\n\n%s%s\n%s" % (focal.source[:end].rstrip(), head, answer, focal.source[end:])


def allow_warnings(root: Node) -> list[Splice]:
    """A file's `#![deny(warnings)]` outranks the command line, but not a later attribute."""
    inner = [node for node in root.children if node.type == "inner_attribute_item"]
    if not any("deny" in text(node) for node in inner):
        return []
    return [(inner[-1].end_byte, inner[-1].end_byte, b" #![allow(warnings, unused)]")]


def _is_module_body(root: Node) -> bool:
    return any(syntax.is_test(node) or syntax.is_inner(node) for node in root.children)


def _refers_to_own(answer: Node, name: str) -> bool:
    """Whether an answer has a path into its own module of this name."""
    module = next(
        (each for each in answer.children if each.type == "mod_item" and field_text(each, "name") == name), None
    )
    if module is None:
        return False
    declared = {field_text(item, "name") for item in parts(body_of(module))} - {""}
    for node in answer.children:
        for path in re.findall(rf"\b{name}::(\w+|\*|\{{[^;]*)", text(node)):
            if declared.intersection(re.findall(r"\w+", path)) or (path == "*" and node != module):
                return True
    return False


def _fitted(answer: bytes, home: Node) -> bytes:
    root = syntax.parse(answer)
    is_module_body = _is_module_body(root)
    neighbours = [] if is_module_body else parts(home)
    # A module of helpers gives way to a namesake that the answer needs under that name.
    taken = {
        field_text(item, "name")
        for item in neighbours
        if item.type == "mod_item" and not (is_for_tests(item) and _refers_to_own(root, field_text(item, "name")))
    }
    renamed = []
    for module in root.children:
        if module.type == "mod_item" and (name := module.child_by_field_name("name")):
            free = text(name)
            while free in taken:
                free += "_xrepotest"
            taken.add(free)
            renamed.append((name.start_byte, name.end_byte, free.encode()))
    answer = spliced(answer, renamed)
    # The import stands in for being in the file itself. It comes last, as inner attributes must come first.
    return b"#[cfg(test)] mod tests_xrepotest { " + answer + b"\nuse super::*; }" if is_module_body else answer
