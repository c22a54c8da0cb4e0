"""What Python's source files declare."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from pytest_xrepotest.languages.kit.syntax import field_text, text, walk
from pytest_xrepotest.languages.python import syntax
from pytest_xrepotest.protocols import Declaration, Function, Outline

_STARTS_TESTS = re.compile(
    r"(unittest|pytest)\.main\(|(unittest\.)?(TextTestRunner|TestSuite|TestLoader|defaultTestLoader)\b"
    r"|from ([\w.]*\.)?test_\w+ import (\*|Test|test_)"
)


def _is_public(function: Function) -> bool:
    is_special = function.name.startswith("__") and function.name.endswith("__")
    return (is_special or not function.name.startswith("_")) and not function.metadata["class_name"].startswith("_")


def _declarations(root: Node) -> Iterator[Declaration]:
    for node in walk(root, skip=("function_definition", "argument_list")):
        if node.type == "class_definition":
            yield Declaration(field_text(node, "name"), syntax.with_decorators(node), is_type=True)
        elif node.type in ("assignment", "type_alias_statement") and node.start_point.column == 0:
            names = (each for each in walk(node.child_by_field_name("left") or node, skip=("attribute", "subscript")))
            yield from (Declaration(text(name), node) for name in names if name.type == "identifier")


def _inline_tests(root: Node) -> Iterator[Node]:
    for node in root.children:
        definition = syntax.definition_in(node)
        is_case = definition.type == "class_definition" and "TestCase" in field_text(definition, "superclasses")
        if is_case or (definition.type == "function_definition" and field_text(definition, "name")[:5] == "test_"):
            yield node


def _is_runner(root: Node) -> bool:
    nodes = list(walk(root))
    names = [field_text(node, "name") for node in nodes if node.type in ("function_definition", "class_definition")]
    starts = any(_STARTS_TESTS.match(text(node)) for node in nodes if node.type in ("call", "import_from_statement"))
    return starts and all(re.search(r"^(main|run|load_tests)|suite$", name) for name in names)


def _is_benchmark(function: Function) -> bool:
    """One of pytest-benchmark's, outside a test file."""
    return function.name.startswith("bench") and re.search(r"[(,] ?benchmark\b", function.signature) is not None


OUTLINE = Outline(
    suffixes=(".py",),
    test_files=r"(^|/)(test_[^/]*|[^/]*_tests?|tests?|conftest)\.py$",
    generated_files=r"_pb2(_grpc)?\.py$|(^|/)(_version|versioneer)\.py$|(^|/)migrations/\d",
    scripts=r"(^|/)(setup|noxfile|manage|__main__)\.py$|(^|/)asv_bench/",
    inline_tests=_inline_tests,
    is_runner=_is_runner,
    is_benchmark=_is_benchmark,
    is_public=_is_public,
    documentation=lambda function: syntax.docstring(syntax.definition_in(function.node)),
    body=syntax.statements,
    declarations=_declarations,
    aliases=("aliased_import",),
    constructors=("__init__", "__new__", "__post_init__"),
)
