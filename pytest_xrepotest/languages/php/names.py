"""What the names in a PHP file refer to, by its namespaces and imports."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal

from tree_sitter import Node

from pytest_xrepotest.languages.kit.syntax import field_text, text, walk
from pytest_xrepotest.languages.php.syntax import CLASSES

Kind = Literal["class", "function", "const"]

_NAMES = frozenset({"name", "qualified_name", "relative_name"})
_SCOPED = frozenset({"scoped_call_expression", "scoped_property_access_expression", "class_constant_access_expression"})
_HOLD_CLASSES = frozenset(
    {
        "object_creation_expression",
        "base_clause",
        "class_interface_clause",
        "named_type",
        "use_declaration",
        "attribute",
    }
)
_HOLD_NO_SYMBOL = frozenset(
    {"variable_name", "namespace_name", "named_label_statement", "goto_statement", "use_as_clause", *_NAMES}
)


@dataclass(frozen=True)
class Mention:
    node: Node
    kind: Kind
    #: The full names that it may stand for. A function or constant falls back to the global one.
    names: tuple[str, ...]
    declares: bool = False

    @property
    def keys(self) -> list[tuple[Kind, str]]:
        """Only constants differ by case."""
        return [(self.kind, name if self.kind == "const" else name.lower()) for name in self.names]


@dataclass
class _Scope:
    namespace: str = ""
    imports: dict[tuple[str, str], str] = field(default_factory=dict)

    def add(self, declaration: Node) -> None:
        prefix = next((text(child) for child in declaration.children if child.type == "namespace_name"), "")
        for clause in (node for node in walk(declaration) if node.type == "namespace_use_clause"):
            target = next((text(child) for child in clause.children if child.type in _NAMES), "")
            kind = field_text(clause, "type") or field_text(declaration, "type") or "class"
            alias = field_text(clause, "alias") or short(target)
            self.imports[kind.lower(), alias.lower()] = f"{prefix}\\{target}".lstrip("\\")

    def inside(self, name: str) -> str:
        return f"{self.namespace}\\{name}".lstrip("\\")

    def resolve(self, written: str, kind: Kind) -> tuple[str, ...]:
        first, separator, rest = written.partition("\\")
        if not first or first.lower() == "namespace":
            return (self.inside(rest) if first else rest,)
        if imported := self.imports.get(("class" if separator else kind, first.lower())):
            return (imported + separator + rest,)
        return (self.inside(written),) if separator or kind == "class" else (self.inside(written), written)


def short(name: str) -> str:
    return name.rpartition("\\")[2]


def full_name(metadata: Mapping[str, object], function: str) -> str:
    """The name with its namespace of a function, or of the class of a method."""
    return f"{metadata.get('namespace') or ''}\\{metadata.get('class_name') or function}".lstrip("\\")


def mentions(root: Node) -> Iterator[Mention]:
    """Each class, function and constant that is named or declared, in source order."""
    scope = _Scope()
    waiting = [(child, root) for child in reversed(root.named_children)]
    while waiting:
        node, parent = waiting.pop()
        if node.type == "namespace_use_declaration":
            scope.add(node)
        elif node.type not in _NAMES:
            if node.type == "namespace_definition":
                scope = _Scope(field_text(node, "name"))
            waiting.extend((child, node) for child in reversed(node.named_children))
        elif kind := _declared(node, parent):
            yield Mention(node, kind, (scope.inside(text(node)),), declares=True)
        elif kind := _used(node, parent):
            yield Mention(node, kind, scope.resolve(text(node), kind))


def _declared(node: Node, parent: Node) -> Kind | None:
    if parent.type == "const_element" and node == parent.child(0):
        holder = parent.parent.parent if parent.parent else None
        return None if holder and "declaration_list" in holder.type else "const"
    return "class" if parent.type in CLASSES else "function" if parent.type == "function_definition" else None


def _used(node: Node, parent: Node) -> Kind | None:
    if parent.type in _SCOPED:
        return "class" if node == parent.child(0) else None
    is_tested = field_text(parent, "operator").lower() == "instanceof" and node != parent.child(0)
    if parent.type in _HOLD_CLASSES or is_tested:
        return "class"
    if parent.type == "function_call_expression":
        return "function"
    is_member = node == parent.child_by_field_name("name") or (
        parent.type == "const_element" and node == parent.child(0)
    )
    return None if is_member or parent.type in _HOLD_NO_SYMBOL else "const"
