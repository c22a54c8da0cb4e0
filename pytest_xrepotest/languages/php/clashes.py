"""Where an answer declares a name that the project's test set-up has loaded, the helper gets another name."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from tree_sitter import Node

from pytest_xrepotest.languages.kit.syntax import ancestors, field_text, text, walk
from pytest_xrepotest.languages.php.names import Kind, Mention, mentions, short
from pytest_xrepotest.languages.php.syntax import parse

_SUFFIX = "_OfTheProject"
_TAKE_NAMES: dict[Kind, str] = {
    "const": r"\\?(define|defined|constant)",
    "function": r"\\?(function_exists|is_callable|call_user_func\w*|array_map|\w*register\w*|set_\w+_handler)",
}
_Key = tuple[Kind, str]


@dataclass(frozen=True)
class Renaming:
    #: The new content of each helper file that changes.
    files: dict[str, bytes] = field(default_factory=dict)
    #: The file of each renamed class, by its new name in lower case.
    classes: dict[str, str] = field(default_factory=dict)


class LoadedHelpers:
    """An autoloader would never look for a class that the answer has declared, so other helpers need nothing."""

    def __init__(self, sources: Mapping[str, bytes]) -> None:
        self._sources = sources
        self._homes = {
            each.keys[0]: path for path, source in sources.items() for each in _mentions(source) if each.declares
        }

    def giving_way_to(self, answer: bytes) -> Renaming:
        lowered = answer.lower()
        if not any(short(name).lower().encode() in lowered for _, name in self._homes):
            return Renaming()
        taken = {each.keys[0] for each in _mentions(answer) if _takes_its_name(each)} & self._homes.keys()
        if not taken:
            return Renaming()
        renamed = {path: self._renamed(source, taken) for path, source in self._sources.items()}
        return Renaming(
            {path: source for path, source in renamed.items() if source != self._sources[path]},
            {name + _SUFFIX.lower(): self._homes[kind, name] for kind, name in taken if kind == "class"},
        )

    def _renamed(self, source: bytes, taken: set[_Key]) -> bytes:
        for mention in sorted(_mentions(source), key=lambda each: -each.node.start_byte):
            known = (pair for pair in zip(mention.keys, mention.names, strict=True) if pair[0] in self._homes)
            key, name = next(known, (None, ""))
            if key in taken:
                node = mention.node
                written = text(node) if mention.declares or node.type == "string_content" else f"\\{name}"
                source = source[: node.start_byte] + (written + _SUFFIX).encode() + source[node.end_byte :]
        return source


def _takes_its_name(mention: Mention) -> bool:
    """A class or constant that is declared only if it is missing gives way by itself."""
    if not mention.declares or mention.kind == "function":
        return mention.declares
    guards = ("if_statement", "binary_expression", "function_definition", "method_declaration")
    return not any(each.type in guards for each in ancestors(mention.node))


def _mentions(source: bytes) -> list[Mention]:
    root = parse(source)
    return [*mentions(root), *_quoted(root)]


def _quoted(root: Node) -> Iterator[Mention]:
    """The names that stand in strings, as in `define('ROOT', ...)` and `function_exists('helper')`."""
    for call in (node for node in walk(root) if node.type == "function_call_expression"):
        callee = field_text(call, "function").lower()
        kind = next((kind for kind, pattern in _TAKE_NAMES.items() if re.fullmatch(pattern, callee)), None)
        first = next(iter((call.child_by_field_name("arguments") or call).named_children), None)
        parts = [node for node in walk(first) if node.type == "string_content"] if kind and first else []
        if kind and parts and re.fullmatch(r"""(['"])[\w\\]+\1""", text(first)):
            name = text(first)[1:-1].replace("\\\\", "\\").lstrip("\\")
            yield Mention(parts[-1], kind, (name,), declares=callee.lstrip("\\") == "define")
