"""What a crate declares only for its tests: naming it to a model, and switching it off where it is in the way."""

import posixpath
from collections.abc import Collection, Iterator
from functools import lru_cache

from tree_sitter import Node

from pytest_xrepotest.languages.kit.syntax import ancestors, body_of, field_text, parts, spliced, text
from pytest_xrepotest.languages.rust import syntax
from pytest_xrepotest.languages.rust.cases import Cases, cases_of
from pytest_xrepotest.languages.rust.modules import modules_around, names_of
from pytest_xrepotest.protocols import Files

#: An item's heading and those around it. It stays the same when the file's lines move.
Heading = tuple[str, ...]

_NAMED = ("function_item", "struct_item", "enum_item", "trait_item", "type_item", "const_item", "static_item")


def named(files: Files, path: str) -> list[str]:
    """Those that Rust's rules of privacy let a test in that file use, the nearest first."""
    cases = cases_of(files)
    home = cases.modules.lineage(path)
    declared = _by_crate(cases).get(home.root, {})
    found = []
    for file in sorted(declared, key=lambda each: -len(posixpath.commonpath([each, path]))):
        lineage = cases.modules.lineage(file)
        for item in declared[file]:
            modules = (*lineage.modules, *modules_around(item))
            if item.type == "macro_definition":
                if _is_in_scope(item, modules, home.modules, file == path):
                    found.append(f"`{field_text(item, 'name')}!{_first_pattern(item)}`")
            elif all(_is_visible(each, names_of(modules[:at]), home.names) for at, each in enumerate((*modules, item))):
                found.append(f"`{_signature(item)}` in `{'::'.join(('crate', *names_of(modules)))}`")
    return found


@lru_cache(maxsize=1)
def _by_crate(cases: Cases) -> dict[str, dict[str, list[Node]]]:
    """By a crate's root file, the helpers in each of its files."""
    crates: dict[str, dict[str, list[Node]]] = {}
    for file in cases.sources:
        if items := _declared(cases, file):
            crates.setdefault(cases.modules.lineage(file).root, {})[file] = items
    return crates


def _declared(cases: Cases, file: str) -> list[Node]:
    source = cases.sources.get(file, b"")
    if b"test" not in source and not cases.modules.lineage(file).is_for_tests:
        return []
    return [
        item
        for item in syntax.items(syntax.recover(source))
        if item.type in (*_NAMED, "macro_definition")
        and not (syntax.is_test(item) or any(case.start <= item.start_byte < case.end for case in cases.of(file)))
        and cases.modules.is_test_only(file, item)
    ]


def item_at(root: Node, line: int) -> Node | None:
    """The innermost item on a line, attributes included. A method counts apart from its inherent `impl`."""
    found = None
    for item in _removable(root):
        first = min(node.start_point.row for node in (item, *syntax.preamble(item)))
        if first < line <= item.end_point.row + 1:
            found = item
    return found


def heading(item: Node) -> Heading:
    return tuple(_signature(node) for node in (item, *ancestors(item)) if node == item or node.type.endswith("_item"))


def switched_off(source: bytes, headings: Collection[Heading], answer: range) -> bytes:
    """It adds no line, and leaves the answer's lines alone."""
    items = (item for item in _removable(syntax.recover(source)) if item.start_point.row + 1 not in answer)
    starts = (syntax.start_with_attributes(item) for item in items if heading(item) in headings)
    return spliced(source, ((start, start, b"#[cfg(any())] ") for start in starts))


def _removable(root: Node) -> Iterator[Node]:
    for item in syntax.items(root):
        if item.type not in ("attribute_item", "inner_attribute_item", "empty_statement"):
            yield item
        if item.type == "impl_item" and not item.child_by_field_name("trait"):
            yield from (each for each in parts(body_of(item)) if each.type in _NAMED)


def _signature(item: Node) -> str:
    rest = item.child_by_field_name("body") or item.child_by_field_name("value")
    end = rest.start_byte if rest else item.end_byte
    return " ".join((item.text or b"")[: end - item.start_byte].decode(errors="replace").split()).rstrip(" =;")


def _first_pattern(macro: Node) -> str:
    return next((field_text(rule, "left") for rule in macro.children if rule.type == "macro_rule"), "")


def _is_visible(item: Node, owner: tuple[str, ...], home: tuple[str, ...]) -> bool:
    visibility = "".join(text(item.children[0]).split())
    reach = {"pub": (), "pub(crate)": (), "pub(super)": owner[:-1]}.get(visibility, owner)
    return home[: len(reach)] == reach


def _is_in_scope(macro: Node, modules: tuple[Node, ...], home: tuple[Node, ...], is_in_file: bool) -> bool:
    """A macro is known to the text after it, and `#[macro_use]` carries it out of a module."""
    if any("macro_export" in mark for mark in syntax.attributes(macro)):
        return True
    holder, *_ = outward = [macro, *reversed(modules)]
    depth = len(modules)
    for module in outward[1:]:
        if names_of(home)[:depth] == names_of(modules)[:depth]:
            break
        if not any("macro_use" in mark for mark in syntax.attributes(module)):
            return False
        holder, depth = module, depth - 1
    return (is_in_file and depth == len(home)) or (depth < len(home) and holder.start_byte < home[depth].start_byte)
