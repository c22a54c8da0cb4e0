"""Tells the statements of a test file apart: those that declare, those that include, and those that run tests."""

import re
from collections.abc import Iterable, Iterator

from tree_sitter import Node

from pytest_xrepotest.languages.julia.syntax import as_function, macro_name
from pytest_xrepotest.languages.kit.syntax import parts, text, walk

IMPORTS = ("using_statement", "import_statement")
TYPES = ("struct_definition", "abstract_definition", "primitive_definition")
DECLARATIONS = (*IMPORTS, *TYPES, "const_statement", "module_definition", "function_definition", "macro_definition")
#: Their children are statements, apart from conditions and the like.
BLOCKS = (
    *("source_file", "module_definition", "compound_statement", "for_statement", "let_statement", "if_statement"),
    *("elseif_clause", "else_clause", "try_statement", "catch_clause", "finally_clause", "do_clause"),
)
_ASSERTION = re.compile(r"test(_\w+)?|inferred|testitem|run_package_tests")
_TEST_SET = re.compile(r"\w*testset")
#: The names of the functions and macros that run the checks of Aqua, JET, Documenter and ReTestItems.
_CHECKER_OF_A_LIBRARY = re.compile(r"test_\w+|doctest|retest|run_?tests")


def is_test_set(node: Node) -> bool:
    return _TEST_SET.fullmatch(macro_name(node)) is not None


def is_assertion(node: Node) -> bool:
    return _ASSERTION.fullmatch(macro_name(node)) is not None


def arguments(call: Node) -> list[Node]:
    lists = (each for each in call.children if each.type in ("argument_list", "macro_argument_list"))
    return [argument for each in lists for argument in parts(each)]


def callee(node: Node) -> str:
    """The name that a call calls, without its module and with the `@` of a macro. Empty for any other node."""
    if node.type == "macrocall_expression":
        return f"@{macro_name(node)}"
    is_call = node.type in ("call_expression", "broadcast_call_expression")
    return text(node.named_children[0]).rpartition(".")[2] if is_call else ""


def statements(block: Node) -> list[Node]:
    """The statements of a file, a module or a `begin` block."""
    return parts(block)[1:] if block.type == "module_definition" else parts(block)


def top_level(block: Node) -> Iterator[Node]:
    """The statements of a file and of its modules."""
    for statement in statements(block):
        yield statement
        if statement.type == "module_definition":
            yield from top_level(statement)


def unwrapped(statement: Node) -> Node:
    """What a macro such as `@inline` or `@kwdef` applies to."""
    while statement.type == "macrocall_expression" and not is_assertion(statement) and len(arguments(statement)) == 1:
        (statement,) = arguments(statement)
    return statement


def routine_name(statement: Node) -> str:
    """The name of the function or macro that a statement defines, in the form that `callee` gives, or empty."""
    node = unwrapped(statement)
    if node.type == "macro_definition":
        return "@" + text(next((each for each in walk(node) if each.type == "identifier"), None))
    function = as_function(node)
    return function.name if function else ""


def declares(statement: Node) -> bool:
    node = unwrapped(statement)
    is_enum = macro_name(statement) == "enum"
    return node.type in (*DECLARATIONS, "export_statement") or is_enum or as_function(node) is not None


def includes(node: Node) -> bool:
    return any(each.type == "identifier" and each.text == b"include" for each in walk(node))


def is_preparation(statement: Node) -> bool:
    """It declares or includes, and so makes nothing that one test could change for the next."""
    return declares(statement) or includes(statement) or statement.type == "identifier"


def executed(statement: Node) -> Iterator[Node]:
    """The nodes that run with a statement, which those of a named function do not."""
    waiting = [statement]
    while waiting:
        node = waiting.pop()
        if node.type != "macro_definition" and not as_function(node):
            yield node
            waiting.extend(node.named_children)


class Checkers:
    """The functions and macros of a repository's test files that run tests when they are called."""

    def __init__(self, roots: Iterable[Node]) -> None:
        routines = [(name, each) for root in roots for each in top_level(root) if (name := routine_name(each))]
        self._defined = {name for name, _ in routines}
        self.names = {name for name, node in routines if any(map(self._tests_directly, walk(node)))}
        calls = [(name, set(map(callee, walk(node)))) for name, node in routines]
        while callers := {name for name, called in calls if called & self.names} - self.names:
            self.names |= callers

    def runs_tests(self, statement: Node) -> bool:
        return any(self._tests_directly(node) or callee(node) in self.names for node in executed(statement))

    def _tests_directly(self, node: Node) -> bool:
        if is_assertion(node):
            return True
        if is_test_set(node):
            # One that only includes files holds no test itself.
            return not includes(node)
        name, is_statement = callee(node), node.parent is not None and node.parent.type in BLOCKS
        return is_statement and name not in self._defined and _CHECKER_OF_A_LIBRARY.fullmatch(name) is not None
