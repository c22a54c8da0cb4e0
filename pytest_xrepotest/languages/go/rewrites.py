"""Changes to a function's text that keep its behaviour.

They are for a test that reads the file. The binary holds the versions without them, all at once.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from random import Random

from tree_sitter import Node

from pytest_xrepotest.languages.go import operators
from pytest_xrepotest.languages.go.scopes import outer_names
from pytest_xrepotest.languages.kit.rewrites import (
    IDLE_VERSIONS,
    as_difference,
    insert,
    new_name,
    rename,
    respell,
    wider_gaps,
    wrap,
)
from pytest_xrepotest.languages.kit.syntax import body_of, text, walk
from pytest_xrepotest.protocols import Focal, Rewrite

#: All that mutants bring in, so that no operator's presence gives a mutant away.
_IDLE_STATEMENTS = (
    *(f"$a = $a {operator} $b" for operator in ("+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>")),
    *(f"$a {operator}= $b" for operator in ("+", "-", "*", "/", "&", "|", "<<", ">>")),
    *(f"_ = $a {operator} $b" for operator in ("<", "<=", ">", ">=", "==", "!=")),
    *("$a++", "$a--", "if false && ($a > 0) { return 0 }", "if true || ($b > 1) { return 1 }"),
    *("if !($a > $b) { return *new(int) }", "for { break; }", '_ = "" + "mutant"', "_ = []int(nil)"),
)
_IDLE_NAMES = {"int", "new", "nil", "true", "false"}
_NEAR = 8
_PLAIN_STRING = re.compile(r'"[^\\"]{2,}"')


def rewrites(focal: Focal, chance: Random) -> Iterator[Rewrite]:
    nodes = list(walk(focal.function.node))
    yield from _renamings(focal, nodes, chance)
    for node in walk(body_of(focal.function.node), skip=("field_declaration",)):
        if node.type == "int_literal":
            yield from as_difference(node, chance)
        elif node.type == "interpreted_string_literal" and _PLAIN_STRING.fullmatch(spelling := text(node)):
            cut = chance.randrange(2, len(spelling) - 1)
            yield [respell(node, f'({spelling[:cut]}" + "{spelling[cut:]})')]
        elif node.type in ("if_statement", "for_clause") and (condition := node.child_by_field_name("condition")):
            yield wrap(condition, "!(!(", "))")
    yield from _idle(focal, nodes, chance)
    yield from wider_gaps(focal, chance)


def _renamings(focal: Focal, nodes: list[Node], chance: Random) -> Iterator[Rewrite]:
    uses: dict[str, list[Node]] = defaultdict(list)
    fixed = {"_", *map(text, outer_names(focal.function.node))}
    for node in nodes:
        if node.type in ("type_identifier", "package_identifier") or _is_key(node):
            fixed.add(text(node))
        elif node.type == "identifier":
            uses[text(node)].append(node)
    return (rename(focal, found, chance) for name, found in uses.items() if name not in fixed)


def _is_key(node: Node) -> bool:
    """Only the compiler knows whether a key names a field or a variable."""
    pair = node.parent and node.parent.parent
    return bool(pair and pair.type == "keyed_element" and node.parent == pair.child_by_field_name("key"))


def _idle(focal: Focal, nodes: list[Node], chance: Random) -> Iterator[Rewrite]:
    body = body_of(focal.function.node)
    parameters = (node for node in nodes if node.type == "identifier" and node.start_byte < body.start_byte)
    if not _IDLE_NAMES.isdisjoint(map(text, parameters)):
        return
    first = new_name(focal, chance)
    statements = "; ".join(chance.sample(_IDLE_STATEMENTS, len(_IDLE_STATEMENTS)))
    code = f"func($a, $b int) int {{ {statements}; return $a }}".replace("$a", first).replace("$b", f"{first}s")
    words = set(re.findall(r"\w+", text(body), re.ASCII))
    words |= {str(int(word) + 1) for word in words if word.isdigit() and len(word) < 20}
    words |= set(_around_edits(focal))
    for _ in range(IDLE_VERSIONS):
        own = json.dumps(" ".join(chance.sample(sorted(words), len(words))))
        yield [insert(body.start_byte + 1, f" if false {{ _ = {code}; _ = {own} }};")]


def _around_edits(focal: Focal) -> Iterator[str]:
    """A few characters around each edit, both as they are and as its mutant has them."""
    for edit in operators.edits(focal):
        before, after = focal.source[: edit.start][-_NEAR:], focal.source[edit.end : edit.end + _NEAR]
        for middle in (focal.source[edit.start : edit.end], edit.replacement.encode()):
            piece = before + middle + after if len(middle) <= _NEAR else before + middle[:_NEAR]
            yield " ".join(piece.decode("ascii", errors="ignore").split())
