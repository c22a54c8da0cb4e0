"""The functions, types and constants of one source file, and the names that each of them uses."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from tree_sitter import Node

from pytest_xrepotest.languages.kit import outlines
from pytest_xrepotest.languages.kit.syntax import text, walk
from pytest_xrepotest.prompts.context.corpus import tidied
from pytest_xrepotest.protocols import Language, Outline

_MEMBER_MARKS = (".", "::", "->", "?->", "&.")
_BINDS = re.compile(r"parameter|assignment|^let_|short_var|^for_|range_clause|pattern")
_NOT_BOUND = ("type", "value", "default_value", "right", "body")

Kind = Literal["function", "type", "constant"]


@dataclass(frozen=True, slots=True)
class Definition:
    path: str
    name: str
    kind: Kind
    #: The name of its type, if it belongs to one.
    owner: str
    start: int
    end: int
    #: From 0.
    first_row: int
    last_row: int


@dataclass(frozen=True, slots=True)
class Use:
    name: str
    #: The word before the `.` or `::` of a member. None for a bare name.
    qualifier: str | None
    row: int
    #: In UTF-16 units, as language servers count.
    column: int
    is_local: bool = False


class SourceFile:
    def __init__(self, language: Language, outline: Outline, path: str, source: bytes) -> None:
        self._outline = outline
        self.path = path
        self.source = source
        self.root = language.parse(source)
        found: list[tuple[Node, str, Kind, str]] = [
            *(
                (each.node, each.name, "function", each.metadata.get("class_name", ""))
                for each in language.functions(source)
            ),
            *(
                (each.node, each.name, "type" if each.is_type else "constant", "")
                for each in outline.declarations(self.root)
            ),
        ]
        self._nodes: dict[Definition, Node] = {}
        around: list[Definition] = []
        for node, name, kind, owner in sorted(found, key=lambda each: (each[0].start_byte, -each[0].end_byte)):
            around = [each for each in around if node.end_byte <= each.end and each.start < node.start_byte]
            if not any(each.kind == "function" for each in around):
                owner = next((each.name for each in reversed(around) if each.kind == "type"), owner)
                place = (node.start_byte, node.end_byte, node.start_point.row, node.end_point.row)
                around.append(Definition(path, name.rpartition(".")[2] or name, kind, owner, *place))
                self._nodes[around[-1]] = node
        self.definitions = list(self._nodes)

    @cached_property
    def words(self) -> set[str]:
        return set(re.findall(r"\w+", self.source.decode(errors="replace")))

    @cached_property
    def aliases(self) -> dict[str, str]:
        """The real name of each that the file imports under another."""
        imports = (
            (node for node in walk(self.root) if node.type in self._outline.aliases) if self._outline.aliases else ()
        )
        renamed = (re.search(r"(\w+)\s+as\s+(\w+)$", text(node)) for node in imports)
        return {found[2]: found[1] for found in renamed if found}

    def around(self, row: int) -> Definition | None:
        """The innermost definition that holds a line."""
        return next((each for each in reversed(self.definitions) if each.first_row <= row <= each.last_row), None)

    def code(self, definition: Definition) -> str:
        """A type comes without its methods and without what else is defined in it, which have their own turn."""
        done = self.source.rfind(b"\n", 0, definition.start) + 1
        pieces = []
        for start, end in self._inner_ranges(definition):
            pieces.append(self.source[done:start].rstrip(b" \t"))
            done = end
        return tidied(textwrap.dedent(b"".join([*pieces, self.source[done : definition.end]]).decode(errors="replace")))

    def uses_in(self, definition: Definition) -> list[Use]:
        return self.uses(self._nodes[definition], self._inner_ranges(definition))

    def uses(self, root: Node, left_out: list[tuple[int, int]] | None = None) -> list[Use]:
        """The first of each, in source order."""
        names = list(self._names(root, left_out or []))
        local = {text(node) for node in names if _is_bound(node)}
        found: dict[tuple[str, str | None], Use] = {}
        for node in names:
            name, qualifier = text(node), _qualifier(node)
            before = self.source[node.start_byte - node.start_point.column : node.start_byte].decode(errors="replace")
            place = (node.start_point.row, len(before.encode("utf-16-le")) // 2)
            found.setdefault((name, qualifier), Use(name, qualifier, *place, qualifier is None and name in local))
        return list(found.values())

    def rows_using(self, name: str) -> Iterator[int]:
        """Comments and strings do not count."""
        for found in re.finditer(rb"\b%s(?!\w)" % re.escape(name.encode()), self.source):
            node = self.root.descendant_for_byte_range(found.start(), found.end())
            if node is not None and node.type in self._outline.names:
                yield node.start_point.row

    def _names(self, root: Node, left_out: list[tuple[int, int]]) -> Iterator[Node]:
        waiting, starts = [root], dict(left_out)
        while waiting:
            node = waiting.pop()
            if node.type in self._outline.opaque or starts.get(node.start_byte, -1) >= node.end_byte:
                continue
            if node.type in self._outline.names:
                yield node
            waiting.extend(reversed(node.children))

    def _inner_ranges(self, definition: Definition) -> list[tuple[int, int]]:
        inner = (each for each in self.definitions if definition.start < each.start and each.end <= definition.end)
        nodes = (node for each in inner for node in (self._nodes[each], *outlines.comments_above(self._nodes[each])))
        ranges: list[tuple[int, int]] = []
        for node in sorted(nodes, key=lambda node: (node.start_byte, -node.end_byte)):
            if not ranges or node.start_byte >= ranges[-1][1]:
                ranges.append((node.start_byte, node.end_byte))
        return ranges


def _qualifier(name: Node) -> str | None:
    mark = name.prev_sibling
    if mark is None or mark.type not in _MEMBER_MARKS:
        return None
    last_word = re.search(r"(\w*)(\(\))?$", text(mark.prev_sibling)[-80:])
    return last_word[1] if last_word else ""


def _is_bound(name: Node) -> bool:
    """Whether it is a parameter, or is given a value. Grammars name such nodes much alike."""
    holder = name.parent
    if holder and holder.type.endswith("_list") and holder.type != "argument_list":
        name, holder = holder, holder.parent
    if holder is None or not _BINDS.search(holder.type) or "type" in name.type:
        return False
    if any(name in holder.children_by_field_name(field) for field in _NOT_BOUND):
        return False
    return "assignment" not in holder.type or name == holder.children[0]
