"""Changes to a function's text and bytecode that keep its behaviour.

Python folds arithmetic on constants, but never a comparison. So `3 < 8` stays in the bytecode.
"""

import re
from collections.abc import Iterator
from random import Random

from tree_sitter import Node

from pytest_xrepotest.languages.kit import operators as op
from pytest_xrepotest.languages.kit.rewrites import as_difference, insert, rename, respell, wider_gaps, wrap
from pytest_xrepotest.languages.kit.syntax import ancestors, text, walk
from pytest_xrepotest.languages.python import operators
from pytest_xrepotest.languages.python.syntax import definition_in, docstring, parts, statements
from pytest_xrepotest.protocols import Edit, Focal, Rewrite

#: These read a function's text or bytecode, and take only a part of the language.
_COMPILERS = re.compile(rb"numba|\bn?jit\b|triton|taichi|[cC]ython|pythran|\bwarp\b|tf\.function|torch\.(compile|fx)")
_SEES_NAMES = re.compile(
    r"locals|vars|dir|eval|exec|_getframe|currentframe|stack|f_locals|co_\w+|query|evaluate|(Name|UnboundLocal)Error"
)
#: Here a literal must stay one, or the program can see the text. A set of constants may have another order.
_LITERAL_ONLY = ("type", "case_pattern", "string", "concatenated_string", "set", "type_parameter", "decorator")
_SCOPES = ("function_definition", "class_definition", "lambda")
_BINDS_BY_NAME = ("import_statement", "import_from_statement", "global_statement", "nonlocal_statement", "case_pattern")
_OUTER = ("global_statement", "nonlocal_statement")
_SIMPLE = ("expression_statement", "return_statement", "raise_statement", "assert_statement", "pass_statement")
_EXPRESSIONS = ("comparison_operator", "binary_operator", "boolean_operator", "not_operator", "unary_operator", "call")
_NOT_IDLE = ("yield", "await", "named_expression", "lambda", "for_in_clause", "comment", "line_continuation")
_OPERATORS = "{0} + {0} - {0} * {0} / {0} // {0} % {0} & {0} | {0} ^ {0} << {0} >> {0}"
_COMPARISONS = "{0} < {0} <= {0} > {0} >= {0} == {0} != {0} in {0} not in {0} is {0} is not {0}"
_OTHERS = "not {0} or {0} and -{0}, min, max, any, all, True, False, None, (), '', 'mutant'"
_OF_STATEMENTS = (op.REPLACE_BODY, op.REMOVE_STATEMENT, op.REMOVE_BRANCH, op.RETURN_VALUE)
_MOST_FRAGMENTS, _LONGEST_FRAGMENT = 60, 60


def rewrites(focal: Focal, chance: Random) -> Iterator[Rewrite]:
    body = statements(focal.function)
    nodes = [node for statement in body for node in walk(statement)]
    sees_names = any(node.type == "identifier" and _SEES_NAMES.fullmatch(text(node)) for node in nodes)
    is_compiled = bool(_COMPILERS.search(focal.source))
    if body and not (sees_names or is_compiled):
        yield from _idle_statement(focal, body, nodes, chance)
    if not sees_names:
        yield from _renamed_locals(focal, body, nodes, chance)
    for node in (node for statement in body for node in walk(statement, skip=_LITERAL_ONLY)):
        if is_compiled:
            yield from as_difference(node, chance) if node.type == "integer" else ()
        else:
            yield from _respelled(node, chance)
    yield from wider_gaps(focal, chance)


def _truth(chance: Random, sign: str = "<") -> str:
    return f"{chance.randint(1, 49)} {sign} {chance.randint(50, 99)}"


def _respelled(node: Node, chance: Random) -> Iterator[Rewrite]:
    if node.type == "integer" and chance.random() < 0.5:
        yield from as_difference(node, chance)
    elif node.type in ("integer", "float", "true", "false"):
        yield wrap(node, "(", f" if {_truth(chance)} else {chance.randint(0, 9)})")
    elif node.type in ("if_statement", "elif_clause", "while_statement"):
        if condition := node.child_by_field_name("condition"):
            # Each keeps both branches in the bytecode of a mutant whose condition is constant. One of them is used.
            yes, no = _truth(chance), _truth(chance, ">")
            ways = [
                ("((", f") if {yes} else {no})"),
                (f"({yes} and (", f") or {no})"),
                (f"({no} if not (", f") else {yes})"),
            ]
            yield from (wrap(condition, *way) for way in chance.sample(ways, len(ways)))
    elif node.type == "conditional_expression" and "\n" not in text(node) and len(parts(node)) == 3:
        first, test, second = map(text, parts(node))
        yield [respell(node, f"({second}) if not ({test}) else ({first})")]
    elif node.type == "return_statement":
        for value in parts(node):
            yield wrap(value, "((", f") if {_truth(chance)} else None)")


def _renamed_locals(focal: Focal, body: list[Node], nodes: list[Node], chance: Random) -> Iterator[Rewrite]:
    own = (node for statement in body for node in walk(statement, skip=_SCOPES))
    targets = (node.child_by_field_name("left") for node in own if node.type in ("assignment", "for_statement"))
    bound = {text(name) for target in targets if target for name in _names_bound_by(target)}
    parameters = definition_in(focal.function.node).child_by_field_name("parameters")
    fixed = {text(node) for node in walk(parameters or focal.function.node)}
    for node in nodes:
        if node.type in (*_BINDS_BY_NAME, "class_definition", "parameters", "lambda_parameters", "type"):
            fixed.update(re.findall(r"\w+", text(node)))
        elif node.type == "function_definition":
            fixed.add(text(node.child_by_field_name("name")))
        elif node.type == "string_content" or (node.type == "interpolation" and "=" in text(node)):
            # A formula or a template may look a name up in its caller.
            fixed.update(re.findall(r"\w+", text(node)))
    names = [node for node in nodes if node.type == "identifier"]
    if all(text(node).isascii() for node in names):
        for name in sorted(each for each in bound - fixed if not each.startswith("_")):
            yield rename(focal, [node for node in names if text(node) == name and _is_variable(node)], chance)


def _names_bound_by(target: Node) -> Iterator[Node]:
    return (node for node in walk(target, skip=("attribute", "subscript")) if node.type == "identifier")


def _is_variable(name: Node) -> bool:
    field = {"attribute": "attribute", "keyword_argument": "name"}.get(name.parent.type if name.parent else "")
    return not (field and name.parent and name.parent.child_by_field_name(field) == name)


def _idle_statement(focal: Focal, body: list[Node], nodes: list[Node], chance: Random) -> Iterator[Rewrite]:
    """It never runs, and holds the function's expressions both as they are and as its mutants have them."""
    # A name must not be used before it is declared global.
    outer = {text(name) for node in nodes if node.type in _OUTER for name in parts(node)}
    edits = list(operators.edits(focal))
    fragments = list(dict.fromkeys(_fragments(focal, edits, outer)))
    fragments = chance.sample(fragments, min(len(fragments), _MOST_FRAGMENTS))
    lines = list(dict.fromkeys(_mutated_lines(focal, edits)))
    fragments += map(ascii, chance.sample(lines, min(len(lines), _MOST_FRAGMENTS)))
    common = ", ".join((_OPERATORS, _COMPARISONS, _OTHERS)).format(chance.choice(("len", "abs", "int")))
    idle = f"{_truth(chance, '>')} and ({', '.join([*fragments, common])})"
    own = (node for statement in body for node in walk(statement, skip=_SCOPES))
    if described := docstring(definition_in(focal.function.node)):
        # This place is left even to a mutant that replaces the whole body.
        yield [insert(described.end_byte, f"; {idle}")]
    elif simple := next((node for node in own if node.type in _SIMPLE), None):
        yield [insert(simple.start_byte, f"{idle}; ")]


def _fragments(focal: Focal, edits: list[Edit], outer: set[str]) -> Iterator[str]:
    for edit in edits:
        place = focal.function.node.descendant_for_byte_range(edit.start, edit.end)
        if place is None or edit.operator in _OF_STATEMENTS:
            continue
        near = (place, *list(ancestors(place))[:1])
        node = next((each for each in reversed(near) if each.type in _EXPRESSIONS), place)
        if not node.is_named or len(text(node)) > _LONGEST_FRAGMENT or "\n" in text(node):
            continue
        is_fit = all(each.type not in _NOT_IDLE and text(each) not in outer for each in walk(node))
        if is_fit and not any(each.type in (*_SCOPES[:2], "string") for each in _between(node, focal)):
            before, after = focal.source[node.start_byte : edit.start], focal.source[edit.end : node.end_byte]
            yield text(node)
            yield (before + edit.replacement.encode() + after).decode(errors="replace")


def _mutated_lines(focal: Focal, edits: list[Edit]) -> Iterator[str]:
    """Up to the end of each edit that is no expression, and so can only be quoted."""
    for edit in edits:
        if edit.operator in _OF_STATEMENTS:
            before = focal.source[focal.source.rfind(b"\n", 0, edit.start) + 1 : edit.start]
            yield (before.decode(errors="replace").lstrip() + edit.replacement)[-_LONGEST_FRAGMENT:]


def _between(node: Node, focal: Focal) -> Iterator[Node]:
    definition = definition_in(focal.function.node)
    return (each for each in ancestors(node) if each.start_byte > definition.start_byte)
