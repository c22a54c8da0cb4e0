"""Reads someone's version of a function: the function itself, and what they wrote around it."""

import ast
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from tree_sitter import Node

from pytest_xrepotest.languages.kit.syntax import field_text, text, walk
from pytest_xrepotest.languages.python import syntax
from pytest_xrepotest.protocols import Function

_IMPORTS = ("import_statement", "import_from_statement")
_DEFINITIONS = ("function_definition", "class_definition")
_MARGIN = "\0"


@dataclass(frozen=True)
class Statement:
    """One that can be indented anew."""

    #: A marker stands for the margin of each line. Lines inside a string have none.
    marked: str
    binds: frozenset[str]
    is_class: bool = False

    def at(self, margin: str) -> str:
        return self.marked.replace(_MARGIN, margin)

    @property
    def squeezed(self) -> str:
        return "".join(self.at("").split())


class Candidate:
    def __init__(self, code: str, original: Function) -> None:
        self._original = original
        self.root = _parse(code)
        classes = (each for each in walk(self.root, skip=("function_definition",)) if each.type == "class_definition")
        owners = (each for each in classes if field_text(each, "name") == original.metadata["class_name"])
        self._members = [member for owner in owners for member in syntax.parts(owner.child_by_field_name("body"))]
        found = [each for each in (*syntax.parts(self.root), *self._members) if _defines(each, original.name)]
        # A property's getter and setter share their name.
        alike = [each for each in found if decorators(each) == decorators(original.node)]
        #: On its own or, for a method, in its class. Of several, the last.
        self.function = (alike or found)[-1] if found else None

    @property
    def has_body(self) -> bool:
        definition = syntax.definition_in(self.function or self.root)
        body = syntax.parts(definition.child_by_field_name("body"))[bool(syntax.docstring(definition)) :]
        return any(text(each) not in ("pass", "...") for each in body)

    def mentions(self, name: str) -> bool:
        nodes = (each for each in walk(self.root) if each.type in ("identifier", "string_content"))
        return any(text(each) == name for each in nodes)

    def members(self) -> list[Statement]:
        """What else it has in the method's class."""
        return [each for node in self._members for each in statements_in(node) if each.binds]

    def extras(self) -> Iterator[Statement]:
        """Imports, helpers and constants. Examples of use are left out, as they would run while the module loads."""
        targets = {self._original.metadata["class_name"] or self._original.name, self._original.name}
        for node in syntax.parts(self.root):
            is_example = node.type == "expression_statement" and not targets.isdisjoint(map(text, walk(node)))
            for statement in () if is_example else statements_in(node):
                if statement.binds and statement.binds.isdisjoint(targets):
                    yield statement


def statements_in(node: Node) -> Iterator[Statement]:
    """An import of several names counts as one for each."""
    if node.type in _IMPORTS:
        start = f"from {field_text(node, 'module_name')} import" if node.type == _IMPORTS[1] else "import"
        for each in node.children_by_field_name("name"):
            name = (field_text(each, "alias") or text(each)).partition(".")[0]
            yield Statement(f"{_MARGIN}{start} {text(each)}", frozenset([name]))
    else:
        yield statement_of(node)


def statement_of(node: Node) -> Statement:
    strings = (each for each in walk(node) if each.type == "string")
    inside = {row for each in strings for row in range(each.start_point.row + 1, each.end_point.row + 1)}
    old_margin = re.compile(rf"[ \t]{{0,{node.start_point.column}}}")
    first, *rest = text(node).split("\n")
    rows = enumerate(rest, node.start_point.row + 1)
    lines = (line if row in inside else old_margin.sub(_MARGIN, line, count=1) for row, line in rows)
    is_class = syntax.definition_in(node).type == "class_definition"
    return Statement("\n".join([_MARGIN + first, *lines]), frozenset(_bound_by(node)), is_class)


def parsed(function: Function | str) -> ast.FunctionDef | ast.AsyncFunctionDef | None:
    """None where this Python cannot parse it."""
    code = function if isinstance(function, str) else statement_of(function.node).at("")
    with suppress(SyntaxError, ValueError, RecursionError), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        (tree,) = ast.parse(code).body
        return tree if isinstance(tree, ast.FunctionDef | ast.AsyncFunctionDef) else None
    return None


def decorators(node: Node) -> list[str]:
    return ["".join(text(each).split()) for each in node.children if each.type == "decorator"]


def _parse(code: str) -> Node:
    """A method may come with the indentation that it has in its class."""
    root = _tree(f"{code}\n")
    if re.match(r"(\s*\n)?[ \t]+\S", code):
        wrapped = _tree(f"if True:\n{code}\n")
        if not wrapped.has_error and len(syntax.parts(wrapped)) == 1:
            return syntax.parts(wrapped)[0].child_by_field_name("consequence") or root
    return root


def _tree(code: str) -> Node:
    """Where the grammar finds fault with it, Python has the last word."""
    root = syntax.parse(code.encode())
    with suppress(SyntaxError, ValueError, RecursionError, MemoryError), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        if root.has_error and ast.parse(code):
            return syntax.recover(code.encode())
    return root


def _defines(node: Node, name: str) -> bool:
    definition = syntax.definition_in(node)
    return definition.type == "function_definition" and field_text(definition, "name") == name


def _bound_by(node: Node) -> Iterator[str]:
    definition = syntax.definition_in(node)
    if definition.type in _DEFINITIONS:
        yield field_text(definition, "name")
    elif node.type in _IMPORTS:
        yield from (name for each in statements_in(node) for name in each.binds)
    elif node.type == "assignment":
        target = walk(node.children[0], skip=("attribute", "subscript"))
        yield from (text(each) for each in target if each.type == "identifier")
    elif node.type.endswith(("_statement", "_clause", "block")) and "__name__" not in field_text(node, "condition"):
        yield from (name for each in node.named_children for name in _bound_by(each))
