"""What Go's source files declare."""

from collections.abc import Iterator

from tree_sitter import Node

from pytest_xrepotest.languages.syntax import text, walk
from pytest_xrepotest.protocols import Declaration, Outline


def _declarations(root: Node) -> Iterator[Declaration]:
    for declaration in root.children:
        if declaration.type in ("type_declaration", "const_declaration", "var_declaration"):
            specs = [node for node in walk(declaration, skip=("block",)) if node.type.endswith(("_spec", "_alias"))]
            for spec in specs:
                # A constant's value can depend on its place in the group.
                whole = declaration if len(specs) == 1 or declaration.type == "const_declaration" else spec
                for name in filter(lambda each: each.is_named, spec.children_by_field_name("name")):
                    yield Declaration(text(name), whole, is_type=declaration.type == "type_declaration")


OUTLINE = Outline(
    suffixes=(".go",),
    test_files=r"_test\.go$",
    generated_files=r"\.pb(\.gw)?\.go$|(^|/)zz_generated",
    is_public=lambda function: function.name[:1].isupper(),
    entry_points=("main", "init"),
    declarations=_declarations,
    names=("identifier", "type_identifier", "field_identifier", "package_identifier"),
)
