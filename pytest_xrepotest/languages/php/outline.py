"""What PHP's source files declare."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from pytest_xrepotest.languages.kit.syntax import field_text, text, walk
from pytest_xrepotest.languages.php.syntax import CLASSES, FUNCTIONS
from pytest_xrepotest.protocols import Declaration, Function, Outline

_BENCHMARK_MARK = re.compile(rb"(?:\* @|/\*\* @|#\[)(?:[\w\\]*Bench\\\w|(?:Revs|Iterations|ParamProviders)\()")
_STARTS_TESTS = re.compile(r"Test\.php\b|\b(TestSuite|TestRunner|TextUI)\b")


def _is_public(function: Function) -> bool:
    modifiers = (text(child).lower() for child in function.node.children if child.type == "visibility_modifier")
    return next(modifiers, "public") == "public"


def _declarations(root: Node) -> Iterator[Declaration]:
    for node in walk(root, skip=FUNCTIONS):
        if node.type in CLASSES:
            yield Declaration(field_text(node, "name"), node, is_type=True)
        elif node.type == "const_declaration" and node.parent and "declaration_list" not in node.parent.type:
            yield from (
                Declaration(text(each.child(0)), node) for each in node.children if each.type == "const_element"
            )


def _is_runner(root: Node) -> bool:
    code = "\n".join(text(node) for node in root.children if node.type != "comment")
    functions = {field_text(node, "name").lower() for node in walk(root) if node.type in FUNCTIONS}
    return _STARTS_TESTS.search(code) is not None and all(re.match(r"suite|main|run", name) for name in functions)


def _is_benchmark(function: Function) -> bool:
    """Every method of a PHPBench class is, since the others only serve its subjects."""
    members = function.node.parent
    if members is None or function.node.type != "method_declaration":
        return False
    is_named_so = function.metadata["class_name"].endswith(("Bench", "Benchmark"))
    code = members.text or b""
    return bool(_BENCHMARK_MARK.search(code) or (is_named_so and re.search(rb"\bfunction\s+bench", code)))


OUTLINE = Outline(
    suffixes=(".php",),
    test_files=r"(Test|TestCase|Spec|Cest)\.php$|(^|/)spec/",
    is_runner=_is_runner,
    opening="<?php",
    is_benchmark=_is_benchmark,
    is_public=_is_public,
    declarations=_declarations,
    names=("name",),
    opaque=("variable_name",),
    aliases=("namespace_use_clause",),
    constructors=("__construct",),
)
