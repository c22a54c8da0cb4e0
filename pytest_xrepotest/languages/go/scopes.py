"""Which names in a declaration refer to its package or its file, and which to something local."""

from collections import defaultdict
from collections.abc import Iterator

from tree_sitter import Node

from pytest_xrepotest.languages.go.syntax import CLAUSES, FUNCTIONS
from pytest_xrepotest.languages.kit.syntax import ancestors, parts, text, walk

_SWITCHES = ("expression_switch_statement", "type_switch_statement")
_SCOPES = ("block", "if_statement", "for_statement", *_SWITCHES, *CLAUSES)
_COLLECTIONS = ("map_type", "slice_type", "array_type", "implicit_length_array_type")


def outer_names(declaration: Node) -> list[Node]:
    """In source order. The names that it declares are among them; fields, methods and labels are not."""
    nodes = list(walk(declaration))
    local: dict[str, list[range]] = defaultdict(list)
    for node in nodes:
        for name, scope in _bindings(node):
            local[text(name)] += [scope, range(name.start_byte, name.end_byte)]
    return [
        node
        for node in nodes
        if node.type in ("identifier", "type_identifier", "package_identifier")
        and not any(node.start_byte in scope for scope in local.get(text(node), ()))
        and not is_member(node)
    ]


def is_member(name: Node) -> bool:
    """Whether it follows a dot, or names a field or a method."""
    parent = name.parent
    if parent is None or name.type == "field_identifier":
        return parent is not None
    if parent.type == "qualified_type":
        return name.type == "type_identifier"
    pair = parent.parent
    if pair is None or pair.type != "keyed_element" or parent != pair.child_by_field_name("key"):
        return False
    literal_type = _type_of(pair.parent)
    return literal_type is None or literal_type.type not in _COLLECTIONS


def member_after(name: Node) -> Node | None:
    """The `b` of `a.b`."""
    parent = name.parent
    return parts(parent)[-1] if parent and parent.type in ("selector_expression", "qualified_type") else None


def _type_of(literal: Node | None) -> Node | None:
    """An inner literal can leave its type out."""
    depth = 0
    for outer in ancestors(literal) if literal else ():
        if outer.type == "composite_literal":
            found = outer.child_by_field_name("type")
            for _ in range(depth):
                found = found and (found.child_by_field_name("element") or found.child_by_field_name("value"))
            return found
        if outer.type == "literal_value":
            depth += 1
    return None


def _bindings(node: Node) -> Iterator[tuple[Node, range]]:
    """The local names that a node declares, each with the bytes where it holds."""
    names: list[Node] = []
    scope = range(0)
    if node.type in ("parameter_declaration", "variadic_parameter_declaration", "type_parameter_declaration"):
        names, owner = node.children_by_field_name("name"), node.parent and node.parent.parent
        if owner and node.type == "type_parameter_declaration":
            scope = range(node.start_byte, owner.end_byte)
        elif owner and owner.type in (*FUNCTIONS, "func_literal") and (body := owner.child_by_field_name("body")):
            scope = range(body.start_byte, body.end_byte)
    elif node.type == "type_switch_statement" and (value := node.child_by_field_name("value")):
        names, scope = parts(node.child_by_field_name("alias")), range(value.end_byte, node.end_byte)
    elif node.type in ("short_var_declaration", "range_clause", "receive_statement"):
        if any(child.type == ":=" for child in node.children):
            names, scope = parts(node.child_by_field_name("left")), _rest_of_scope(node, node.end_byte)
    elif node.type in ("var_spec", "const_spec", "type_spec", "type_alias"):
        scope = _rest_of_scope(node, node.start_byte if node.type.startswith("type") else node.end_byte)
        if any(outer.type == "block" for outer in ancestors(node)):
            names = node.children_by_field_name("name")
    return ((name, scope) for name in names)


def _rest_of_scope(node: Node, start: int) -> range:
    return range(start, next((outer.end_byte for outer in ancestors(node) if outer.type in _SCOPES), start))
