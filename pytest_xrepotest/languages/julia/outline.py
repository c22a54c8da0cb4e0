"""What Julia's source files declare."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from pytest_xrepotest.languages.julia.syntax import as_function, body_of, macro_name
from pytest_xrepotest.languages.kit.syntax import parts, text, walk
from pytest_xrepotest.protocols import Declaration, Function, Outline

_TYPES = ("struct_definition", "abstract_definition", "primitive_definition")


def _documentation(function: Function) -> Node | None:
    node = function.node
    while node.parent and node.parent.type in ("macro_argument_list", "macrocall_expression"):
        node = node.parent
    above = node.prev_named_sibling
    is_text = above is not None and above.type in ("string_literal", "prefixed_string_literal")
    return above if above and is_text and above.end_point.row >= node.start_point.row - 1 else None


def _parameters(function: Function) -> Iterator[tuple[str, Node]]:
    arguments = next((node for node in walk(parts(function.node)[0]) if node.type == "argument_list"), None)
    for node in walk(arguments) if arguments else ():
        if node.type == "typed_expression":
            yield text(parts(node)[0]), parts(node)[-1]


def _declarations(root: Node) -> Iterator[Declaration]:
    for node in walk(root, skip=("function_definition",)):
        if node.type in (*_TYPES, "const_statement", "macro_definition") or macro_name(node) == "enum":
            names = (each for each in walk(node, skip=("macro_identifier",)) if each.type == "identifier")
            yield Declaration(text(next(names, None)), node, is_type=node.type in (*_TYPES, "macrocall_expression"))


def _is_runner(root: Node) -> bool:
    """Whether a file only starts tests, like a `runtests.jl` whose test sets just include other files."""
    nodes = list(walk(root))
    asserts = any(re.fullmatch(r"test(_\w+)?|inferred|assert", macro_name(node)) for node in nodes)
    calls = [text(node) for node in nodes if node.type == "call_expression"]
    return not asserts and any(map(_loads_tests, calls)) and not any(map(as_function, nodes))


def _loads_tests(call: str) -> bool:
    if call.startswith("include("):
        return "src" not in call and ("test" in call.lower() or '"' not in call)
    return call.startswith(("Pkg.test(", "runtests("))


OUTLINE = Outline(
    suffixes=(".jl",),
    scripts=r"(^|/)(deps|perf)/",
    inline_tests=lambda root: (node for node in root.children if macro_name(node) in ("testset", "testitem")),
    is_runner=_is_runner,
    is_public=lambda function: not function.name.rpartition(".")[2].startswith("_"),
    entry_points=("__init__",),
    documentation=_documentation,
    body=lambda function: body_of(function.node),
    parameters=_parameters,
    declarations=_declarations,
)
