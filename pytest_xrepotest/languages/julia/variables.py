"""Finds the variables of a method that can take another name without any effect."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import takewhile

from tree_sitter import Node

from pytest_xrepotest.languages.julia.operators import PLAIN_MACROS
from pytest_xrepotest.languages.julia.syntax import as_function, macro_name
from pytest_xrepotest.languages.kit.syntax import ancestors, parts, text, walk

#: These use no variable that their arguments do not name, but they may show the names or read them otherwise.
_SHOWING_MACROS = frozenset(
    {"assert", "debug", "info", "warn", "error", "show", "isdefined", "nospecialize", "goto", "label"}
)
_TEXTS = ("prefixed_string_literal", "prefixed_command_literal", "quote_expression", "quote_statement")
#: These open no scope.
_FLAT = ("if_statement", "elseif_clause", "else_clause", "compound_statement")
_AROUND_A_GLOBAL_METHOD = (
    *_FLAT,
    "source_file",
    "module_definition",
    "struct_definition",
    "macrocall_expression",
    "macro_argument_list",
)
_LISTS = ("argument_list", "tuple_expression", "vector_expression", "curly_expression")


def renamable(method: Node) -> Iterator[list[Node]]:
    """All the uses of each such variable."""
    nodes = list(walk(method))
    if {macro_name(node) for node in nodes} - {"", *PLAIN_MACROS, *_SHOWING_MACROS}:
        return
    hidden = " ".join(text(node) for node in nodes if node.type in _TEXTS or macro_name(node) in _SHOWING_MACROS)
    uses: defaultdict[str, list[Node]] = defaultdict(list)
    for node in nodes:
        if node.type == "identifier" and not _is_field(node):
            uses[text(node)].append(node)
    parameters = dict(_parameters(method))
    # Inside a `let` or another function, an assignment may be to a variable of that.
    is_global = all(each.type in _AROUND_A_GLOBAL_METHOD for each in ancestors(method))
    for name, found in uses.items():
        if not re.fullmatch(r"\w+", name) or not name.strip("_") or re.search(rf"(?<!\w){name}(?!\w)", hidden):
            continue
        if (parameter := parameters.get(found[0])) is not None:
            is_variable = not any(_holds(parameter, each) or _is_doubtful(each) for each in found[1:])
        elif _holds(parts(method)[0], found[0]) or any(map(_is_doubtful, found)):
            is_variable = False
        else:
            is_assigned = is_global and any(_is_assigned_in(method, each) for each in found)
            is_variable = is_assigned or all(_is_loop_variable(method, each) for each in found)
        if is_variable:
            yield found


def _holds(outer: Node, inner: Node) -> bool:
    return outer.start_byte <= inner.start_byte and inner.end_byte <= outer.end_byte


def _is_field(name: Node) -> bool:
    return name.parent is not None and name.parent.type == "field_expression" and name != name.parent.children[0]


def _parameters(method: Node) -> Iterator[tuple[Node, Node]]:
    """The name of each positional parameter, and the whole parameter."""
    call = parts(method)[0]
    while call.type in ("signature", "where_expression", "typed_expression"):
        call = parts(call)[0]
    if call.type != "call_expression":
        return
    for parameter in parts(call)[-1].children:
        if parameter.type == ";":
            return
        name = parameter
        while name.type in ("named_argument", "splat_expression", "typed_expression"):
            name = name.children[0]
        if name.type == "identifier":
            yield name, parameter


def _is_doubtful(name: Node) -> bool:
    """It may be a keyword, the key of a named tuple, a global, or the name of a macro or a local function."""
    node = name
    while node.parent and node.parent.type in ("typed_expression", "open_tuple") and node.parent.parent:
        node = node.parent
    parent = node.parent
    assert parent is not None
    if parent.type in ("named_argument", "named_field"):
        return node == parent.children[0]
    if parent.type in _LISTS:
        return any(each.type == ";" and each.start_byte < node.start_byte for each in parent.children)
    if parent.type == "assignment" and node == parent.children[0] and parent.parent and parent.parent.type in _LISTS:
        return True
    around = list(ancestors(name))
    is_defined = parent.type == "call_expression" and any(
        (function := as_function(each)) and function.name == text(name) for each in around
    )
    within = takewhile(lambda each: each.type != "function_definition", around)
    return is_defined or any(each.type in ("global_statement", "macro_identifier") for each in within)


def _is_assigned_in(method: Node, name: Node) -> bool:
    """Whether this use makes it a variable of the whole method."""
    target = name.parent if name.parent and name.parent.type == "open_tuple" else name
    statement = target.parent
    if statement is None or statement.type != "assignment" or statement.children[0] != target:
        return False
    return next(each for each in ancestors(statement) if each == method or each.type not in _FLAT) == method


def _is_loop_variable(method: Node, name: Node) -> bool:
    for loop in ancestors(name):
        bindings = [each for each in loop.children if each.type == "for_binding"]
        if loop.type == "for_statement" and _holds(method, loop):
            bound = [each.children[0] for each in bindings if text(each.children[0]) == text(name)]
            if name in bound or (bound and name.start_byte >= bindings[-1].end_byte):
                return True
    return False
