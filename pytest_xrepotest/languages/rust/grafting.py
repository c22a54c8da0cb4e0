"""Moves the tests that stand inside a source file from one version of it to another."""

from collections.abc import Iterator
from dataclasses import dataclass

from tree_sitter import Node

from pytest_xrepotest.languages.rust import syntax
from pytest_xrepotest.languages.syntax import ancestors, field_text

_Module = tuple[str, ...]


@dataclass(frozen=True)
class _Test:
    """A test function, or an item that exists only for tests, with its attributes."""

    module: _Module
    name: str
    start: int
    end: int
    text: bytes


def graft(source: bytes, other: bytes) -> bytes:
    """`source` with the tests of `other`. Each takes the place of its namesake, or goes to its module's end."""
    root = syntax.parse(source)
    waiting = list(_tests(syntax.parse(other), other))
    splices = []
    for own in _tests(root, source):
        namesake = next((each for each in waiting if (each.module, each.name) == (own.module, own.name)), None)
        if namesake:
            waiting.remove(namesake)
        splices.append((own.start, own.end, namesake.text if namesake else b""))
    ends: dict[_Module, int] = {(): len(source)}
    for item in syntax.items(root):
        if item.type == "mod_item" and item.child_by_field_name("body"):
            ends[(*_module_of(item), field_text(item, "name"))] = item.end_byte - 1
    splices += [(ends[each.module],) * 2 + (b"\n%s\n" % each.text,) for each in waiting if each.module in ends]
    return syntax.spliced(source, splices)


def test_modules_elsewhere(source: bytes) -> Iterator[str]:
    """The path of each `#[cfg(test)] mod name;`, from the file's own module."""
    for item in syntax.inline_tests(syntax.parse(source)):
        if item.type == "mod_item" and not item.child_by_field_name("body"):
            yield "/".join((*_module_of(item), field_text(item, "name")))


def _tests(root: Node, source: bytes) -> Iterator[_Test]:
    end = 0
    for item in syntax.inline_tests(root):
        if item.start_byte >= end:
            start, end = syntax.start_with_attributes(item), item.end_byte
            yield _Test(_module_of(item), f"{item.type} {field_text(item, 'name')}", start, end, source[start:end])


def _module_of(item: Node) -> _Module:
    return tuple(field_text(each, "name") for each in ancestors(item) if each.type == "mod_item")[::-1]
