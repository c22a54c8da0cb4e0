"""Changes to a PHP function that keep its behaviour."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from random import Random

from tree_sitter import Node

from pytest_xrepotest.languages.kit.rewrites import as_difference, insert, new_name, rename, respell, wider_gaps, wrap
from pytest_xrepotest.languages.kit.syntax import ancestors, body_of, field_text, parts, text, walk
from pytest_xrepotest.languages.php.operators import plain_values
from pytest_xrepotest.protocols import Focal, Rewrite

#: Within these, a literal has a syntax of its own, or is no value.
_VERBATIM = frozenset(
    """encapsed_string heredoc nowdoc shell_command_expression break_statement continue_statement declare_directive
    attribute_list formal_parameters anonymous_class class_declaration""".split()  # noqa: SIM905
)
#: Code that can reach a variable by its name.
_SEES_NAMES = re.compile(
    rb"\b(compact|extract|get_defined_vars|eval|include|include_once|require|require_once)\b|\$\s*[${]", re.IGNORECASE
)
_IMPORTS_THOSE = re.compile(rb"\b(compact|extract|get_defined_vars)\s+as\b", re.IGNORECASE)
#: A variable's name means something outside the function, or shows in a message, below these.
_PUBLISH_NAMES = frozenset(
    """formal_parameters global_declaration function_static_declaration anonymous_class class_declaration
    function_definition""".split()  # noqa: SIM905
)
_BUILT_IN = re.compile(r"this|GLOBALS|_[A-Z]+|http_response_header")
_PLAIN_STRING = re.compile(r"'[ -&(-\[\]-~]*'")
_SIMPLE = frozenset({"variable_name", "integer", "null", "boolean", "string"})
_MIRRORED = {"<": ">", ">": "<", "<=": ">=", ">=": "<=", "===": "===", "!==": "!=="}
_BINARY = "+ - * / % ** & | ^ << >> . == != === !== < <= > >= <=> && || and or xor".split()  # noqa: SIM905
_ASSIGNING = "= += -= *= /= %= <<= >>= &= |= .=".split()  # noqa: SIM905
_CONSTANTS = ("0", "1", "0.0", "''", "'mutant'", "[]", "true", "false", "null")
_NEVER = (r"\PHP_INT_SIZE < 0", r"\PHP_EOL === ''", r"\PHP_MAJOR_VERSION == 1", r"!\PHP_INT_MAX", "false", "(false)")
_MOST_IDLE_OPERANDS = 60


def rewrites(focal: Focal, chance: Random) -> list[Rewrite]:
    body = body_of(focal.function.node)
    found = [*_renamed_locals(focal, body, chance), *_idle_code(focal, body, chance), *wider_gaps(focal, chance)]
    for node in _open_nodes(body):
        found += (*_literals(node, chance), *_conditions(node))
    # Of two that overlap, the first is taken.
    chance.shuffle(found)
    return found


def _open_nodes(body: Node) -> Iterator[Node]:
    waiting = [body]
    while waiting:
        node = waiting.pop()
        if node.type not in _VERBATIM and not _is_assertion(node):
            yield node
            waiting += node.named_children


def _is_assertion(node: Node) -> bool:
    """PHP makes the message of a failed `assert` from its code."""
    return node.type == "function_call_expression" and field_text(node, "function").lstrip("\\").lower() == "assert"


def _renamed_locals(focal: Focal, body: Node, chance: Random) -> Iterator[Rewrite]:
    written = focal.function.node.text or b""
    if _SEES_NAMES.search(written) or _IMPORTS_THOSE.search(focal.source):
        return
    uses: dict[str, list[Node]] = defaultdict(list)
    for node in walk(body):
        if node.type == "variable_name" and _is_local(node, body):
            uses[text(node)[1:]].append(node.children[-1])
    for name, nodes in uses.items():
        # Any other mention is a parameter, a static property, a comment, or one that the grammar missed.
        mentions = re.findall(rb"\$%s(?![\w\x80-\xff])" % re.escape(name.encode()), written)
        if len(mentions) == len(nodes) and not _BUILT_IN.fullmatch(name):
            yield rename(focal, nodes, chance)


def _is_local(variable: Node, body: Node) -> bool:
    parent = variable.parent
    if parent and parent.type == "scoped_property_access_expression" and parent.children[-1] == variable:
        return False
    inside = (each for each in ancestors(variable) if each.start_byte > body.start_byte)
    return not any(each.type in _PUBLISH_NAMES or _is_assertion(each) for each in inside)


def _literals(node: Node, chance: Random) -> Iterator[Rewrite]:
    if node.type == "integer":
        yield from as_difference(node, chance)
    elif node.type == "boolean":
        yield [respell(node, "(!false)" if text(node).lower() == "true" else "(!true)")]
    elif node.type == "string" and _PLAIN_STRING.fullmatch(spelling := text(node)):
        # Inside the text, where there is room, so that neither part is the whole.
        cut = chance.randint(2, len(spelling) - 2) if len(spelling) > 3 else 1
        yield [respell(node, f"({spelling[:cut]}' . '{spelling[cut:]})")]


def _conditions(node: Node) -> Iterator[Rewrite]:
    if node.type in ("if_statement", "else_if_clause", "while_statement", "do_statement"):
        condition = node.child_by_field_name("condition")
        if condition is None or not (inner := parts(condition)):
            return
        yield wrap(inner[0], "!!(", ")")
        in_braces = node.parent and {node.parent.type, body_of(node).type} == {"compound_statement"}
        if node.type == "if_statement" and in_braces and not node.child_by_field_name("alternative"):
            yield [*wrap(inner[0], "!(", ")"), insert(condition.end_byte, " {} else")]
    elif node.type == "binary_expression" and field_text(node, "operator") in _MIRRORED:
        operands, around = parts(node), node.parent
        stands_alone = around and (
            around.type == "parenthesized_expression" or field_text(around, "operator") in ("&&", "||")
        )
        if stands_alone and all(each.type in _SIMPLE for each in operands) and "\n" not in text(node):
            left, right = map(text, operands)
            yield [respell(node, f"{right} {_MIRRORED[field_text(node, 'operator')]} {left}")]
    elif node.type == "conditional_expression" and "\n" not in text(node):
        branches = parts(node)
        stands_alone = node.parent and node.parent.type in ("return_statement", "parenthesized_expression", "argument")
        if (
            stands_alone
            and len(branches) == 3
            and all(each.type in {*_SIMPLE, "parenthesized_expression"} for each in branches)
        ):
            condition_text, then, otherwise = map(text, branches)
            yield [respell(node, f"!{condition_text} ? {otherwise} : {then}")]


def _idle_code(focal: Focal, body: Node, chance: Random) -> Iterator[Rewrite]:
    """Statements that never run, with the function's own words and all that a mutant can bring in.

    The function's variables stand only in the last, since PHP frees them in the order of their first mention.
    """
    variables, others = set(), set(_CONSTANTS)
    spare = f"${new_name(focal, chance)}"
    for node in walk(body):
        spelling = text(node) if node.type in ("variable_name", "name", "integer", "float", "string") else ""
        if not spelling.isascii() or not spelling.isprintable() or "?>" in spelling or not spelling:
            continue
        if node.type == "variable_name" and not _BUILT_IN.fullmatch(spelling[1:]):
            variables.add(spelling)
        elif node.type == "name" and node.parent and node.parent.type != "variable_name" and spelling.isidentifier():
            others.add(f"{spare}->{spelling}")
        elif node.type == "integer" and spelling.isdigit() and spelling == str(int(spelling)):
            others |= {spelling, str(int(spelling) + 1)}
        elif node.type == "float" or (node.type == "string" and _PLAIN_STRING.fullmatch(spelling)):
            others.add(spelling)
    operands = chance.sample(sorted(others), min(len(others), _MOST_IDLE_OPERANDS))
    returns = "".join(f" return {value};" for value in plain_values(focal.function.node))
    # Around the body, so that a mutant which replaces the whole body has it too.
    yield wrap(body, "{ ", f" {_idle([spare, *sorted(variables)], operands, _BINARY + _ASSIGNING, returns, chance)} }}")
    statements = parts(body)
    for statement in chance.sample(statements, min(3, len(statements))):
        if statement.type.endswith("_statement") and (statement.text or b"").endswith((b";", b"}")):
            some = chance.sample(_BINARY + _ASSIGNING, 6), chance.sample(operands, 3)
            yield [insert(statement.start_byte, _idle([spare], some[1], some[0], "", chance) + " ")]


def _idle(
    variables: Sequence[str], operands: Sequence[str], operators: Sequence[str], last: str, chance: Random
) -> str:
    count = max(len(variables), len(operands), len(operators))
    columns = (
        chance.sample([each[at % len(each)] for at in range(count)], count) for each in (variables, operators, operands)
    )
    statements = " ".join(" ".join(row) + ";" for row in zip(*columns, strict=True))
    first = variables[0]
    return f"if ({chance.choice(_NEVER)}) {{ {statements} {first}++; {first}--; !-~{first};{last} }}"
