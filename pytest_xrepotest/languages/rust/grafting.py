"""Moves the tests that stand inside a source file from one version of it to another."""

from collections.abc import Iterator
from dataclasses import dataclass

from tree_sitter import Node

from pytest_xrepotest.languages.kit.syntax import field_text, spliced
from pytest_xrepotest.languages.rust import syntax
from pytest_xrepotest.languages.rust.modules import modules_around, names_of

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
    # None for a module whose items are in another file.
    ends: dict[_Module, int | None] = {(): len(source)}
    for item in syntax.items(root):
        if item.type == "mod_item":
            ends[(*_module_of(item), field_text(item, "name"))] = item.end_byte - 1 if _is_inline(item) else None
    by_home: dict[_Module, list[_Test]] = {}
    for test in waiting:
        holders = (test.module[:depth] for depth in range(len(test.module), -1, -1))
        by_home.setdefault(next(filter(ends.__contains__, holders)), []).append(test)
    for home, tests in by_home.items():
        if (end := ends[home]) is not None:
            splices.append((end, end, _in_modules(tests, len(home))))
    return spliced(source, splices)


def test_modules_elsewhere(source: bytes) -> Iterator[str]:
    """The path of each `#[cfg(test)] mod name;`, from the file's own module."""
    for item in syntax.inline_tests(syntax.parse(source)):
        if item.type == "mod_item" and not _is_inline(item):
            yield "/".join((*_module_of(item), field_text(item, "name")))


def _tests(root: Node, source: bytes) -> Iterator[_Test]:
    end = 0
    for item in syntax.inline_tests(root):
        if item.start_byte >= end:
            start, end = syntax.start_with_attributes(item), item.end_byte
            yield _Test(_module_of(item), f"{item.type} {field_text(item, 'name')}", start, end, source[start:end])


def _module_of(item: Node) -> _Module:
    return names_of(modules_around(item))


def _is_inline(module: Node) -> bool:
    return module.child_by_field_name("body") is not None


def _in_modules(tests: list[_Test], depth: int) -> bytes:
    """Wraps tests in new modules for the part of their path from `depth` on."""
    text = b"".join(b"\n%s\n" % each.text for each in tests if len(each.module) == depth)
    for name in dict.fromkeys(each.module[depth] for each in tests if len(each.module) > depth):
        inner = [each for each in tests if each.module[depth : depth + 1] == (name,)]
        text += b"\nmod %s {%s}\n" % (name.encode(), _in_modules(inner, depth + 1))
    return text
