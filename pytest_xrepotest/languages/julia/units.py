"""Splits a test file into the smallest parts that can run alone."""

from collections.abc import Iterator

from tree_sitter import Node

from pytest_xrepotest.languages.julia import statements as kinds
from pytest_xrepotest.languages.julia.cases import TestFiles
from pytest_xrepotest.languages.julia.syntax import as_function
from pytest_xrepotest.languages.kit.syntax import text, walk

WHOLE_FILE = "the whole file"
_THE_REST = "the tests that share their file's state"
_PATTERNS = ("open_tuple", "tuple_expression")


def units_of(tests: TestFiles, path: str) -> dict[str, list[Node]]:
    """The statements of each part, by its name."""
    root = tests.roots[path]
    if not tests.checkers.runs_tests(root):
        return {}
    alone: list[Node] = []
    rest: list[Node] = []
    if root.has_error or not _sort(tests, root, alone, rest) or not alone:
        return {WHOLE_FILE: [root]}
    units = {f"the test set at {each.start_point.row + 1}:{each.start_point.column + 1}": [each] for each in alone}
    return {**units, _THE_REST: rest} if rest else units


def _sort(tests: TestFiles, block: Node, alone: list[Node], rest: list[Node]) -> bool:
    """Sort the statements of a file or a module. One that is in neither list stays in every part.

    Return False if a declaration needs a variable, since no part could then go without the rest.
    """
    statements = kinds.statements(block)
    shared = _shared_names(statements)
    for statement in statements:
        if statement.type == "module_definition":
            if not _sort(tests, statement, alone, rest):
                return False
        elif not tests.checkers.runs_tests(statement):
            if kinds.routine_name(statement) or not _names(statement) & shared:
                continue
            if kinds.is_preparation(statement):
                return False
            rest.append(statement)
        elif not _has_own_scope(statement) or _free_names(statement) & shared:
            rest.append(statement)
        else:
            alone += _innermost(tests, statement) if kinds.is_test_set(statement) else [statement]
    return True


def _has_own_scope(statement: Node) -> bool:
    is_do_block = statement.type == "call_expression" and statement.named_children[-1].type == "do_clause"
    return is_do_block or statement.type == "let_statement" or kinds.is_test_set(statement)


def _shared_names(statements: list[Node]) -> set[str]:
    """The global variables, and the functions and macros that use one."""
    shared = {name for each in statements for name in _globals(each)}
    routines = [(name.lstrip("@"), _free_names(each)) for each in statements if (name := kinds.routine_name(each))]
    while users := {name for name, used in routines if used & shared} - shared:
        shared |= users
    return shared


def _globals(statement: Node) -> Iterator[str]:
    if statement.type == "assignment" and not as_function(statement):
        yield from _targets(statement.named_children[0])
        yield from _globals(statement.named_children[-1])
    elif statement.type in ("compound_statement", "if_statement", "elseif_clause", "else_clause"):
        yield from (name for each in statement.named_children for name in _globals(each))
    elif statement.type != "module_definition":
        declared = (each for node in walk(statement) if node.type == "global_statement" for each in node.named_children)
        for each in declared:
            yield from _targets(each.named_children[0] if each.type.endswith("assignment") else each)


def _free_names(statement: Node) -> set[str]:
    """A test set or a function that assigns a name has a variable of its own, unless it says `global`."""
    if any(each.type == "global_statement" for each in walk(statement)):
        return _names(statement)
    return _names(statement) - _assigned(statement)


def _assigned(statement: Node) -> set[str]:
    """Those names whose first mention gives them a value."""
    bindings = (each for each in walk(statement) if each.type in ("assignment", "let_binding", "for_binding"))
    places = {leaf.start_byte for each in bindings for leaf in _leaves(each.named_children[0])}
    first: dict[str, int] = {}
    for node in (each for each in walk(statement) if each.type == "identifier"):
        first[text(node)] = min(node.start_byte, first.get(text(node), node.start_byte))
    return {name for name, place in first.items() if place in places}


def _targets(node: Node) -> set[str]:
    return set(map(text, _leaves(node)))


def _leaves(pattern: Node) -> Iterator[Node]:
    if pattern.type == "identifier":
        yield pattern
    elif pattern.type in (*_PATTERNS, "typed_expression"):
        inner = pattern.named_children if pattern.type in _PATTERNS else pattern.named_children[:1]
        yield from (leaf for each in inner for leaf in _leaves(each))


def _names(node: Node) -> set[str]:
    return {text(each) for each in walk(node) if each.type == "identifier"}


def _innermost(tests: TestFiles, test_set: Node) -> list[Node]:
    """The test sets inside it, unless anything else runs there, which they might share."""
    body, found = kinds.arguments(test_set)[-1], []
    for statement in kinds.statements(body) if body.type == "compound_statement" else ():
        runs_tests = tests.checkers.runs_tests(statement)
        if runs_tests and kinds.is_test_set(statement):
            found += _innermost(tests, statement)
        elif runs_tests or not kinds.is_preparation(statement):
            return [test_set]
    return found or [test_set]
