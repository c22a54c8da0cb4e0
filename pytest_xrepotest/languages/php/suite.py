"""The classes among a repository's test files, and which of their methods are test cases."""

import functools
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from tree_sitter import Node

from pytest_xrepotest.languages.kit.manifests import folders_with, inside, table, table_of
from pytest_xrepotest.languages.kit.roles import is_vendored, role_of
from pytest_xrepotest.languages.kit.syntax import field_text, text
from pytest_xrepotest.languages.php.names import mentions, short
from pytest_xrepotest.languages.php.outline import OUTLINE
from pytest_xrepotest.languages.php.settings import NAMES, settings_in
from pytest_xrepotest.languages.php.syntax import parse
from pytest_xrepotest.protocols import Files

_MARKED_AS_TEST = re.compile(r"@test\b|[\[,]\s*(\\?(\w+\\)+)?Test\s*(\(\))?\s*[\],]")
_PROVIDER = re.compile(r"""@dataProvider\s+(\w+)|DataProvider\s*\(\s*(?:methodName:\s*)?['"](\w+)""")
_CLASS_KINDS = {"class_declaration": "class", "trait_declaration": "trait"}


@dataclass(frozen=True)
class Method:
    name: str
    #: Its bytes in the file, with the comments above it.
    span: tuple[int, int]
    is_test: bool
    is_private: bool
    providers: tuple[str, ...]
    parameters: str


@dataclass(frozen=True)
class Class:
    name: str
    #: `class`, `abstract class` or `trait`.
    kind: str
    #: What it extends, and the traits that it uses.
    bases: tuple[str, ...]
    methods: tuple[Method, ...]


@dataclass(frozen=True)
class Contents:
    classes: tuple[Class, ...]
    #: Their signatures, with full names.
    functions: tuple[str, ...]
    #: In lower case: the full names of the classes that it declares, and of the others that it mentions.
    declared: frozenset[str]
    used: frozenset[str]


class Suite:
    def __init__(self, files: Files) -> None:
        own = [path for path in files if path.endswith(".php") and not is_vendored(path)]
        found = filter(None, (settings_in(files.get, folder) for folder in folders_with(files, *NAMES)))
        self.settings = [each for each in found if not is_vendored(each.path)]
        #: The bootstrap files, and those that `autoload-dev` always loads.
        self.loaded_first = {each.bootstrap for each in self.settings} | {
            path
            for folder in folders_with(files, "composer.json")
            if not is_vendored(f"{folder}/")
            for path in files_for_tests(table_of(files, folder, "composer.json"), folder)
        }
        listed = self.loaded_first | {path for each in self.settings for path in each.in_suites(own)}
        self.sources = {path: files.get(path, b"") for path in own if path in listed or is_test_file(path)}
        self.contents = {path: contents_of(source) for path, source in self.sources.items()}
        self._homes = {each.name.lower(): (path, each) for path, held in self.contents.items() for each in held.classes}

    def lineage(self, youngest: Class) -> list[tuple[str, Class]]:
        """Its bases among these files, with their paths, each after its own."""
        found: dict[str, tuple[str, Class]] = {}

        def visit(names: Iterable[str], below: frozenset[str]) -> None:
            for name in (each.lower() for each in names):
                if name in self._homes and name not in below:
                    visit(self._homes[name][1].bases, below | {name})
                    found.setdefault(name, self._homes[name])

        visit(youngest.bases, frozenset({youngest.name.lower()}))
        return list(found.values())

    def is_test_class(self, candidate: Class) -> bool:
        """A fixture may have a method such as `testConnection`, and a library a class such as `TwigTest`."""
        family = [candidate, *(each for _, each in self.lineage(candidate))]
        if any("TestCase" in short(base) for each in family for base in each.bases):
            return True
        has_tests = any(method.is_test for each in family for method in each.methods)
        is_named_so = any("Test" in short(name) for name in (candidate.name, *candidate.bases))
        return has_tests and (candidate.kind == "trait" or (bool(candidate.bases) and is_named_so))

    def cases_in(self, path: str) -> Iterator[tuple[Class, Method]]:
        holders = filter(self.is_test_class, self.contents[path].classes)
        return ((holder, method) for holder in holders for method in holder.methods if method.is_test)

    def runnable_in(self, path: str) -> list[Class]:
        """The classes that PHPUnit finds tests in."""
        return [
            each
            for each in self.contents[path].classes
            if each.kind == "class" and self.is_test_class(each)
            if any(method.is_test for _, owner in [(path, each), *self.lineage(each)] for method in owner.methods)
        ]


def files_for_tests(manifest: dict[str, Any], folder: str) -> list[str]:
    listed = table(manifest, "autoload-dev").get("files")
    return [inside(folder, str(path)) for path in listed] if isinstance(listed, list) else []


def is_test_file(path: str) -> bool:
    return role_of(path, OUTLINE) == "test"


def blanked(source: bytes, spans: Iterable[tuple[int, int]]) -> bytes:
    """Every other byte keeps its place and its line."""
    left = bytearray(source)
    for start, end in spans:
        left[start:end] = re.sub(rb"[^\n]", b" ", source[start:end])
    return bytes(left)


@functools.lru_cache(maxsize=8192)
def contents_of(source: bytes) -> Contents:
    found = list(mentions(parse(source)))
    named = {each.node.id: each.names[0] for each in found}
    declarations = [(each.names[0], each.node.parent) for each in found if each.declares and each.node.parent]
    classes = {(each.declares, each.names[0].lower()) for each in found if each.kind == "class"}
    return Contents(
        classes=tuple(_class(name, node, named) for name, node in declarations if node.type in _CLASS_KINDS),
        functions=tuple(
            name + field_text(node, "parameters") for name, node in declarations if node.type == "function_definition"
        ),
        declared=frozenset(name for declares, name in classes if declares),
        used=frozenset(name for declares, name in classes if not declares),
    )


def _class(name: str, node: Node, named: dict[int, str]) -> Class:
    members = (node.child_by_field_name("body") or node).named_children
    clauses = (each for each in (*node.children, *members) if each.type in ("base_clause", "use_declaration"))
    is_abstract = any(child.type == "abstract_modifier" for child in node.children)
    return Class(
        name=name,
        kind="abstract class" if is_abstract else _CLASS_KINDS[node.type],
        bases=tuple(named[base.id] for clause in clauses for base in clause.children if base.id in named),
        methods=tuple(_method(each) for each in members if each.type == "method_declaration"),
    )


def _method(node: Node) -> Method:
    first, notes = node, field_text(node, "attributes")
    while first.prev_sibling and first.prev_sibling.type == "comment":
        first = first.prev_sibling
        notes += text(first)
    name = field_text(node, "name")
    visibility = next((text(each).lower() for each in node.children if each.type == "visibility_modifier"), "public")
    return Method(
        name=name,
        span=(first.start_byte, node.end_byte),
        is_test=visibility == "public" and (name.startswith("test") or bool(_MARKED_AS_TEST.search(notes))),
        is_private=visibility == "private",
        providers=tuple("".join(groups) for groups in _PROVIDER.findall(notes)),
        parameters=field_text(node, "parameters"),
    )
