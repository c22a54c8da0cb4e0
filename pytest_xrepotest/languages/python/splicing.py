"""Takes a function's body out of its file, and puts a candidate in its place."""

import builtins
import re
import textwrap
from collections.abc import Sequence

from tree_sitter import Node

from pytest_xrepotest.languages.kit.syntax import ancestors, text, walk
from pytest_xrepotest.languages.python import syntax
from pytest_xrepotest.languages.python.candidates import Candidate, Statement, decorators, statement_of, statements_in
from pytest_xrepotest.protocols import Focal, Function


def margin_of(function: Function) -> str:
    """The function's indentation, in tabs or spaces as its file has it."""
    *_, root = ancestors(function.node)
    start = function.node.start_byte - root.start_byte
    return (root.text or b"")[max(start - function.node.start_point.column, 0) : start].decode(errors="replace")


def stub(function: Function, specification: str) -> str:
    """Its decorators and signature, with the specification as its docstring and no body."""
    colon = next(child for child in syntax.definition_in(function.node).children if child.type == ":")
    head = (function.node.text or b"")[: colon.end_byte - function.node.start_byte].decode(errors="replace")
    quoted = specification.strip().replace("\\", "\\\\").replace('"""', '\\"\\"\\"')
    return f"{head}\n" + textwrap.indent(f'"""{quoted}\n"""\n...', f"{margin_of(function)}    ")


def spliced(original: Focal, candidate: Candidate) -> Focal | None:
    """None if the result does not parse. The candidate cannot replace anything that the reference shares with it."""
    old, source, new = original.function.node, original.source, candidate.function
    assert new is not None
    *_, top, module = [old, *ancestors(old)]
    outside, inside = _sorted_extras(module, list(candidate.extras()))
    siblings = {name for each in syntax.parts(old.parent) for name in statement_of(each).binds}
    members = [each for each in candidate.members() if each.binds.isdisjoint(siblings)]
    margin = margin_of(original.function)
    kept = [] if decorators(new) else [statement_of(each) for each in old.children if each.type == "decorator"]
    pieces = [*(each.at(margin) for each in kept), _with(inside, new, margin), *(each.at(margin) for each in members)]
    before = source[: top.start_byte] + "".join(f"{each.at('')}\n" for each in outside).encode()
    before += source[top.start_byte : old.start_byte]
    changed = before + "\n".join(pieces).removeprefix(margin).encode() + source[old.end_byte :]
    found = next((each for each in syntax.functions(changed) if each.node.start_byte == len(before)), None)
    return Focal(original.path, changed, found, is_mutant=True) if found else None


def _sorted_extras(module: Node, extras: Sequence[Statement]) -> tuple[list[Statement], list[Statement]]:
    """Returns the extras for the top of the file, and those that go inside the function to avoid a clash of names."""
    own = [each for node in syntax.parts(module) for each in statements_in(node)]
    used = {text(node) for node in walk(module) if node.type == "identifier"}
    has_wildcard = any(node.type == "wildcard_import" for node in walk(module, skip=("function_definition",)))
    taken = {name for each in own for name in each.binds} | (used if has_wildcard else used & vars(builtins).keys())
    echoes = {each.squeezed for each in own}
    # The twin of one of the file's classes would not be the class that the tests know.
    new = [each for each in extras if each.squeezed not in echoes and not (each.is_class and each.binds & taken)]
    outside = [each for each in new if each.binds.isdisjoint(taken)]
    # Its other helpers may use the one that clashes.
    return outside, [] if len(outside) == len(new) else new


def _with(statements: Sequence[Statement], function: Node, margin: str) -> str:
    whole, definition = statement_of(function).at(margin), syntax.definition_in(function)
    first = syntax.parts(definition.child_by_field_name("body"))[0]
    colon = next(child for child in definition.children if child.type == ":")
    if not statements:
        return whole
    lines, row = whole.split("\n"), first.start_point.row - function.start_point.row
    if first.start_point.row == colon.start_point.row:
        opening = text(first).split("\n")[0]
        head, _, rest = lines[row].rpartition(opening)
        lines[row : row + 1], row = [head, f"{margin}    {opening}{rest}"], row + 1
    inner = re.split(r"\S", lines[row], maxsplit=1)[0]
    return "\n".join([*lines[:row], *(each.at(inner) for each in statements), *lines[row:]])
