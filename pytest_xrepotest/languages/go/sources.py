"""A Go file as its imports and declarations, some of which can be taken out."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property

from tree_sitter import Node

from pytest_xrepotest.languages.go.scopes import member_after, outer_names
from pytest_xrepotest.languages.go.syntax import FUNCTIONS, package_name, parse, recover
from pytest_xrepotest.languages.kit.syntax import Splice, field_text, parts, spliced, text, walk

_HEADINGS = ("package_clause", "import_declaration")
_QUALIFIER = re.compile(r"\b(\w+)\.\s*[^\W\da-z]")


@dataclass(frozen=True, eq=False)
class Declared:
    """A declaration at the top level."""

    node: Node
    #: The first of the comments right above it, or else the same node.
    first: Node

    @cached_property
    def names(self) -> list[str]:
        """A method's is `Type.method`."""
        if self.node.type in FUNCTIONS:
            return [".".join(filter(None, (self.receiver, field_text(self.node, "name"))))]
        groups = (parts(child) if child.type == "var_spec_list" else [child] for child in parts(self.node))
        names = (name for group in groups for spec in group for name in spec.children_by_field_name("name"))
        return [text(name) for name in names if name.is_named]

    @cached_property
    def receiver(self) -> str:
        receiver = self.node.child_by_field_name("receiver")
        return text(next((each for each in walk(receiver) if each.type == "type_identifier"), None)) if receiver else ""

    @cached_property
    def mentions(self) -> list[Node]:
        return outer_names(self.node)

    @cached_property
    def qualifiers(self) -> set[str]:
        """The names before a dot, which may be those of imports."""
        return {text(name) for name in self.mentions if member_after(name)}

    @property
    def lines(self) -> range:
        return range(self.first.start_point.row + 1, self.node.end_point.row + 2)


@dataclass(frozen=True, eq=False)
class Import:
    node: Node
    path: str
    #: `_` and `.` included. Empty if the file does not show what the package calls itself.
    name: str

    def named(self, name: str) -> Splice:
        return self.node.start_byte, self.node.end_byte, f'{name} "{self.path}"'


class Source:
    def __init__(self, content: bytes, *, is_answer: bool = False) -> None:
        self.content, self.is_answer = content, is_answer
        # An error in a repository's file is more likely the grammar's, and must not hide the declarations after it.
        self.root = parse(content) if is_answer else recover(content)
        self.package = package_name(self.root)

    @cached_property
    def declarations(self) -> list[Declared]:
        nodes, found = self.root.named_children, []
        for at, node in enumerate(nodes):
            if node.type not in ("comment", *_HEADINGS):
                first = at
                while first and _heads(nodes[first - 1], nodes[first]):
                    first -= 1
                found.append(Declared(node, nodes[first]))
        return found

    @cached_property
    def names(self) -> set[str]:
        return {name for each in self.declarations for name in each.names} - {"_", "init"}

    @cached_property
    def imports(self) -> list[Import]:
        groups = (node for node in self.root.children if node.type == "import_declaration")
        specs = [node for group in groups for node in walk(group) if node.type == "import_spec"]
        paths = [field_text(spec, "path").strip('"`') for spec in specs]
        usual = [field_text(spec, "name") or _usual_name(path) for spec, path in zip(specs, paths, strict=True)]
        # Much quicker than the tree, and enough to confirm the usual name.
        in_text = set(_QUALIFIER.findall(self.content.decode(errors="replace")))
        found = []
        for spec, path, name in zip(specs, paths, usual, strict=True):
            if name not in in_text and not spec.child_by_field_name("name") and not self.is_answer:
                # As in `go-isatty` or `nats.go`.
                others = {name for each in self.declarations for name in each.qualifiers} - set(usual)
                name = max(sorted(each for each in others if each in re.sub(r"[-.]", "", path)), key=len, default="")
            found.append(Import(spec, path, name))
        return found

    def without(self, gone: Collection[Declared | Import], keeps_import: Callable[[str], bool]) -> bytes:
        """Every line stays where it is. An import that is left unused goes too, or is kept as a blank one."""
        gone = set(gone)
        kept = [each for each in self.declarations if each not in gone]
        used = {"_", *(name for each in kept for name in each.qualifiers)}
        if kept:
            # Only the compiler can tell whether these are used.
            used |= {"", "."}
        splices = [self.erased(each.first, each.node) for each in self.declarations if each in gone]
        for each in self.imports:
            if each not in gone and each.name in used:
                continue
            if each not in gone and keeps_import(each.path):
                splices.append(each.named("_"))
            else:
                splices.append(self.erased_import(each))
        return spliced(self.content, splices)

    def erased_import(self, imported: Import) -> Splice:
        group = imported.node.parent
        whole = group if group and group.type == "import_declaration" else imported.node
        return self.erased(whole, whole)

    def erased(self, first: Node, last: Node) -> Splice:
        # A semicolon cannot stand alone.
        semicolon = re.compile(rb"[ \t]*;").match(self.content, last.end_byte)
        end = semicolon.end() if semicolon else last.end_byte
        return first.start_byte, end, "\n" * self.content.count(b"\n", first.start_byte, end)


def _heads(comment: Node, below: Node) -> bool:
    return (
        comment.type == "comment"
        and comment.start_point.column == 0
        and comment.end_point.row + 1 >= below.start_point.row
    )


def _usual_name(path: str) -> str:
    return re.sub(r"[/.]v\d+$", "", path).rpartition("/")[2]
