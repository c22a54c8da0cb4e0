"""Tells test cases from the fixtures, helpers and base classes around them, and takes cases out of a file."""

import posixpath
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cache, partial

from tree_sitter import Node

from pytest_xrepotest.languages.kit.roles import is_vendored, role_of
from pytest_xrepotest.languages.kit.syntax import field_text, text, walk
from pytest_xrepotest.languages.python.naming import Naming, naming_in
from pytest_xrepotest.languages.python.syntax import definition_in, parts, recover
from pytest_xrepotest.protocols import Files

_NO_TEST = re.compile(r"fixture|property|\.setter|contextmanager")
_CHECKS = re.compile(r"assert|raises|\.fail\(")
_IMPORT = re.compile(rb"^[ \t]*(?:from [\w.]+ )?import (?:\([^)]*|.*)", re.MULTILINE)
_WORD = re.compile(rb"\w+")
_COMPOUND = ("block", "_statement", "_clause")


@dataclass(frozen=True)
class _Case:
    #: With its classes, as in `TestTill.test_total`.
    name: str
    node: Node

    @property
    def own_name(self) -> str:
        return self.name.rpartition(".")[2]


def without_cases(files: Files) -> dict[str, bytes]:
    """A file stays, since other files may import it. Blanks keep every other byte in its place."""
    naming, left = cache(partial(naming_in, files)), {}
    sources = [path for path in files if path.endswith(".py") and not is_vendored(path)]
    for_tests = {path for path in sources if _is_among_tests(path) or _is_test_file(path, naming)}
    imported_by_tests = _imported(files, for_tests)
    imported_by_code = cache(partial(_imported, files, set(sources) - for_tests))
    for path in sources:
        source = files[path]
        if path not in for_tests and b"TestCase" not in source:
            continue
        # Code under test can have the name of a test file, as `ab_test.py` has.
        is_test_file = _is_test_file(path, naming) and (
            _is_among_tests(path) or posixpath.basename(path)[:-3].encode() not in imported_by_code()
        )
        root = recover(source)
        holds_tests = is_test_file or _is_among_tests(path)
        found = _cases(root, naming(posixpath.dirname(path)), is_test_file=is_test_file, holds_tests=holds_tests)
        if cases := list(found):
            tables = _tables(root, source, cases, imported_by_tests)
            for node in (*(case.node for case in cases), *_aliases(cases), *tables):
                blank = re.sub(rb"[^\r\n]", b" ", source[node.start_byte : node.end_byte])
                filler = b"pass" if blank.startswith(b"    ") else b"0"
                source = source[: node.start_byte] + filler + blank[len(filler) :] + source[node.end_byte :]
            left[path] = source
    return left


def excerpt(files: Files, path: str, names: Collection[str]) -> str:
    source = files[path]
    naming = naming_in(files, posixpath.dirname(path))
    cases = list(_cases(recover(source), naming, is_test_file=True, holds_tests=True))
    kept = [case for case in cases if case.name in names]
    # One test may call another.
    for case in kept:
        called = set(re.findall(r"(\w+)\(", field_text(definition_in(case.node), "body")))
        kept += [other for other in cases if other.own_name in called and other not in kept]
    gone = [case for case in cases if case not in kept]
    kept_methods = {each.own_name for each in kept if "." in each.name}
    edits = {node: _filler(node) for node in _aliases(gone)}
    for case in gone:
        # Without its override, a class would inherit a test that it was never meant to pass.
        is_override = "." in case.name and case.own_name in kept_methods
        edits[case.node] = f"{case.own_name} = None" if is_override else _filler(case.node)
    for node in sorted(edits, key=lambda each: -each.start_byte):
        source = source[: node.start_byte] + edits[node].encode() + source[node.end_byte :]
    return source.decode("utf-8-sig", errors="replace")


def _filler(node: Node) -> str:
    """A block needs one statement."""
    return "pass" if node.parent and node.parent.type == "block" and parts(node.parent)[0] == node else ""


def _is_among_tests(path: str) -> bool:
    return role_of(path, None) == "test" or path.startswith("testing/")


def _is_test_file(path: str, naming: Callable[[str], Naming]) -> bool:
    is_djangos = re.search(r"(^|/)tests/(.*/)?test[^/]*\.py$", path) is not None
    return is_djangos or naming(posixpath.dirname(path)).is_test_file(path)


def _cases(
    scope: Node, naming: Naming, *, is_test_file: bool, holds_tests: bool, owners: tuple[Node, ...] = ()
) -> Iterator[_Case]:
    """In a file that neither `is_test_file` nor `holds_tests`, only a `TestCase` class has any."""
    for node in parts(scope):
        definition = definition_in(node)
        within = partial(_cases, naming=naming, is_test_file=is_test_file, holds_tests=holds_tests)
        if definition.type == "class_definition":
            yield from within(definition.child_by_field_name("body") or definition, owners=(*owners, definition))
        elif definition.type == "function_definition":
            name = field_text(definition, "name")
            if naming.is_test_function(name) and _may_be_test(node):
                is_test = _is_test_method(node, owners[-1], naming, holds_tests=holds_tests) if owners else is_test_file
                if is_test:
                    yield _Case(".".join([*(field_text(each, "name") for each in owners), name]), node)
        elif node.type.endswith(_COMPOUND):
            yield from within(node, owners=owners)


def _may_be_test(node: Node) -> bool:
    if any(_NO_TEST.search(text(each).partition("(")[0].replace("usefixtures", "")) for each in _decorators(node)):
        return False
    body = parts(definition_in(node).child_by_field_name("body"))
    returns = bool(body) and body[-1].type == "return_statement" and bool(parts(body[-1]))
    return not returns or _CHECKS.search(text(node)) is not None


def _is_test_method(node: Node, owner: Node, naming: Naming, *, holds_tests: bool) -> bool:
    name, bases = field_text(owner, "name"), field_text(owner, "superclasses")
    if re.search(r"TestCase\b", bases) or not holds_tests:
        return re.search(r"TestCase\b", bases) is not None
    return naming.is_test_class(name) or "Test" in name + bases or _CHECKS.search(text(node)) is not None


def _decorators(node: Node) -> list[Node]:
    return [each for each in node.children if each.type == "decorator"]


def _aliases(cases: Collection[_Case]) -> Iterator[Node]:
    """Assignments beside these cases that name one, such as `test_b = skip(test_a)`. They would raise without it."""
    scopes: dict[Node, set[str]] = {}
    for case in cases:
        scopes.setdefault(case.node.parent or case.node, set()).add(case.own_name)
    for scope, names in scopes.items():
        for statement in _assignments(scope):
            if any(each.type == "identifier" and text(each) in names for each in walk(statement)):
                yield statement


def _tables(root: Node, source: bytes, cases: Collection[_Case], imported: Collection[bytes]) -> Iterator[Node]:
    """Values that only serve as the parameters of these cases, and so are part of them."""
    decorators = (each.text or b"" for case in cases for each in _decorators(case.node))
    given = Counter(_WORD.findall(b" ".join(decorators)))
    used = Counter(_WORD.findall(source)) if given else given
    for statement in _assignments(root):
        name = field_text(parts(statement)[0], "left").encode()
        is_data = field_text(parts(statement)[0], "right").startswith(("[", "(", "{"))
        if is_data and given[name] and used[name] == given[name] + 1 and name not in imported:
            yield statement


def _assignments(scope: Node) -> Iterator[Node]:
    statements = (each for each in parts(scope) if each.type == "expression_statement")
    return (each for each in statements if parts(each)[0].type == "assignment")


def _imported(files: Files, paths: Iterable[str]) -> set[bytes]:
    """Every name in their import statements."""
    return {word for path in paths for found in _IMPORT.findall(files[path]) for word in _WORD.findall(found)}
