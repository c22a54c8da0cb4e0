"""What Go's source files declare."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from pytest_xrepotest.languages.kit.syntax import field_text, parts, text, walk
from pytest_xrepotest.protocols import Declaration, Outline

_MAIN = re.compile(r"func\s+(main\(\)|TestMain\(\s*(\w+\s+)?\*testing\.M\s*\))")
_ONLY_RUNS = re.compile(r"\w+\.Run|os\.Exit|flag\.Parse|(testing|fmt)\.\w+|log\.(Print|Fatal)\w*|Test\w+")


def _declarations(root: Node) -> Iterator[Declaration]:
    for declaration in root.children:
        if declaration.type in ("type_declaration", "const_declaration", "var_declaration"):
            specs = [node for node in walk(declaration, skip=("block",)) if node.type.endswith(("_spec", "_alias"))]
            for spec in specs:
                # A constant's value can depend on its place in the group.
                whole = declaration if len(specs) == 1 or declaration.type == "const_declaration" else spec
                for name in filter(lambda each: each.is_named, spec.children_by_field_name("name")):
                    yield Declaration(text(name), whole, is_type=declaration.type == "type_declaration")


def _is_runner(root: Node) -> bool:
    """A `TestMain` that prepares something for the tests is more than that."""
    declared = [node for node in parts(root) if node.type not in ("package_clause", "import_declaration")]
    if not declared or not all(_MAIN.match(text(node)) for node in declared):
        return False
    nodes = [each for node in declared for each in walk(node)]
    calls = (field_text(node, "function") for node in nodes if node.type == "call_expression")
    return all(map(_ONLY_RUNS.fullmatch, calls)) and all(node.type != "assignment_statement" for node in nodes)


OUTLINE = Outline(
    suffixes=(".go",),
    test_files=r"_test\.go$",
    generated_files=r"\.pb(\.gw)?\.go$|(^|/)zz_generated",
    is_runner=_is_runner,
    is_benchmark=lambda function: "*testing.B" in function.signature,
    is_public=lambda function: function.name[:1].isupper(),
    entry_points=("main", "init"),
    declarations=_declarations,
    names=("identifier", "type_identifier", "field_identifier", "package_identifier"),
)
